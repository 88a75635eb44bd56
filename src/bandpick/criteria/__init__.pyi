from ._criterion import Criterion as Criterion
from ._criterion import Function as Function
from ._losses import CRITERIA as CRITERIA
from ._losses import Loss as Loss
from ._losses import PowerMean as PowerMean
from ._losses import Rate as Rate
from ._losses import criterion_for as criterion_for
