from ._adapt import adapted as adapted
from ._choose import choose_samples as choose_samples
