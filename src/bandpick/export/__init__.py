"""A fitted pipeline as a program of plain steps, which is saved as JSON and runs in NumPy, in C and over scenes."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
