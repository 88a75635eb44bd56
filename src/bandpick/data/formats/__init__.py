"""One parser per file format. None chooses features or targets, or looks for a header.

Text, sheets and data frames become a `Table` of which only the cells are known. A format that states its own layout,
as those of instruments and arrays do, gives one with a row for each sample.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
