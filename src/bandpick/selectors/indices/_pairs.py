"""Score the index of every pair of bands, a block of pairs at a time."""

import numpy as np

from bandpick._arrays import EPSILON, Floats
from bandpick.models.derived import index_of
from bandpick.selectors.base import new_direction

_BLOCK = 2**14  # values in one block of indices, so that it and its temporaries stay in the processor's cache
_NOTHING_NEW = 1e-10  # an index with a smaller share of its variance left is a combination of the earlier ones


def pair_scores(bands: Floats, targets: Floats, basis: Floats, kind: str) -> Floats:
    """How much of the targets' sum of squares the index of row `a` and row `b` of `bands` adds to `basis`, at [a, b].

    `targets` are centred, and `basis` has orthonormal, centred columns that span the indices chosen so far. The
    diagonal is NaN, and so is the upper triangle for normalised differences, where it would repeat the lower one.
    """
    n_bands, n_rows = bands.shape
    n_targets, step = targets.shape[1], max(_BLOCK // n_rows, 8)
    directions = np.column_stack([targets - basis @ (basis.T @ targets), basis])
    average = np.full(n_rows, 1 / n_rows)
    scores = np.full((n_bands, n_bands), np.nan)
    for a in range(n_bands):
        partners = bands[:a] if kind == "ndi" else bands
        means, spread = np.empty(len(partners)), np.empty(len(partners))
        products = np.empty((len(partners), directions.shape[1]))
        for start in range(0, len(partners), step):
            block = slice(start, start + step)
            index = index_of(bands[a], partners[block], kind)
            means[block] = index @ average
            index -= means[block, None]
            spread[block] = np.vecdot(index, index)
            products[block] = index @ directions
        products **= 2
        new = spread - products[:, n_targets:].sum(axis=1)
        # The rounding error of a normalised difference is relative to 1, also where the index itself is near 0.
        rounding = n_rows * (1000 * EPSILON) ** 2 * (means**2 + (kind == "ndi"))
        adds = new > np.maximum(_NOTHING_NEW * spread, rounding)
        scores[a, : len(partners)] = np.divide(products[:, :n_targets].sum(axis=1), new, np.zeros_like(new), where=adds)
    np.fill_diagonal(scores, np.nan)
    return scores


def extended(basis: Floats, index: Floats) -> Floats:
    """`basis` with one more column for what `index` adds to it, if it adds anything."""
    direction = new_direction(basis, index - index.mean(), _NOTHING_NEW)
    return basis if direction is None else np.column_stack([basis, direction])
