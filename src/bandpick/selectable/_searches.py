"""The selectors that only a time series has."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin

from bandpick._arrays import Floats, Indices, Mask
from bandpick.selectors import NestedSizes, built_in


class FirstDates(SelectorMixin, BaseEstimator):
    """Keep the columns of the first `k` dates, and those whose entry in `times` is NaN."""

    def __init__(self, times: list[float], k: int = 1) -> None:
        self.times = times
        self.k = k

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = np.shape(X)[1]
        return self

    def _get_support_mask(self) -> Mask:
        times = np.array(self.times)
        return np.isnan(times) | np.isin(times, np.unique(times)[: self.k])


@built_in
class BandsOnDates(NestedSizes, SelectorMixin, BaseEstimator):
    """Keep some bands on some dates, in at most `k` columns.

    `search`, a stepwise selection, first ranks the bands on all dates. It then adds dates for the best band, for the
    best two, and so on. Of all those subsets that are small enough, the one with the best score is kept.
    """

    def __init__(self, search: Any, bands: list[str], dates: list[str], k: int = 1, cv: Any = 5) -> None:
        self.search = search
        self.bands = bands
        self.dates = dates
        self.k = k
        self.cv = cv

    def fit(self, X: Floats, y: Any, groups: Any = None) -> Self:
        def steps(columns: Indices, labels: list[str], most: int) -> list[tuple[Indices, float]]:
            own = [labels[column] for column in columns]
            search = clone(self.search).set_params(fgroups=own, k_groups=min(most, len(set(own))), cv=self.cv)
            subsets = search.fit(X[:, columns], y, groups=groups).subsets_.values()
            return [(columns[list(subset["feature_idx"])], subset["avg_score"]) for subset in subsets]

        self.n_features_in_ = X.shape[1]
        ranked = steps(np.arange(X.shape[1]), self.bands, self.k)
        self.subsets_ = [one for columns, _ in ranked for one in steps(columns, self.dates, self._most_dates(columns))]
        return self

    def _most_dates(self, columns: Indices) -> int:
        n_dates = len({self.dates[column] for column in columns})
        return max(self.k * n_dates // len(columns), 1)

    def _at_size(self, size: int) -> Self:
        return copy.copy(self).set_params(k=size)

    def _get_support_mask(self) -> Mask:
        fitting = [subset for subset in self.subsets_ if len(subset[0]) <= self.k]
        columns, _ = max(fitting, key=lambda subset: (subset[1], -len(subset[0])))
        return np.isin(np.arange(self.n_features_in_), columns)
