"""Rows that hold a statistic of other rows, such as their mean, are no samples, whatever they are called."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data._labels import folded, names_bookkeeping
from bandpick.data.formats import Hints, Table, spread
from bandpick.data.tables.layout._statistics import Statistics, all_statistics, rounding_of, usual_statistics

_STATISTIC = re.compile(
    r"(?<![a-z])(mean|average|avg|median|std|stdev|sd|sem?|rsd|cv|dev(iation)?|var(iance)?|min(imum)?|max(imum)?|range"
    r"|sum|(sub)?total|count|^n|quartile|percentile|skew(ness)?|kurt(osis)?)(?![a-z])|^\d+ ?%$|^q[13]$"
)
_SURE_STATISTIC = re.compile(r"(?<![a-z])(mean|average|avg|median|std|stdev|deviation|variance|percentile)(?![a-z])")
_LONGEST_BLOCK = 16  # of statistics in a row
_LONGEST_RUN = 30  # of samples above a subtotal that has no telling name
_MOST_FOR_SUBSETS = 1000  # samples
_MATCHING_SHARE = 0.8
_CHANCE = 1e-8
_COUNT = 0  # its place among the statistics


def without_summaries(table: Table, hints: Hints, totals: list[int]) -> Table:
    """Leave out the statistics. `totals` holds the file's numbers of the rows that their names alone give away."""
    named = np.flatnonzero(np.isin(table.cells.rows, totals)).tolist()
    found = {*named, *([] if hints.all_rows else _summaries(table, named))}
    return table.leaving_out(sorted(found), "summarises other samples", "all_rows")


def _summaries(table: Table, named: list[int]) -> list[int]:
    """Look below each run of samples, then at the end and at the top of the table."""
    features = list(next(iter(table.families), [])) or [
        place for place in spread(np.flatnonzero(table.numeric), 100) if not names_bookkeeping(table.labels[place])
    ]
    if len(features) < 3 or len(table.cells) < 4:
        return []
    with np.errstate(all="ignore"):
        search = _Search(table, spread(features, 24 if len(table.cells) <= 20_000 else 6))
        found = search.subtotals()
        for direction in (1, -1):
            found += search.at_end(np.delete(np.arange(len(table.cells)), found)[::direction])
        found += search.of_subsets(np.delete(np.arange(len(table.cells)), found + named))
    titles = [row - 1 for row in found if row and not np.isfinite(table.cells.values[row - 1]).any()]
    return found + titles


class _Search:
    def __init__(self, table: Table, places: Indices) -> None:
        self.table, self.places = table, places
        self.values = table.cells.values[:, places]
        self.values[np.isinf(self.values)] = np.nan
        others = np.setdiff1d(np.flatnonzero(table.numeric), list(next(iter(table.families), places)))[:20]
        self.others = table.parsed([place for place in others if not names_bookkeeping(table.labels[place])])[0]
        self.words = cache(lambda row: table.words_of(row, places))
        self.own_rounding = cache(lambda row: rounding_of(self.values[[row]])[0])
        # A spreadsheet computes a statistic from all digits, and may save fewer of them.
        self.rounding = np.sort(rounding_of(self.values[spread(range(len(self.values)), 25)]), axis=0)
        self.rounding = self.rounding[len(self.rounding) // 3]
        # In simulated mixtures without noise, one sample often is the mean or the sum of others.
        some = np.nan_to_num(self.values[spread(range(len(self.values)), 50)] / self.rounding).clip(-1e100, 1e100)
        self.rank = np.linalg.matrix_rank(some, tol=np.sqrt(some.size) + 1e-12 * np.abs(some).max())
        self.is_noisy = self.rank > 3

    def at_end(self, rows: Indices) -> list[int]:
        """Try each place at which the samples may end, and take the one that explains most rows after it."""
        cuts = range(len(rows) - 1, max(len(rows) - _LONGEST_BLOCK, 3) - 1, -1)
        guesses = (self._among(rows[cut:], rows[:cut]) for cut in cuts)
        return max(guesses, key=lambda guess: guess[0], default=(0, []))[1]

    def of_subsets(self, rows: Indices) -> list[int]:
        """Find rarer statistics, and those of one class, among the last rows if they are labelled unlike the others."""
        first = max(len(rows) - _LONGEST_BLOCK, len(rows) // 2, 3)
        is_unlike = ~self._are_alike(rows[first:], rows[:first])
        if not self._have_regular_labels(rows[:first]):
            is_unlike &= self._are_named(rows[first:])
        samples, block = np.split(rows, [len(rows) - np.argmin([*is_unlike[::-1], False])])
        if not len(block):
            return []
        is_found = np.zeros(len(block), dtype=bool)
        for subset in self._subsets(block, samples) if self.is_noisy else []:
            is_found |= self._matches(block, subset, all_statistics)[2]
        for row in block[~is_found]:
            if named := [word for word in self.words(row) if _SURE_STATISTIC.search(folded(word))]:
                warnings.warn(
                    f"{self.table.source}: {self.table.line(row)} ({named[0][:40]!r}) is named like a statistic, but "
                    "equals none of the samples above, so it was kept. Remove it if it is no sample.",
                    stacklevel=2,
                )
                break
        return block[is_found].tolist()

    def _subsets(self, block: Indices, samples: Indices) -> Iterator[Indices]:
        """Yield all samples, those that share a label, and for each row of `block` the run whose mean is nearest."""
        yield samples
        if len(samples) > _MOST_FOR_SUBSETS:
            return
        cells = self.table.cells.take(samples)
        others = np.setdiff1d(np.arange(cells.shape[1]), list(next(iter(self.table.families), self.places)))[:12]
        labels = [cells.texts(columns=place) for place in others]
        labels.append(np.array([re.sub(r"\d+", "", "".join(self.words(row)[:1])) for row in samples]))
        for levels, distinct in map(pd.factorize, labels):
            if 1 < len(distinct) <= min(_LONGEST_BLOCK, len(samples) / 3):
                yield from (samples[levels == level] for level in range(len(distinct)))
        starts, stops = np.triu_indices(len(samples) + 1, 3)
        for row in block:
            sums = np.nan_to_num(self.values[samples] - self.values[row]).cumsum(axis=0)
            sums = np.vstack([0 * sums[0], sums])[:, spread(range(len(self.places)), 4)]
            best = (np.abs(sums[stops] - sums[starts]).max(axis=1) / (stops - starts)).argmin()
            run = samples[starts[best] : stops[best]]
            # Among so many runs one is always near, so it counts only if it agrees in every digit.
            if (
                np.abs(self.values[run].mean(axis=0) - self.values[row]) <= self.own_rounding(row) + self.rounding
            ).all():
                yield run

    def subtotals(self) -> list[int]:
        """Find the statistics that follow a run of samples, such as the mean of the scans above."""
        found: list[int] = []
        unnamed: list[int] = []
        after_last = n_summarised = 0
        for row, length in sorted(self._means_of_runs().items()):
            start = after_last if length is None else row - length
            if start < after_last or row - start < 2:
                continue
            samples, block = np.arange(start, row), np.arange(row, min(row + _LONGEST_BLOCK, len(self.values)))
            matches, _, is_sure = self._matches(block, samples)
            block = block[: np.argmin([*matches, False])]
            is_own = ~self._are_alike(block, samples)
            if is_sure[: len(block)].any() or self._are_named(block)[is_own].any():
                is_taken = is_own | is_sure[: len(block)]
                (found if is_own.any() else unnamed).extend(block[is_own if is_own.any() else is_taken].tolist())
                after_last, n_summarised = block[is_taken][-1] + 1, n_summarised + len(samples)
        # One sample may happen to lie midway between others, but not one after every few rows.
        is_regular = self.is_noisy and len(unnamed) >= 3 and 2 * n_summarised >= len(self.values)
        return found + (unnamed if is_regular else [])

    def _means_of_runs(self) -> dict[int, int | None]:
        """Find the rows that may be the mean of the rows above, with the length of that run, or None for a telling
        name.
        """
        cells, n_rows = self.table.cells, len(self.values)
        titles = self.table.ids[0] if self.table.ids else cells.words[cells.codes[:, 0]]
        named = [row for row, title in enumerate(titles[:20_000]) if _STATISTIC.search(title.lower())]
        candidates: dict[int, int | None] = dict.fromkeys(named[:300])
        values = np.nan_to_num(self.values)
        sums = np.vstack([np.zeros(values.shape[1]), (values - values[0]).cumsum(axis=0)])
        tolerance = 2 * self.rounding + 1e-6 * np.abs(values[0])
        differs = np.flatnonzero((np.abs(np.diff(values, axis=0)) > 2 * tolerance).mean(axis=1) >= 0.5) + 1
        for length in range(min(_LONGEST_RUN, n_rows - 1), 1, -1):
            rows = differs[differs >= length]
            for column in range(values.shape[1]):
                means = (sums[rows, column] - sums[rows - length, column]) / length + values[0, column]
                if not len(rows := rows[np.abs(values[rows, column] - means) <= tolerance[column]]):
                    break
            candidates |= dict.fromkeys(rows.tolist(), length)
        return candidates

    def _among(self, block: Indices, samples: Indices) -> tuple[int, list[int]]:
        """Count the rows of `block` that are statistics of `samples`, and list all its rows that are no samples."""
        matches, is_precise, is_sure = self._matches(block, samples)
        if not matches.any():
            return 0, []
        is_named = self._are_named(block)
        is_alike = self._are_alike(block, samples) | (self._are_numbered(block) & ~is_named)
        if is_alike.any() and not (self.is_noisy and matches.all() and is_sure[is_alike].any()):
            matches &= ~is_alike
        stands_out = is_named | (is_precise & self._have_regular_labels(samples) & ~self._are_repeats(block, samples))
        if not (matches & (is_sure | (stands_out & ~is_alike))).any():
            return 0, []
        is_between = np.arange(len(block)) < np.flatnonzero(matches)[-1]
        found = matches | (~is_alike & (is_named | is_between | ~self._are_inside(block, samples)))
        return (int(matches.sum()), block[found].tolist()) if found[0] else (0, [])

    def _matches(
        self, block: Indices, samples: Indices, compute: Callable[[Floats], Statistics] = usual_statistics
    ) -> tuple[Mask, Mask, Mask]:
        """Return which rows equal a statistic, which of those are too close for chance, and which of those copy no
        sample.
        """
        rows, values = self.values[block], self.values[samples]
        statistics, sensitivities = map(np.array, zip(*compute(values), strict=True))
        tolerance = (
            np.array(list(map(self.own_rounding, block)))[:, None]
            + self.rounding * sensitivities
            + 1e-6 * np.abs(statistics)
        )
        close = np.abs(rows[:, None] - statistics) <= tolerance
        equal = close.sum(axis=2) >= np.maximum(3, _MATCHING_SHARE * np.isfinite(rows).sum(axis=1))[:, None]
        # A blank of zeros or a white reference of ones is so coarsely rounded that it is close to any deviation.
        equal[(rows == np.rint(rows[:, :1])).all(axis=1), _COUNT + 1 :] = False
        if not equal.any():
            return equal[:, 0], equal[:, 0], equal[:, 0]
        mean, deviation = statistics[1:3]
        each = np.where(close, np.fmin(1, tolerance / np.fmax(deviation, np.abs(statistics - mean))), 1)
        # Channels are so correlated that a coarsely rounded sample can match in all of them. Unless something else
        # shows that the row is no sample, only as many channels count as vary independently.
        is_backed = self._others_agree(block, samples, compute) | ~self._are_inside(block, samples)[:, None]
        chances = np.where(is_backed, each.prod(axis=2), np.sort(each)[..., : self.rank].prod(axis=2))
        is_sure = np.zeros(len(block), dtype=bool)
        chances[:, _COUNT] *= (rows != statistics[_COUNT]).any(axis=1)  # a count is exact, however it is rounded
        for row, statistic in np.argwhere(precise := equal & (chances < _CHANCE)):
            is_near = np.abs(values - rows[row]) <= 3 * tolerance[row, statistic]
            is_sure[row] |= is_near.mean(axis=1).max() < _MATCHING_SHARE
        return equal.any(axis=1), precise.any(axis=1), is_sure

    def _others_agree(self, block: Indices, samples: Indices, compute: Callable[[Floats], Statistics]) -> Mask:
        """For each row and statistic, whether the other numbers, such as the target, are empty or equal it too."""
        rows = self.others[block]
        if not rows.size:
            return np.zeros((len(block), 1), dtype=bool)
        statistics = np.array([statistic for statistic, _ in compute(self.others[samples])])
        tolerance = 2 * rounding_of(rows.reshape(-1, 1)).reshape(rows.shape)[:, None] + 1e-6 * np.abs(statistics)
        agree = (np.abs(rows[:, None] - statistics) <= tolerance).any(axis=2)
        return agree | np.isnan(rows).all(axis=1, keepdims=True)

    def _are_inside(self, block: Indices, samples: Indices) -> Mask:
        """Return whether most values of each row lie within the range of the samples, or close to it."""
        low, high = np.fmin.reduce(self.values[samples]), np.fmax.reduce(self.values[samples])
        margin = 2 * self.rounding
        return ((low - margin <= self.values[block]) & (self.values[block] <= high + margin)).mean(axis=1) >= 0.5

    def _are_repeats(self, block: Indices, samples: Indices) -> Mask:
        """Return whether each row copies a sample in its other numbers too, such as the target, as a maximum hardly
        does.
        """
        values = np.hstack([self.others, self.values])
        return np.array([(values[samples] == values[row]).all(axis=1).any() for row in block]) & bool(self.others.size)

    def _have_regular_labels(self, samples: Indices) -> bool:
        return 2 * len(self._patterns(samples)) <= min(len(samples), 30)

    def _are_alike(self, block: Indices, samples: Indices) -> Mask:
        """Return whether each row is labelled as some sample is, but for the digits."""
        usual = self._patterns(samples)
        return np.array([self._patterns([row]) <= usual for row in block], dtype=bool)

    def _are_numbered(self, block: Indices) -> Mask:
        """Return whether each row is one of three or more in a series such as val1, val2, val3,
        as further samples are.
        """
        patterns = [min(self._patterns([row]))[0] for row in block]
        return np.array(["0" in pattern and patterns.count(pattern) >= 3 for pattern in patterns], dtype=bool)

    def _patterns(self, rows: Any) -> set[tuple[str, bool]]:
        names = ((self.words(row)[:1], self.table.cells.text(row, 0)) for row in spread(rows, 30))
        return {(re.sub(r"\d+", "0", "".join(words)), bool(first)) for words, first in names}

    def _are_named(self, block: Indices) -> Mask:
        words = map(self.words, block)
        return np.array([any(_STATISTIC.search(folded(word)) for word in row) for row in words], dtype=bool)
