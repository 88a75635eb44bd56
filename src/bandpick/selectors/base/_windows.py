"""Windows of neighbouring columns: where they can lie, and the best places for a few."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bandpick._arrays import Floats, Indices, Mask
from bandpick.models import check_count
from bandpick.selectors.base._ties import TOLERANCE


@dataclass(frozen=True)
class Windows:
    """The windows of one width that lie wholly in the allowed columns. Each is identified by its first column."""

    width: int
    allowed: Mask

    @cached_property
    def starts(self) -> Indices:
        """Every window, at any offset."""
        return np.flatnonzero(_run_lengths(self.allowed)[1] >= self.width)

    @cached_property
    def grid(self) -> Indices:
        """As many windows as fit side by side, laid from the start of each stretch of allowed columns."""
        return self.starts[_run_lengths(self.allowed)[0][self.starts] % self.width == 0]

    def columns(self, starts: Any) -> Indices:
        """The columns of some windows, along a new last axis."""
        return np.asarray(starts, dtype=np.intp)[..., None] + np.arange(self.width)

    def without(self, others: "Windows") -> "Windows":
        """The windows that overlap none of `others`."""
        allowed = self.allowed.copy()
        allowed[others.columns(others.starts)] = False
        return Windows(self.width, allowed)

    def leaving_room(self, chosen: Indices, n_more: int) -> Mask:
        """Which of `starts` avoid the `chosen` windows and still leave room for `n_more` others."""
        free = self.allowed.copy()
        free[self.columns(chosen)] = False
        before, onward = (lengths[self.starts] for lengths in _run_lengths(free))
        elsewhere = len(Windows(self.width, free).grid) - (before + onward) // self.width
        return (onward >= self.width) & (elsewhere + before // self.width + onward // self.width - 1 >= n_more)

    def sums(self, scores: Floats) -> Floats:
        """The total of the column scores in each of `starts`."""
        return sliding_window_view(scores, self.width)[self.starts].sum(axis=1)

    def best_placings(self, values: Floats) -> Iterator[Indices]:
        """The 1, 2, 3, ... windows without overlap whose `values`, one for each of `starts`, sum highest."""
        value = np.full(len(self.allowed), -np.inf)
        value[self.starts] = values
        # Dynamic programming: `ending[n][s]` is the best total of n + 1 windows whose last starts at s.
        ending = [value]
        while ending[-1].max() > -np.inf:
            starts = [len(value) + self.width - 1]
            for totals in reversed(ending):
                reachable = totals[: starts[-1] - self.width + 1]
                starts.append(int((reachable >= reachable.max() - TOLERANCE * abs(reachable.max())).argmax()))
            yield np.array(starts[:0:-1])
            earlier = np.append(np.full(self.width, -np.inf), np.maximum.accumulate(ending[-1]))
            ending.append(value + earlier[: len(value)])


def optimize_intervals(n_intervals: int, interval_width: int, feature_scores: Any) -> tuple[float, list[int]]:
    """Place intervals without overlap so that they cover the highest total score. Returns it and their first columns.

    Examples
    --------
    >>> from bandpick import optimize_intervals
    >>> optimize_intervals(2, 2, [0, 3, 4, 3, 2, 0])
    (12.0, [1, 3])
    """
    scores = np.asarray(feature_scores, dtype=float)
    if scores.ndim != 1 or not np.isfinite(scores).all():
        raise ValueError("feature_scores must be one finite number for each column.")
    windows = Windows(check_count("interval_width", interval_width), np.ones(len(scores), dtype=bool))
    require_room(windows, check_count("n_intervals", n_intervals))
    starts = next(placing for placing in windows.best_placings(windows.sums(scores)) if len(placing) == n_intervals)
    return float(scores[windows.columns(starts)].sum()), starts.tolist()


def require_room(windows: Windows, count: int) -> None:
    """Refuse a number of windows that cannot be placed."""
    if count > len(windows.grid):
        raise ValueError(
            f"{count} interval(s) of width {windows.width} were asked for, but only {len(windows.grid)} fit in the "
            f"{windows.allowed.sum()} feature(s) that may be chosen. Ask for fewer or narrower ones."
        )


def _run_lengths(free: Mask) -> tuple[Indices, Indices]:
    """For each column, how many free ones lie directly before it, and how many from it onward."""
    position = np.arange(len(free))
    last_taken = np.maximum.accumulate(np.where(free, -1, position))
    next_taken = np.minimum.accumulate(np.where(free, len(free), position)[::-1])[::-1]
    return position - last_taken - 1, next_taken - position
