"""Find the header, the orientation and the rows that are no samples among the cells of a `Table`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
