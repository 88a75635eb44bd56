from ._standards import Standards as Standards
from ._standards import paired_tables as paired_tables
from ._tolerances import TOLERANCES as TOLERANCES
from ._tolerances import ZEROED as ZEROED
from ._tolerances import checked_tolerances as checked_tolerances
from ._tolerances import typical_device as typical_device
from ._units import Readings as Readings
from ._units import Units as Units
