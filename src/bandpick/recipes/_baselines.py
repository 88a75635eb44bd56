"""The trivial selectors and the trivial model that every method is compared with."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags

from bandpick._arrays import Indices, Mask, middles
from bandpick.criteria import CRITERIA

FULL_SPECTRUM = "full spectrum"
EVENLY_SPACED = "evenly spaced"
RANDOM_BANDS = "random bands"
NO_MODEL = "no model"
BASELINES = (FULL_SPECTRUM, EVENLY_SPACED, RANDOM_BANDS, NO_MODEL)
WHOLE_SENSOR = "whole sensor"  # a further baseline, in the study of a real sensor


class _ByPosition(SelectorMixin, BaseEstimator):
    """A selector that does not look at the values."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = np.shape(X)[1]
        self.support_ = np.isin(np.arange(self.n_features_in_), self._columns())
        return self

    def _columns(self) -> Indices:
        raise NotImplementedError

    def _get_support_mask(self) -> Mask:
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class GivenColumns(_ByPosition):
    """Keep the columns with these numbers."""

    def __init__(self, columns: Any) -> None:
        self.columns = columns

    def _columns(self) -> Indices:
        return self.columns


class EvenlySpaced(_ByPosition):
    """Keep `k` times `each` columns, spread evenly. With `groups`, lists of columns, keep as many of those."""

    def __init__(self, k: int = 1, groups: Any = None, each: int = 1, random_state: int | None = None) -> None:
        self.k = k
        self.groups = groups
        self.each = each
        self.random_state = random_state

    def _columns(self) -> Indices:
        available = self.n_features_in_ if self.groups is None else len(self.groups)
        picked = self._pick(min(self.k * self.each, available), available)
        return picked if self.groups is None else np.concatenate([self.groups[group] for group in picked])

    def _pick(self, count: int, available: int) -> Indices:
        return middles(count, available)


class RandomColumns(EvenlySpaced):
    """Like `EvenlySpaced`, but at random."""

    def _pick(self, count: int, available: int) -> Indices:
        return np.random.default_rng([self.random_state or 0, count]).choice(available, count, replace=False)


class Guess(BaseEstimator):
    """Predict from the targets alone, as well as that can be done for a metric."""

    def __init__(self, metric: str) -> None:
        self.metric = metric

    def fit(self, X: Any, y: Any) -> Self:
        self.y_ = np.asarray(y)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return CRITERIA[self.metric].guess(self.y_, len(X))
