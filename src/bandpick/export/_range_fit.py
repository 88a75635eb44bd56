"""Find the range of a calibration, and move it to a new condition."""

from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from bandpick._arrays import Floats, Indices, Mask, varies
from bandpick.export._range import Range, t2_and_q

_MOST_COMPONENTS, _SAMPLES_PER_COMPONENT, _FOLDS = 20, 5, 10
_MOST_ROWS, _MOST_VALUES = 5_000, 1_000_000  # of the subsample of a large calibration
_LEAST_SHARE = 1e-8  # of the variance; a component below it would measure how a file rounds its numbers
_ROOM = 1.5  # limits over the largest usual distance, since new samples vary more than one calibration set shows
_MARGIN = 0.05  # of the span of a target, on either side


def describe_range(inputs: Floats, groups: Indices, targets: Floats | None) -> dict[str, Any]:
    """Return the field "range" for a calibration's inputs.

    `targets` holds its measured and fitted quantities, if any.
    """
    rng = np.random.default_rng(0)
    rows = np.sort(rng.permutation(len(inputs))[: min(max(_MOST_VALUES // inputs.shape[1], 500), _MOST_ROWS)])
    groups = np.unique(groups[rows], return_inverse=True)[1]
    inputs = inputs[rows]
    known = ~np.isnan(inputs)
    means = np.where(known, inputs, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    inputs = np.where(known, inputs, means)
    # A constant column has no spread to compare a change with, so its size stands in.
    factors = 1 / np.where(varies(inputs), inputs.std(axis=0), np.where(means == 0, 1, np.abs(means)))
    Z = (inputs - means) * factors

    if groups.max() < 2:  # too few groups to leave one out
        groups = np.arange(len(Z))
    n_components = min(max(len(Z) // _SAMPLES_PER_COMPONENT, 1), max(groups.max() // 2, 1), _MOST_COMPONENTS)
    axes, variances = _components(Z, n_components)
    # A sample lies closer to components that were fitted to it, so the limits come from rows that were left out.
    folds = rng.permutation(groups.max() + 1)[groups] % _FOLDS
    left_out = np.concatenate([_left_out(Z, folds == fold, len(axes)) for fold in np.unique(folds)])
    common, rare = np.quantile(left_out, [0.9, 0.99], axis=0)
    usual = np.minimum(rare, 4 * common)  # a gross outlier in the calibration must not widen the limits
    return {
        "means": means.tolist(),
        "factors": factors.tolist(),
        "axes": axes.tolist(),
        "variances": variances.tolist(),
        "limits": np.maximum(_ROOM * usual, [2 * len(axes) + 1, 100 * _LEAST_SHARE * Z.shape[1]]).tolist(),
        "zero_is_blank": bool(((inputs.min(axis=0) > 0) | (inputs.max(axis=0) < 0)).any()),
        "outputs": None if targets is None else _bounds(targets).tolist(),
    }


def moved_range(
    entry: dict[str, Any], known: Range, shift: Floats, inputs: Floats, targets: Floats | None
) -> dict[str, Any]:
    """Return the field "range" for a new condition, which shifts the calibration and has given these `inputs`."""
    distances = known.apply(inputs - shift)[:, :2] * (len(inputs) + 1) / (len(inputs) - 1)  # the shift came from them
    usual = np.minimum(np.quantile(distances, 0.99, axis=0, method="higher"), 8 * np.median(distances, axis=0))
    moved = {"means": (known.means + shift).tolist(), "limits": np.maximum(_ROOM * usual, known.limits).tolist()}
    if targets is not None and known.bounds is not None:
        both = np.vstack([known.bounds, _bounds(targets)])
        moved["outputs"] = [both.min(axis=0).tolist(), both.max(axis=0).tolist()]
    return entry | moved


def _components(Z: Floats, most: int) -> tuple[Floats, Floats]:
    """Return the leading principal axes of centred rows, one per row, and their variances."""
    if min(Z.shape) <= 5 * _MOST_COMPONENTS:
        _, singular, axes = np.linalg.svd(Z, full_matrices=False)
    else:
        _, singular, axes = randomized_svd(Z, max(most, 1), n_iter=3, random_state=0)
    variances = singular[:most] ** 2 / len(Z)
    kept = variances > _LEAST_SHARE * Z.shape[1]
    return axes[:most][kept], variances[kept]


def _left_out(Z: Floats, test: Mask, n_components: int) -> Floats:
    training = Z if test.all() else Z[~test]
    centre = training.mean(axis=0)
    return t2_and_q(Z[test] - centre, *_components(training - centre, n_components))


def _bounds(targets: Floats) -> Floats:
    lowest, highest = np.nanmin(targets, axis=0), np.nanmax(targets, axis=0)
    margin = _MARGIN * (highest - lowest) + 1e-9 * np.abs(highest)
    return np.array([lowest - margin, highest + margin])
