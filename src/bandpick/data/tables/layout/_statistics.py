"""Find the rows that equal a statistic of other rows, for tables whose language we do not know."""

import warnings
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data._labels import names_bookkeeping
from bandpick.data.formats import Table, spread

MOST_STATISTICS = 16  # in one block
_SHARES = [0, 0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99, 1]
_DEVIATIONS = [0, 1, -1, 1.96, -1.96, 2, -2, 3, -3]


def equal_to_statistics(table: Table, forms: Indices) -> Mask:
    """Rows of one form, such as P5 and P95 or S1 to S30, count only if all of them do. So no numbered sample does."""
    found = np.zeros(len(forms), dtype=bool)
    places = [
        place for place in spread(np.flatnonzero(table.numeric), 30) if not names_bookkeeping(table.labels[place])
    ]
    if forms.max() == 0 or len(places) < 3:
        return found
    values = table.parsed(spread(places, 30 if len(forms) < 1000 else 8).tolist())[0]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        is_noisy = _are_noisy(values[spread(range(len(values)), 50)])
        for rows, samples in _places(table, forms, found):
            is_equal, is_outside = _compared(values[rows], values[spread(samples, 20_000)])
            found[rows] |= is_equal & (is_noisy or (is_equal & is_outside).any())
    return pd.Series(found).groupby(forms).transform("all").to_numpy()


def _are_noisy(values: Floats) -> bool:
    """Among mixtures without noise, or on one curve at several heights, a real sample may equal the mean."""
    scaled = np.nan_to_num(values / np.median(_rounding(values), axis=0)).clip(-1e100, 1e100)
    rank = np.linalg.matrix_rank(scaled, np.sqrt(scaled.size) + 1e-12 * np.abs(scaled).max())
    return bool(rank > min(5, min(scaled.shape) // 2))


def _places(table: Table, forms: Indices, found: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Yield some rows and the samples that they may summarise: the run above them, or at an end all or one class."""
    rows = np.arange(len(forms))
    runs = (run for run in pairwise([0, *np.flatnonzero(np.diff(forms)) + 1]) if run[1] - run[0] > 1)
    for number, (start, stop) in enumerate(runs):
        if number > 2 and not found[:start].any():
            break
        yield rows[stop : stop + 6], rows[start:stop]
    texts = [table.cells.levels(place) for place in np.flatnonzero(~table.numeric)[:6]]
    classes = [levels == level for levels in (forms, *texts) if levels.max() < 24 for level in range(levels.max() + 1)]
    for order in (rows, rows[::-1]):
        for cut in range(max(len(rows) - MOST_STATISTICS, 3), len(rows)):
            samples, end = order[:cut][~found[order[:cut]]], order[cut:]
            if len(samples) > 2 and not np.isin(forms[end], forms[samples]).any():
                yield end, samples
                yield from ((end, samples[own[samples]]) for own in classes if 2 < own[samples].sum() < len(samples))


def _compared(rows: Floats, samples: Floats) -> tuple[Mask, Mask]:
    """Return which rows equal a statistic to their last digit and copy no sample, and which lie outside the samples."""
    n, mean = np.isfinite(samples).sum(axis=0), np.nanmean(samples, axis=0)
    deviation = np.nanstd(samples, axis=0, ddof=1)
    quantiles = (np.nanquantile if np.isnan(samples).any() else np.quantile)(samples, _SHARES, axis=0)
    low, median, high = (quantiles[_SHARES.index(share)] for share in (0.25, 0.5, 0.75))
    spreads = [deviation, deviation * np.sqrt(1 - 1 / n)]
    statistics = np.array(
        [*quantiles, *(mean + np.outer(_DEVIATIONS, deviation)), n, n * mean, quantiles[-1] - quantiles[0]]
        + [kind for one in spreads for kind in (one, one**2, one / np.sqrt(n), one / mean, 100 * one / mean)]
    )
    tolerance = 2 * _rounding(rows) + 0.002 * np.fmin(high - low, np.abs(rows))
    n_close = (np.abs(rows[:, None] - statistics) <= tolerance[:, None]).sum(axis=2).max(axis=1)
    # A blank of zeros is so coarsely rounded that it is close to any deviation.
    is_precise = np.nanmedian(tolerance / np.maximum(high - low, np.abs(rows - median)), axis=1) < 0.3
    is_equal = (n_close >= np.maximum(3, 0.9 * np.isfinite(rows).sum(axis=1))) & is_precise & rows.any(axis=1)
    is_equal[is_equal] = [not (samples == row).all(axis=1).any() for row in rows[is_equal]]
    return is_equal, ((rows < quantiles[0]) | (rows > quantiles[-1])).mean(axis=1) > 0.5


def _rounding(values: Floats) -> Floats:
    """Return half a unit of each value's last digit."""
    is_rounded = np.array([np.round(values, digits) == values for digits in range(12)])
    return 0.5 * 10.0 ** -np.where(is_rounded.any(axis=0), is_rounded.argmax(axis=0), 12)
