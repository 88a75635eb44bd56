"""TILE models in the making, and the half of a PLS step that works on samples. The data and kernel forms share it."""

from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats
from bandpick.engine._columns import Data
from bandpick.engine._compile import allocating, inner
from bandpick.engine._products import TILE, add_multiple, dot, multiply, padded, shift, sum_of, weighted_dot


class Models(NamedTuple):
    """All is in the units of the data."""

    weight: Floats  # (TILE, columns)
    target_mean: Floats  # (TILE, targets)
    target_weight: Floats
    rounding: Floats  # (columns,)
    XY: Floats  # (targets, TILE, columns), deflated
    residual: Floats  # (targets, TILE, samples), of the held-out rows too
    W: Floats  # (components, TILE, columns); only the latest, if no coefficients are wanted
    T: Floats  # (components, TILE, samples)
    C: Floats  # (components, TILE, components): how much of each earlier score was taken out of Xw
    Q: Floats  # (components, TILE, targets)
    tt: Floats  # (components, TILE); 0 from the rank onwards
    press: Floats  # (components, TILE)
    masked: Floats  # (TILE, samples): a vector with only its training rows left
    loading: Floats  # (TILE, columns)
    scratch: Floats  # (2, targets, targets)


@allocating
def new_models(data: Data, n_columns: int, n_components: int, n_directions: int) -> Models:
    k, n, m, A = padded(n_columns), data.columns.shape[1], len(data.targets), n_components
    return Models(
        np.zeros((TILE, k)),
        np.zeros((TILE, m)),
        np.zeros((TILE, m)),
        np.zeros((1, k))[0],
        np.empty((m, TILE, k)),
        np.empty((m, TILE, n)),
        np.zeros((n_directions, TILE, k)),
        np.empty((A, TILE, n)),
        np.empty((A, TILE, A)),
        np.empty((A, TILE, m)),
        np.zeros((A, TILE)),
        np.zeros((A, TILE)),
        np.zeros((TILE, n)),
        np.zeros((TILE, k)),
        np.empty((2, m, m)),
    )


@inner
def add_component(data: Data, train: Floats, test: Floats, a: int, models: Models) -> None:
    """Make the scores `T[a]` orthogonal to the earlier ones and to the mean, and regress the residuals on them.

    On entry `tt[a]` holds the variance that rounding alone would give them. A model whose scores have no more stops.
    """
    residual, T, Q, tt, masked = models.residual, models.T, models.Q, models.tt, models.masked
    count, n_targets = len(train), len(residual)
    for b in range(a - 1, -1, -1):
        for f in range(count):
            models.C[a, f, b] = weighted_dot(train[f], T[b, f], T[a, f]) / tt[b, f] if tt[b, f] > 0 else 0.0
        for f in range(count):
            add_multiple(T[a, f], -models.C[a, f, b], T[b, f])

    for f in range(count):
        t, n_train = T[a, f], sum_of(train[f])
        shift(t, t, -dot(train[f], t) / n_train)
        multiply(masked[f], train[f], t)
        length = dot(masked[f], t)
        within_rank = length > n_train * tt[a, f] and (a == 0 or tt[a - 1, f] > 0)
        tt[a, f], models.press[a, f] = length if within_rank else 0.0, 0.0
        for y in range(n_targets):
            Q[a, f, y] = dot(masked[f], residual[y, f]) / length if within_rank else 0.0
            add_multiple(residual[y, f], -Q[a, f, y], t)
            if len(test):
                models.press[a, f] += data.error_weights[y] * weighted_dot(test[f], residual[y, f], residual[y, f])
