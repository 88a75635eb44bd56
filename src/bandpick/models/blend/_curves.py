"""Find the columns that act through a curve which a blend has missed.

A kernel over hundreds of unrelated columns hardly sees a bend in one of them, but the blend's errors then follow it.
"""

import numpy as np
from scipy.special import betaincinv

from bandpick._arrays import Floats

_DEGREE = 4
_FALSE_ALARMS = 1e-5  # for each column
_LEAST_SHARE = 0.1  # of the squared error
_MOST_CURVES = 3


def missed_curves(X: Floats, residuals: Floats, n_samples: int) -> dict[int, Floats]:
    """For each such column, the value of its curve in each row. `residuals` (rows, targets) are held out.

    A curve is a polynomial in the column's ranks, and the residuals are clipped, so that no few rows make one.
    """
    if n_samples < 3 * _DEGREE:
        return {}
    order = np.random.default_rng(0).permutation(len(X))  # ties must not follow the order of the rows
    by_rank = order[X[order].argsort(axis=0)].T
    basis = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, len(X)), _DEGREE))[0][:, 1:]
    needed = max(_LEAST_SHARE, betaincinv((_DEGREE - 1) / 2, (n_samples - _DEGREE) / 2, 1 - _FALSE_ALARMS))
    curves: dict[int, Floats] = {}
    while len(curves) < _MOST_CURVES:
        centred = residuals - residuals.mean(axis=0)
        clipped = centred.clip(-2 * centred.std(axis=0), 2 * centred.std(axis=0))
        explained = sum(((target[by_rank] @ basis[:, 1:]) ** 2).sum(axis=1) for target in clipped.T)
        column = int(np.argmax(explained))
        if column in curves or not np.max(explained) > needed * (clipped**2).sum():
            break
        fitted = np.empty_like(centred)
        fitted[by_rank[column]] = basis @ (basis.T @ centred[by_rank[column]])
        curves[column], residuals = np.linalg.svd(fitted, full_matrices=False)[0][:, 0], centred - fitted
    return curves
