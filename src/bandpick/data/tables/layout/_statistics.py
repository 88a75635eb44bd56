"""Find the rows that equal a statistic of other rows, for tables whose language we do not know."""

import warnings
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices, Mask, spread
from bandpick.data._labels import names_bookkeeping
from bandpick.data.formats import Table

MOST_STATISTICS = 16  # in one block
_SHARES = [0, 0.01, 0.025, *np.arange(1, 20) / 20, 0.975, 0.99, 1]
_CHANCE = 1e-5
_DEVIATIONS = [0, 1, -1, 1.96, -1.96, 2, -2, 3, -3]


def equal_to_statistics(table: Table, forms: Indices, is_suspect: Mask) -> Mask:
    """Rows of one form, such as P5 and P95 or S1 to S30, count only if all of them do. So no numbered sample does.

    Unless its name makes a row suspect, the agreement must also be too close for chance.
    """
    found = np.zeros(len(forms), dtype=bool)
    places = [
        place for place in spread(np.flatnonzero(table.numeric), 30) if not names_bookkeeping(table.labels[place])
    ]
    if forms.max() == 0 or len(places) < 3:
        return found
    values = table.parsed(spread(places, 30 if len(forms) < 1000 else 8).tolist())[0]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        rank = _rank(values[spread(range(len(values)), 50)])
        # Among mixtures without noise, a real sample may equal the mean.
        is_noisy = rank > min(5, min(values.shape) // 2)
        for rows, samples in _places(table, forms, found):
            is_equal, coarseness, is_outside = _compared(values[rows], others := values[spread(samples, 20_000)])
            is_sure = is_equal & (coarseness ** max(rank, 1) < _CHANCE)
            is_sure[is_sure] = [not (others == row).all(axis=1).any() for row in values[rows[is_sure]]]
            is_backed = (is_sure & (is_noisy | is_outside)).any()
            found[rows] |= is_equal & (is_suspect[rows] | (is_backed & (is_sure | is_outside)))
    return pd.Series(found).groupby(forms).transform("all").to_numpy()


def _rank(values: Floats) -> int:
    """Count the ways in which the rows differ by more than their rounding. Channels seldom vary independently."""
    scaled = np.nan_to_num(values / np.median(_rounding(values), axis=0)).clip(-1e100, 1e100)
    return int(np.linalg.matrix_rank(scaled, np.sqrt(scaled.size) + 1e-12 * np.abs(scaled).max()))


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


def _compared(rows: Floats, samples: Floats) -> tuple[Mask, Floats, Mask]:
    """Return which rows equal a statistic to the last digit, how coarse that is, and which lie outside the rest."""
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
    coarseness = np.nanmedian(tolerance / np.maximum(high - low, np.abs(rows - median)), axis=1)
    is_equal = n_close >= np.maximum(3, np.isfinite(rows).sum(axis=1))
    is_outside = ((rows < quantiles[0] - tolerance) | (rows > quantiles[-1] + tolerance)).mean(axis=1) > 0.5
    is_blank = (np.nanmin(rows, axis=1) == np.nanmax(rows, axis=1)) & (np.nanmax(rows, axis=1) != n.max())
    return is_equal & ~is_blank & (coarseness < 1), coarseness, is_outside


def _rounding(values: Floats) -> Floats:
    """Return half a unit of each value's last digit."""
    is_rounded = np.array([np.round(values, digits) == values for digits in range(12)])
    return 0.5 * 10.0 ** -np.where(is_rounded.any(axis=0), is_rounded.argmax(axis=0), 12)
