"""Splitters that follow scikit-learn's interface."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_array, check_consistent_length, check_random_state

from bandpick._arrays import Floats, Indices, Split, holds_classes, number_classes
from bandpick.validation._groups import group_numbers


class InterleavedKFold(BaseCrossValidator):
    """Deal the rows out to the folds in order of the target, so that each fold spans its range.

    Classes are stratified, and groups stay whole and are placed by their mean. Ties are broken by the spectra, so the
    order of the rows does not matter. Of several targets the first decides; without `y`, the row order does.

    Parameters
    ----------
    n_splits : int, default=5
    shuffle : bool, default=False
        Deal each round of neighbours (or each class) in a random order, as repeated cross-validation needs.
    random_state : int, RandomState or None, default=None

    Examples
    --------
    >>> from bandpick import InterleavedKFold
    >>> [test.tolist() for _, test in InterleavedKFold(2).split([[0]] * 4, [3.0, 1.0, 2.0, 4.0])]
    [[0, 1], [2, 3]]
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, n_splits: int = 5, shuffle: bool = False, random_state: Any = None) -> None:
        if not np.issubdtype(type(n_splits), np.integer) or n_splits < 2:
            raise ValueError(f"The number of folds must be a whole number of at least 2, not {n_splits!r}.")
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test rows of each fold."""
        check_consistent_length(X, y)
        X = check_array(X, ensure_all_finite=False)
        group = group_numbers(groups, len(X))
        n_groups = group.max() + 1
        if n_groups < self.n_splits:
            found = f"{n_groups} sample(s)" if groups is None else f"{n_groups} group(s)"
            raise ValueError(f"Cannot make {self.n_splits} folds of {found}. Ask for fewer folds, or add samples.")
        classes = y is not None and holds_classes(y)
        level = _group_means(_levels(y, len(X), classes), group)
        level = np.round((level - level.min()) / (np.ptp(level) or 1), 10)  # means that differ by rounding are ties
        turn = np.arange(n_groups)
        if not self.shuffle:
            order = (
                np.lexsort((*_tie_breakers(X, group), level)) if len(np.unique(level)) < n_groups else level.argsort()
            )
        else:
            rng = check_random_state(self.random_state)
            order = np.lexsort((rng.random(n_groups), level))
            if not classes:
                rounds = (turn + rng.randint(self.n_splits)) // self.n_splits
                order = order[np.lexsort((rng.random(n_groups), rounds))]
        fold = np.empty(n_groups, np.intp)
        fold[order] = turn % self.n_splits
        for held_out in range(self.n_splits):
            yield np.flatnonzero(fold[group] != held_out), np.flatnonzero(fold[group] == held_out)


class KennardStone(BaseCrossValidator):
    """One split whose training rows span the spectra (Kennard and Stone 1969).

    It starts from the two most distant spectra and keeps adding the one farthest from those chosen. A group counts as
    its mean spectrum. The test rows lie inside the training rows, so their error tends to be optimistic.

    Parameters
    ----------
    train_size : float or int, default=0.8
        The share, or the number, of samples (or groups) to train on.
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(self, train_size: float = 0.8) -> None:
        self.train_size = train_size

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits, which is 1."""
        return 1

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Yield the training and test rows."""
        X = check_array(X, dtype=np.float64)
        group = group_numbers(groups, len(X))
        points = pd.DataFrame(X).groupby(group).mean().to_numpy()
        size = self.train_size
        count = size if isinstance(size, Integral) else int(size * len(points) + 1e-9) if isinstance(size, Real) else 0
        if not 2 <= count < len(points):
            raise ValueError(f"train_size={size!r} must put from 2 to {len(points) - 1} of {len(points)} in training.")
        chosen = np.zeros(len(points), dtype=bool)
        # The point farthest from one end of the longest distance is its other end, so one end is start enough.
        farthest, gap = _end_of_longest_distance(points), np.full(len(points), np.inf)
        for _ in range(int(count)):
            chosen[farthest] = True
            gap = np.minimum(gap, cdist(points[[farthest]], points)[0])
            farthest = int(np.where(chosen, -1, gap).argmax())
        yield np.flatnonzero(chosen[group]), np.flatnonzero(~chosen[group])


def _levels(y: Any, n_samples: int, classes: bool) -> Floats:
    if y is None:
        return np.arange(n_samples, dtype=float)
    first = np.asarray(y).reshape(n_samples, -1)[:, 0]
    levels = (number_classes(first)[1] if classes else first).astype(float)
    if not np.isfinite(levels).all():
        raise ValueError(f"y holds NaN or infinity in row {np.isfinite(levels).argmin()}. Drop that row.")
    return levels


def _group_means(values: Floats, group: Indices) -> Floats:
    return np.bincount(group, values) / np.bincount(group)


def _tie_breakers(X: Floats, group: Indices) -> list[Floats]:
    """Two sums of each spectrum. Distinct ones hardly agree in both, as no cosine is a fraction of another."""
    sums = np.einsum("ij,j->i", X, np.cos(np.arange(X.shape[1]))), X.sum(axis=1)
    return [_group_means(values, group) for values in sums]


def _end_of_longest_distance(points: Floats, block: int = 512) -> int:
    centred = points - points.mean(axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    reach = [
        (squares - 2 * centred[start : start + block] @ centred.T).max(axis=1) for start in range(0, len(points), block)
    ]
    return int((np.concatenate(reach) + squares).argmax())
