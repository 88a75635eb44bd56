"""Turn predicted class indicators into class scores."""

import numpy as np
from scipy.special import softmax

from bandpick._arrays import Floats
from bandpick.criteria import criterion_for

_SOFTENINGS = 1.0, 0.5, 0.25, 0.125
_LEAST_VARIANCE = 1e-6  # of an indicator within a class; it keeps classes that separate perfectly finite


def class_read_out(fitted: Floats, held_out: Floats, Y: Floats, metric: str | None) -> tuple[Floats, Floats, Floats]:
    """The matrix and offsets that turn predicted indicators into class scores, and each row's held-out loss."""
    shares = Y.mean(axis=0)
    classes_count_alike = getattr(criterion_for(metric, classes=True), "per_class", False)
    priors = np.full(len(shares), 1 / len(shares)) if classes_count_alike else shares
    matrix, offsets = discriminant(fitted, held_out, Y, priors)
    # Predicted indicators are far from normal, so the analysis is too sure of itself, the more so the better they are.
    scores, row_weights = held_out @ matrix + offsets, Y @ (priors / shares)
    losses = np.array([brier_losses(factor * scores, Y) * row_weights for factor in _SOFTENINGS])
    best = losses.sum(axis=1).argmin()
    return _SOFTENINGS[best] * matrix, _SOFTENINGS[best] * offsets, losses[best]


def discriminant(fitted: Floats, held_out: Floats, indicators: Floats, priors: Floats) -> tuple[Floats, Floats]:
    """The matrix and offsets of a linear discriminant analysis of the predicted indicators.

    Taking the largest indicator instead would hide a class that lies between two others (Hastie, Tibshirani and Buja
    1994). The scatter comes from held-out predictions, since fitted ones are too tight. The class means do not: leaving
    a row out pushes its prediction away from its own class, and a weak model's analysis would learn that backwards.
    """
    counts = indicators.sum(axis=0)
    means = indicators.T @ fitted / counts[:, None]
    within = held_out - indicators @ means
    covariance = within.T @ within / len(within) + _LEAST_VARIANCE * np.eye(len(counts))
    means = means - (centre := fitted.mean(axis=0))
    matrix = np.linalg.solve(covariance, means.T)
    return matrix, np.log(priors) - np.einsum("ij,ji->i", means / 2 + centre, matrix)


def brier_losses(scores: Floats, indicators: Floats) -> Floats:
    """The squared error of each row's class probabilities."""
    return ((softmax(scores, axis=1) - indicators) ** 2).sum(axis=1)
