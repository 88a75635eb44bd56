"""The local web app. It fills in the options of the commands, and shows what the library returns."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
