"""A study from end to end: its specification, its rounds of validation, its advice and its folder."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
