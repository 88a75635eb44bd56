"""Choose the shape of the kernel and the number of landmarks."""

from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.models._landmarks import ROWS_PER_LANDMARK
from bandpick.models.kernel._ridge import Fit, Ridge

Geometries: TypeAlias = tuple[tuple[float, float], ...]  # the arguments of `Ridge.to_points` to choose from

QUANTITY_GEOMETRIES = (0.75, 0.7), (0.25, 0.0)  # a calibration curve mostly bends along the linear prediction
CLASS_GEOMETRIES = (0.25, 0.0), (0.25, 0.5)
GAMMAS = (0.04, 0.16, 0.64, 2.56, 10.24)
MOST_OPTIMISM = 1.5  # a linear fit that follows its rows more closely than this is too noisy to measure distances by
_TUNING_ROWS = 2000
_FIRST_LANDMARKS = 100
_WORTH_DOUBLING = 0.03  # the share of the loss that the last doubling of the landmarks must have saved


class _Shape(NamedTuple):
    whitening: float
    focus: float
    gamma: float


def shuffled_rows(X: Floats) -> Indices:
    """The rows in an order that looks random, but depends only on their values. Landmarks are taken from its start."""
    return np.lexsort(X.T[:8])[np.random.default_rng(0).permutation(len(X))]


def best_kernels(ridge: Ridge, X: Floats, Y: Floats, group: Indices, geometries: Geometries, max_landmarks: int) -> Fit:
    """Tune the kernel on a sample with few landmarks, then double the landmarks for as long as that helps."""
    sample = slice(_TUNING_ROWS)
    is_sampled = len(X) > _TUNING_ROWS and np.ptp(group[sample]) > 0 and np.ptp(X[sample], axis=0).any()
    tuning = Ridge(X[sample], Y[sample], group[sample]) if is_sampled else ridge
    first = n_landmarks = min(_FIRST_LANDMARKS, max_landmarks)

    @cache
    def fitted(problem: Ridge, shape: _Shape, n_landmarks: int) -> Fit:
        fit = problem.with_kernels(np.sqrt(shape.gamma) * problem.to_points(shape.whitening, shape.focus), n_landmarks)
        return fit._replace(residuals=fit.residuals * np.sqrt(problem.optimism)) if shape.focus else fit

    def loss(shape: _Shape) -> float:
        return fitted(tuning, shape, first).loss

    def with_best_gamma(whitening: float, focus: float) -> _Shape:
        shapes, place = [_Shape(whitening, focus if tuning.optimism < MOST_OPTIMISM else 0, g) for g in GAMMAS], 1
        for step in (1, -1):
            while 0 <= place + step < len(shapes) and loss(shapes[place + step]) < loss(shapes[place]):
                place += step
        return shapes[place]

    shape = min((with_best_gamma(*geometry) for geometry in geometries), key=loss)
    previous, fit = ridge.linear, fitted(ridge, shape, first)
    most = min(len(X) // ROWS_PER_LANDMARK, max_landmarks)
    while n_landmarks < most and fit.loss < (1 - _WORTH_DOUBLING) * previous.loss:
        n_landmarks = min(2 * n_landmarks, max_landmarks)
        previous, fit = fit, fitted(ridge, shape, n_landmarks)
    return fit
