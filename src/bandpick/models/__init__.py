"""Models, preprocessing and simulated devices as scikit-learn estimators, and the protocols that they declare."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
