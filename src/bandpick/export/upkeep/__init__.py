"""A model in use: validating it on new samples, adapting it, and choosing the samples for both."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
