"""Selectors of single columns."""

from abc import abstractmethod
from dataclasses import field
from typing import Any

import numpy as np

from bandpick._arrays import Mask
from bandpick.scoring import EngineScorer
from bandpick.selectors.base._interface import FitInputs, SearchResult
from bandpick.selectors.base._selector import SpectralSelector
from bandpick.selectors.base._sizes import FeatureDescriptor, resolve_count
from bandpick.selectors.base._tags import built_in


class PointSelector(SpectralSelector):
    """The base of selectors of single columns.

    A subclass implements `_fit(X, y, n_features_to_select)`, which sets `support_`. It is given only the columns that
    the mask allows, and half their number if the size is None.
    """

    def __init__(
        self,
        n_features_to_select: float | None = None,
        model_hyperparams: Any = None,
        n_cv_folds: int = 5,
        random_state: Any = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        super().__init__(model_hyperparams, n_cv_folds, random_state, n_jobs)

    def reparameterize(self, feature_descriptor: FeatureDescriptor) -> None:
        """Set the size that a benchmark asks for. A pair (intervals, width) counts as its number of columns."""
        self.n_features_to_select = FeatureDescriptor(feature_descriptor).n_columns

    def _columns_seen(self, inputs: FitInputs) -> Mask:
        return inputs.allowed

    def _search(self, inputs: FitInputs, scorer: EngineScorer) -> SearchResult:
        size = self._size(inputs) or max(1, scorer.n_columns // 2)
        return SearchResult(self._run_own_fit(inputs, scorer.X, size), history=[])

    def _size(self, inputs: FitInputs) -> int | None:
        if self.n_features_to_select is None:
            return None
        size = resolve_count("n_features_to_select", self.n_features_to_select, len(inputs.allowed))
        if size > inputs.allowed.sum():
            raise ValueError(
                f"n_features_to_select asks for {size} columns, but only {inputs.allowed.sum()} feature(s) may be "
                "chosen. Ask for fewer."
            )
        return size


@built_in
class PointMethod(PointSelector):
    """A built-in selector of single columns. It implements `_select`, and never sees a masked or constant column."""

    n_features_to_select: float | None = field(default=None, kw_only=False)

    @abstractmethod
    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        """Choose exactly `size` of the scorer's columns, or without a size, as many as the method chooses."""

    def _columns_seen(self, inputs: FitInputs) -> Mask:
        return inputs.usable

    def _search(self, inputs: FitInputs, scorer: EngineScorer) -> SearchResult:
        size = self._size(inputs)
        result = self._select(scorer, size and min(size, scorer.n_columns), self._rng())
        if size and size > scorer.n_columns:  # only constant columns are left
            constant = scorer.n_columns + np.flatnonzero(inputs.allowed[~inputs.usable])
            result.columns = np.concatenate([result.columns, constant])[:size]
        return result
