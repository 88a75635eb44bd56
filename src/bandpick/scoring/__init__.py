"""How well subsets of columns predict.

A `Scorer` judges subsets on fixed folds. `RefitScorer` does so for any model and criterion, and `fastest_scorer` gives
a faster equal where there is one. The spectral methods work on `EngineScorer`, a `Scorer` by PLS that also gives
coefficients. The ridge, lasso and best-subset solvers each serve one method.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
