"""How much each member of a blend counts."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from bandpick._arrays import Floats

_POWER = 0.9  # times the root of the number of samples: the more there are, the more a difference in error means
_STACKING = 3  # how much the error of the weighted mean counts, against staying near the first weights
_LEAST_WEIGHT = 0.04  # as a share of the largest; lighter members only make the model larger


def weights_for_quantity(residuals: Floats, priors: Floats, n_samples: int) -> Floats:
    """For held-out residuals (members, rows). They count by their absolute size, so that one outlier decides little."""
    first = _by_error(np.abs(residuals).mean(axis=1), priors, n_samples)
    together = first @ residuals
    return _stacked(residuals / np.sqrt(np.maximum(np.abs(together), 0.7 * together.std()) + 1e-300), first)


def weights_for_classes(residuals: Floats, priors: Floats) -> Floats:
    """For held-out residuals of indicators (members, rows, classes). Those differ less, so every row counts."""
    flat = residuals.reshape(len(residuals), -1)
    return _stacked(flat, _by_error(np.linalg.norm(flat, axis=1), priors, residuals.shape[1]))


def _by_error(errors: Floats, priors: Floats, n_samples: int) -> Floats:
    with np.errstate(divide="ignore"):  # a prior may be 0
        return softmax(np.log(priors) - _POWER * np.sqrt(n_samples) * np.log(errors + 1e-300))


def _stacked(residuals: Floats, first: Floats) -> Floats:
    """Stacking (Breiman 1996), shrunk towards the `first` weights. It favours members whose errors cancel."""
    roots, error = np.sqrt(first), np.linalg.norm(first @ residuals) + 1e-300
    misfits = np.linalg.qr(residuals.T * roots / error, mode="r")
    system = np.vstack([np.sqrt(_STACKING) * misfits, np.eye(len(roots)), 100 * roots])  # the last row: a sum of 1
    weights = roots * nnls(system, np.concatenate([np.zeros(len(misfits)), roots, [100]]))[0]
    weights[weights < _LEAST_WEIGHT * weights.max()] = 0
    return weights / weights.sum()
