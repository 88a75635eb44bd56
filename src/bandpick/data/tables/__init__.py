"""From parsed files to samples: lay out the cells, stack and join the tables, and give each column its role."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
