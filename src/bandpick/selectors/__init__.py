"""Ways to choose columns: the spectral `methods` on their `base`, `stepwise` searches, and band `indices`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
