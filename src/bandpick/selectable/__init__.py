"""What a study selects: channels, filters, groups of columns or indices. Each makes its searches and has its words."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
