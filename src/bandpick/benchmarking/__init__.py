"""Compare selectors on the same splits: plan the tasks, run them, store their records, and read tables and plots."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
