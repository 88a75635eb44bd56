"""One parser per file format. None chooses features or targets, or looks for a header.

Text, sheets and data frames become a `CellGrid`, whose layout is still unknown. A format that states its own layout, as
those of instruments and arrays do, becomes a `Table`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
