"""The one rule for ties: scores that differ only by rounding are equal, the first wins, and NaN loses."""

import numpy as np

from bandpick._arrays import Floats, Indices

TOLERANCE = 1e-9


def beats(score: float, other: float) -> bool:
    """Whether `score` is higher than `other` by more than rounding."""
    if not np.isfinite(other):
        return bool(score > np.nan_to_num(other, nan=-np.inf, posinf=np.inf, neginf=-np.inf))
    return bool(score > other + TOLERANCE * abs(other))


def best(scores: Floats) -> int:
    """Position of the highest score."""
    return int(ranked(scores)[0])


def first_best(scores: Floats) -> Indices:
    """`best` along the last axis, without sorting, for scores that hold no NaN."""
    top = scores.max(axis=-1, keepdims=True)
    return (scores >= top - TOLERANCE * np.abs(top)).argmax(axis=-1)


@np.errstate(invalid="ignore")
def ranked(scores: Floats) -> Indices:
    """Positions from the highest score to the lowest, along the last axis."""
    losses = -scores
    order = losses.argsort()
    losses.sort()
    better, worse = losses[..., :-1], losses[..., 1:]
    falls = worse - better > TOLERANCE * np.abs(worse)
    if np.count_nonzero(falls) == falls.size:
        return order
    falls |= (better != worse) & ~np.isnan(better) & ~np.isfinite(worse)
    tier = np.zeros(scores.shape, dtype=np.intp)
    np.cumsum(falls, axis=-1, out=tier[..., 1:])
    return np.take_along_axis(order, np.lexsort((order, tier)), axis=-1)
