"""Values that cannot be measurements: spikes, and values far from all others. NaN is never one."""

import numpy as np

from bandpick._arrays import EPSILON, Floats, Mask

_FEWEST = 8
_MOST_ROWS = 500  # from which typical steps are estimated
_SPIKE_IN_COLUMN, _SPIKE_IN_ROW = 10, 6
_REACH = 6  # channels on each side of a spike that it is compared with
_BLOCK = 2000  # rows at a time


def far_values(values: Floats, ranges: float) -> Mask:
    """The few highest or lowest values that an empty stretch of more than `ranges` times the others' range sets apart.

    The stretch must also be long compared with the others' own tail, so that a skewed distribution is left alone.
    """
    ascending = np.sort(values[~np.isnan(values)])
    n, far = len(ascending), np.zeros(len(values), dtype=bool)
    if n < _FEWEST:
        return far
    most = min(max(3, n // 20), n // 5)
    for sign, ordered in ((1, ascending), (-1, -ascending[::-1])):
        last = np.arange(n - most - 1, n - 1)  # of the others
        gaps, spans = ordered[last + 1] - ordered[last], ordered[last] - ordered[most]
        tails = ordered[last] - ordered[last - max(n // 10, 2)]
        apart = (gaps > ranges * spans) & (gaps > 5 * ranges * tails) & (spans > 1000 * EPSILON * abs(ordered[most]))
        if apart.any():
            far |= sign * values > ordered[last[apart.argmax()]]
    return far


def spikes(X: Floats) -> Mask:
    """Cells where one or two channels jump away from their neighbours. The columns are in the order of the axis.

    The jump must be large both for these channels in other samples and for the nearby channels of this sample. So a
    band that all samples share, a peak with flanks and the step between two detectors are no spikes.
    """
    found = np.zeros(X.shape, dtype=bool)
    sample = X[:: -(-len(X) // _MOST_ROWS)]
    usual = _quantile(sample, 0.5)
    steps = np.abs(np.diff(sample - usual))
    typical = _quantile(steps, 0.75)
    typical = np.maximum(np.r_[typical[0], typical], np.r_[typical, typical[-1]])
    raw_steps = np.abs(np.diff(sample))
    resolution = np.min(raw_steps, where=raw_steps > 0, initial=np.inf)
    least = _SPIKE_IN_COLUMN * np.maximum(typical, max(resolution, np.sqrt(EPSILON) * np.abs(usual).max()))
    for start in range(0, len(X), _BLOCK):
        deviations = np.nan_to_num(X[start : start + _BLOCK] - usual)
        padded = np.pad(deviations, ((0, 0), (_REACH, _REACH)), mode="reflect")
        jumps = np.abs(np.diff(padded))[:, _REACH - 1 : 1 - _REACH]
        rows, columns = np.nonzero(np.maximum(jumps[:, 1:], jumps[:, :-1]) > least)
        windows = padded[rows[:, None], columns[:, None] + np.arange(2 * _REACH + 1)]
        heights = np.abs(windows[:, _REACH] - np.median(windows[:, _REACH - 3 : _REACH + 4], axis=1))
        roughness = np.sort(np.abs(np.diff(windows)), axis=1)[:, -4]  # a spike itself makes up to three large steps
        found[start + rows, columns] = (heights > least[columns]) & (heights > _SPIKE_IN_ROW * roughness)
    return found & ~np.isnan(X)


def _quantile(values: Floats, share: float) -> Floats:
    """A quantile of each column without its NaN, or 0 where there is nothing else."""
    places = (share * (np.count_nonzero(~np.isnan(values), axis=0) - 1)).astype(int)
    return np.nan_to_num(np.sort(values, axis=0)[places, np.arange(values.shape[1])])
