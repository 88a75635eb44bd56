"""Choose indices of two bands, one after another."""

import copy
from typing import Any, Self

import numpy as np

from bandpick._arrays import Floats, Indices, holds_classes, varies
from bandpick.models import check_count, check_spectra, check_targets
from bandpick.models.derived import BandIndices, check_kind, index_of
from bandpick.selectors.base import KeepsColumns, NestedSizes, built_in, first_best
from bandpick.selectors.indices._pairs import extended, pair_scores


@built_in
class IndexSearch(NestedSizes, KeepsColumns):
    """Search all pairs of bands for the indices that explain the target best.

    The first index has the highest R squared. Each further one adds most to a linear regression on those before it.
    With several targets the score is their mean R squared. With classes it is the share of the index's variance that
    lies between the classes. `transform` keeps the bands that the indices use, and `features_` computes the indices.

    Parameters
    ----------
    n_features_to_select : int, default=1
        The number of indices. They may share bands.
    kind : {"ndi", "ratio"}, default="ndi"
        Normalised differences (a - b) / (a + b), or ratios a / b.
    max_rows : int or None, default=2000
        If there are more rows, the search uses only this many, spread evenly over the sorted target.

    Attributes
    ----------
    pairs_ : ndarray of shape (n_features_to_select, 2)
        The columns `a` and `b` of each index, in the order of choice.
    gains_ : ndarray of shape (n_features_to_select,)
        The score that each index added.
    features_ : BandIndices
        Fitted to `transform(X)`.
    scores_ : ndarray of shape (n_features, n_features)
        The score of each single index, at [a, b]. The diagonal is NaN, and pairs with a constant band have 0.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(0.1, 0.6, (40, 12))
    >>> IndexSearch().fit(X, (X[:, 9] - X[:, 4]) / (X[:, 9] + X[:, 4])).pairs_
    array([[9, 4]])
    """

    def __init__(self, n_features_to_select: int = 1, kind: str = "ndi", max_rows: int | None = 2000) -> None:
        self.n_features_to_select = n_features_to_select
        self.kind = kind
        self.max_rows = max_rows

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search the pairs. `groups` plays no part, as the search splits no rows."""
        self.__dict__.pop("features_", None)  # a fit that fails must not keep the previous fit's result
        size, kind = check_count("n_features_to_select", self.n_features_to_select), check_kind(self.kind)
        values, classes = check_spectra(X, self), holds_classes(y)
        targets: Any = check_targets(y, len(values), classes=classes)
        targets = (np.unique(targets, return_inverse=True)[1] if classes else targets).reshape(len(values), -1)
        if self.max_rows is not None and len(values) > check_count("max_rows", self.max_rows, 10):
            rows = _spread_rows(values, targets, self.max_rows)
            values, targets = values[rows], targets[rows]

        usable = np.flatnonzero(varies(values))
        n_pairs = len(usable) * (len(usable) - 1) // (2 if kind == "ndi" else 1)
        if size > n_pairs:
            raise ValueError(
                f"{size} indices were asked for, but the {len(usable)} feature(s) that vary make only {n_pairs}. "
                "Ask for fewer, or give more bands."
            )
        bands = np.ascontiguousarray(values[:, usable].T)
        pairs, self.gains_, first = _forward(bands, _class_scores(targets) if classes else _scaled(targets), kind, size)
        self.scores_ = np.zeros((values.shape[1], values.shape[1]))
        self.scores_[np.ix_(usable, usable)] = np.fmax(first, first.T) if kind == "ndi" else first
        np.fill_diagonal(self.scores_, np.nan)
        return self._keep(usable[pairs])

    def _at_size(self, size: int) -> Self:
        smaller = copy.copy(self)
        smaller.n_features_to_select, smaller.gains_ = size, self.gains_[:size]
        return smaller._keep(self.pairs_[:size])

    def _keep(self, pairs: Indices) -> Self:
        used = np.unique(pairs)
        self.pairs_, self.support_ = pairs, np.isin(np.arange(self.n_features_in_), used)
        self.features_ = BandIndices(np.searchsorted(used, pairs).tolist(), self.kind).fit(np.ones((2, len(used))))
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "features_" in vars(self)


def _forward(bands: Floats, targets: Floats, kind: str, size: int) -> tuple[Indices, Floats, Floats]:
    """The pairs in the order of choice, the score that each added, and the scores of all pairs at the first step."""
    basis = np.empty((len(targets), 0))
    pairs, gains = np.empty((size, 2), dtype=np.intp), np.empty(size)
    first = pair_scores(bands, targets, basis, kind)
    for step in range(size):
        scores = np.nan_to_num(pair_scores(bands, targets, basis, kind) if step else first, nan=-1.0)
        scores[tuple(pairs[:step].T)] = -1.0
        a, b = pairs[step] = divmod(int(first_best(scores.ravel())), len(bands))
        gains[step] = scores[a, b]
        if gains[step] > 0:
            basis = extended(basis, index_of(bands[a], bands[b], kind))
    return pairs, gains, first


def _spread_rows(values: Floats, targets: Floats, count: int) -> Indices:
    """Rows at equal steps through the order of the targets, so that the order of the table plays no part."""
    order = np.lexsort([values.sum(axis=1), *targets.T[::-1]])
    return order[np.linspace(0, len(order) - 1, count).round().astype(np.intp)]


def _scaled(targets: Floats) -> Floats:
    """Centred targets with equal sums of squares, which add up to 1."""
    centred = targets - targets.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0) * np.sqrt(targets.shape[1])
    return centred / np.where(lengths > 0, lengths, 1)


def _class_scores(codes: Indices) -> Floats:
    """Centred class indicators, scaled so that squared products with them add up to a between-class sum."""
    members = (codes == np.unique(codes)).astype(float)
    return (members - members.mean(axis=0)) / np.sqrt(members.sum(axis=0))
