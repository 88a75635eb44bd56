from ._engine import Engine as Engine
from ._engine import Neighbourhood as Neighbourhood
from ._projections import projection_chains as projection_chains
from ._stopwatch import working_seconds as working_seconds
from ._swaps import swap_gains as swap_gains
from ._warm_up import warm_up as warm_up
from ._warm_up import warming_up as warming_up
