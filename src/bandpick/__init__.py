"""Which wavelengths or feature groups to keep, which selection method to trust, and what the choice costs.

The public names are those of this module, `bandpick.benchmarking` and `bandpick.ffgs`.
"""

import lazy_loader

__version__ = "0.3.0"

# `__init__.pyi` lists the names. Each loads on first use, so that `bandpick --help` need not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
