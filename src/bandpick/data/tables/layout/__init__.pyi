from ._layout import lay_out as lay_out
from ._stack import at_positions as at_positions
from ._stack import end_to_end as end_to_end
from ._stack import stacked as stacked
