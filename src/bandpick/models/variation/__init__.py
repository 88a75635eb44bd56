"""Variation that a model must put up with: between the units of a device, and between two instruments.

It enters a fit as data. Each training row, and each of the several hundred rows of a lesson, is measured by another
simulated unit. For a linear model that adds the covariance of the variation to X'X, and it works as well for any other
selector or model.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
