"""How far a sample lies from the class that it fits best, as a multiple of what that class's own samples reach."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.export._program import Program
from bandpick.export.answers._editing import step

_FOLDS, _FEWEST_SAMPLES = 10, 3  # the mean of fewer samples would give them away
_KEPT = 0.975  # the share of known samples that fit their own class
_PRIOR_SAMPLES = 5  # for each class, the spread of all classes weighs as much as this many samples
_RIDGE = 1e-3  # of a component's whole variance


def misfit_steps(
    program: Program, inputs: Floats, truth: Indices, samples: Indices, source: str
) -> list[dict[str, Any]]:
    """Return steps that give "misfit" from the vector `source`, or none if a class has too few samples to describe it.

    Distances are Mahalanobis's, on the components of the range, with the covariance within the classes.
    """
    assert program.range is not None
    known, truth = program.range, np.unique(truth, return_inverse=True)[1]
    sizes = np.bincount(np.unique(np.column_stack([truth, samples]), axis=0)[:, 0])
    if not len(known.axes) or not (described := sizes >= _FEWEST_SAMPLES).any():
        return []
    projection = known.axes * known.factors / np.sqrt(known.variances)[:, None]
    scores, distances = (inputs - known.means) @ projection.T, np.full(len(truth), np.nan)
    for out in samples % _FOLDS == np.unique(samples % _FOLDS)[:, None]:
        centres, whitening = _classes(scores[~out], truth[~out], len(sizes))
        distances[out] = (((scores[out] - centres[truth[out]]) @ whitening) ** 2).sum(axis=1)
    usable = described[truth] & np.isfinite(distances)
    if not usable.any() or not (overall := np.median(distances[usable])):
        return []
    own = np.array(
        [np.median(distances[rows]) if (rows := usable & (truth == k)).any() else 0 for k in range(len(sizes))]
    )
    typical = (sizes * own + _PRIOR_SAMPLES * overall) / (sizes + _PRIOR_SAMPLES)
    limits = typical * np.quantile((distances / typical[truth])[usable], _KEPT, method="higher")
    centres, whitening = _classes(scores, truth, len(sizes))
    slopes = whitening.T @ projection
    return [
        step("linear", [source], "whitened", coefficients=slopes, intercepts=-slopes @ known.means),
        step("nearest", ["whitened"], "misfit", centres=centres[described] @ whitening, factors=1 / limits[described]),
    ]


def _classes(scores: Floats, truth: Indices, n_classes: int) -> tuple[Floats, Floats]:
    """The mean of each class, which is NaN for an absent one, and the matrix that whitens the scatter about them."""
    members = np.eye(n_classes)[truth]
    centres = members.T @ scores / np.where(members.any(axis=0), members.sum(axis=0), np.nan)[:, None]
    within = scores - centres[truth]
    covariance = within.T @ within / max(len(within), 1) + _RIDGE * np.eye(scores.shape[1])
    return centres, np.linalg.cholesky(np.linalg.inv(covariance))
