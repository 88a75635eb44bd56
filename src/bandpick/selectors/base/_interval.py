"""Selectors of whole intervals."""

from abc import abstractmethod
from dataclasses import field
from itertools import islice
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.scoring import EngineScorer
from bandpick.selectors.base._interface import FitInputs, SearchResult
from bandpick.selectors.base._selector import SpectralSelector
from bandpick.selectors.base._sizes import FeatureDescriptor, resolve_count
from bandpick.selectors.base._tags import built_in
from bandpick.selectors.base._ties import best
from bandpick.selectors.base._windows import Windows, require_room

_MOST_AUTOMATIC_INTERVALS = 20


class IntervalSelector(SpectralSelector):
    """The base of selectors of whole intervals that do not overlap.

    A subclass implements `_fit(X, y, n_intervals_to_select, interval_width)`, which sets `support_`. Masked columns
    are passed to it as zeros. A count of None is replaced by the number of intervals that covers half the columns.
    """

    def __init__(
        self,
        n_intervals_to_select: float | None = None,
        interval_width: float | None = None,
        model_hyperparams: Any = None,
        n_cv_folds: int = 5,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_intervals_to_select = n_intervals_to_select
        self.interval_width = interval_width
        super().__init__(model_hyperparams, n_cv_folds, random_state, n_jobs)

    def reparameterize(self, feature_descriptor: FeatureDescriptor) -> None:
        """Set the size that a benchmark asks for: a pair (intervals, width), or "auto", which keeps the width."""
        pair = FeatureDescriptor(feature_descriptor).get_configuration_for(self)
        self.n_intervals_to_select, self.interval_width = pair or (None, self.interval_width)

    def _search(self, inputs: FitInputs, scorer: EngineScorer) -> SearchResult:
        count, windows = self._size(inputs)
        count = count or max(1, len(windows.grid) // 2)
        columns = self._run_own_fit(inputs, inputs.X * inputs.allowed, count, windows.width)
        if not inputs.allowed[columns].all():
            raise ValueError(f"{type(self).__name__}._fit chose masked columns. They reach it as zeros: avoid those.")
        return SearchResult(columns, history=[])

    def _size(self, inputs: FitInputs) -> tuple[int | None, Windows]:
        n_columns, count = len(inputs.allowed), self.n_intervals_to_select
        width = resolve_count("interval_width", 0.05 if self.interval_width is None else self.interval_width, n_columns)
        count = None if count is None else resolve_count("n_intervals_to_select", count, n_columns / width)
        windows = Windows(width, inputs.allowed)
        require_room(windows, count or 1)
        # A constant window leaves the error unchanged, so it would beat any window that raises the error.
        # It is a candidate only if there are too few other windows.
        informative = windows.without(Windows(width, inputs.allowed & ~inputs.usable))
        return count, informative if len(informative.grid) >= (count or 1) else windows


@built_in
class IntervalMethod(IntervalSelector):
    """A built-in selector of intervals. It implements `_select`."""

    n_intervals_to_select: float | None = field(default=None, kw_only=False)
    interval_width: float | None = field(default=None, kw_only=False)

    @abstractmethod
    def _select(
        self, scorer: EngineScorer, count: int | None, windows: Windows, rng: np.random.Generator
    ) -> SearchResult:
        """Choose exactly `count` of the windows, or without a count, as many as the method chooses."""

    def _search(self, inputs: FitInputs, scorer: EngineScorer) -> SearchResult:
        return self._select(scorer, *self._size(inputs), self._rng())


def by_window_values(scorer: EngineScorer, count: int | None, windows: Windows, values: Floats) -> SearchResult:
    """The `count` windows whose values sum highest, or without a count, as many as cross-validate best."""
    placings = islice(windows.best_placings(values), (count or 1) - 1, count or _MOST_AUTOMATIC_INTERVALS)
    subsets = [windows.columns(starts).ravel() for starts in placings]
    rmse = scorer.rmse(subsets)
    return SearchResult(subsets[best(-rmse)], {"n_columns": [len(subset) for subset in subsets], "rmse": rmse})
