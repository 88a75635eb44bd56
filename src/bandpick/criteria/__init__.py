"""What predictions are judged by. A user's function or scorer becomes a `Criterion` where it comes in."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
