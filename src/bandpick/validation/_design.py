"""`ValidationDesign`: the one place that says which rows belong together, and makes folds that respect it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Split, holds_classes
from bandpick.validation._groups import group_numbers

N_FOLDS = 5
LEAST_BATCHES = 3  # for the differences between them to give a standard error
_MOST_OUTER_FOLDS = 20
_MOST_INNER_FOLDS = 10  # more batches are left out a few at a time
_PERIODS_FOR_A_GAP = 8
_FEWEST_ROWS = 5  # that an inner fold trains on


@dataclass(frozen=True, eq=False)
class ValidationDesign:
    """It gives the outer folds, the inner folds and the units of every standard error.

    Attributes
    ----------
    n_rows : int
    groups : ndarray, optional
        Rows with one label, such as the scans of one sample, are never on both sides of a split.
    batches : ndarray, optional
        Rows with one label are tested by a model that has seen none of them.
    """

    n_rows: int
    groups: NDArray[Any] | None = None
    batches: NDArray[Any] | None = None

    @cached_property
    def samples(self) -> Indices:
        """The sample that each row belongs to, numbered from 0."""
        return group_numbers(self.groups, self.n_rows)

    @property
    def n_samples(self) -> int:
        """The number of groups, or else of rows."""
        return int(self.samples.max()) + 1

    @cached_property
    def units(self) -> Indices:
        """The independent unit of each row, numbered from 0: its batch if there are enough, or else its sample."""
        return self.samples if self.n_batches < LEAST_BATCHES else group_numbers(self.batches, self.n_rows)

    @cached_property
    def n_batches(self) -> int:
        """0 if there are none."""
        return 0 if self.batches is None else len(np.unique(self.batches))

    @cached_property
    def inner(self) -> "ValidationDesign":
        """The design for tuning on these rows. It drops labels of which one holds nearly all rows."""
        return ValidationDesign(self.n_rows, _if_separable(self.groups), _if_separable(self.batches))

    @property
    def kept_whole(self) -> NDArray[Any] | None:
        """One label per row, for an estimator that knows only groups: the batches, unless groups span them."""
        return self.groups if self.batches is None or self._groups_span_batches else self.batches

    def outer_folds(self, X: Floats, y: Any, n_runs: int, seed: int) -> list[Split]:
        """The splits of a study: passes of five folds, or one batch at a time. More runs only add splits."""
        if self.batches is None:
            folds = _interleaved(N_FOLDS, shuffle=True, random_state=np.random.RandomState(seed))
            return [split for _ in range(math.ceil(n_runs / N_FOLDS)) for split in folds.split(X, y, self.groups)]
        if self.n_batches < 2:
            raise ValueError("All rows are of one batch, so none can be left out. Leave out `batch`.")
        return self._by_batch(X, y, _MOST_OUTER_FOLDS, N_FOLDS)

    def folds_in_time(self) -> list[Split]:
        """The splits of a study whose batches are periods, in the order of their labels.

        A model that has seen both sides of a period could interpolate a drift, so each period is predicted from one
        side only: the later half from the rows before it, and the earlier half, which has too few of those, from the
        rows after it. The neighbouring period stays out too, since a model is used for longer than one period.
        """
        period = np.unique(np.asarray(self.batches), return_inverse=True)[1]
        gap = int(self.n_batches >= _PERIODS_FOR_A_GAP)
        return [
            (
                np.flatnonzero(period < tested - gap if 2 * tested >= self.n_batches - 1 else period > tested + gap),
                np.flatnonzero(period == tested),
            )
            for tested in range(self.n_batches)
        ]

    def inner_folds(self, X: Floats, y: Any, n_folds: int = N_FOLDS) -> list[Split]:
        """Folds for tuning, which test each row once: by batch, or else as many of `n_folds` as the samples allow."""
        if self.inner.batches is not None:
            return self.inner._by_batch(X, y, _MOST_INNER_FOLDS, 3)
        return list(_interleaved(self.inner.fold_count(n_folds)).split(X, y, self.inner.groups))

    def fold_count(self, wanted: int) -> int:
        """As many of the `wanted` folds as the groups allow."""
        return wanted if self.groups is None else min(wanted, self.n_samples)

    def random_split(self, y: Any, train_size: float, seed: int) -> Split:
        """`train_test_split` of the rows, or of the groups if there are any; stratified for classes."""
        from sklearn.model_selection import train_test_split

        unit_of_row = self.samples if self.groups is None else np.unique(self.groups, return_inverse=True)[1]
        units, strata = np.arange(unit_of_row.max() + 1), None
        if holds_classes(y):
            strata = pd.crosstab(unit_of_row, np.asarray(y)).to_numpy().argmax(axis=1)
            splittable = np.bincount(strata)[strata] > 1  # the only sample of its class is always trained on
            units, strata = units[splittable], strata[splittable]
        is_whole = len(units) == self.n_rows
        size = train_size / self.n_rows if isinstance(train_size, int) and not is_whole else train_size
        try:
            train, test = train_test_split(units, train_size=size, random_state=seed, stratify=strata)
        except ValueError as error:
            kind = "rows" if self.groups is None else "groups"
            raise ValueError(f"Its {kind} cannot be split with train_size={train_size}: {error}") from None
        tested = np.isin(unit_of_row, test)
        if self.n_rows - tested.sum() < 2:
            raise ValueError(f"train_size={train_size} leaves one row to train on. Give it at least two.")
        return (train, test) if is_whole and self.groups is None else (np.flatnonzero(~tested), np.flatnonzero(tested))

    def check_whole(self, splits: list[Split]) -> None:
        """Refuse a user's splits if one of them parts a group."""
        for number, (train, test) in enumerate(splits if self.groups is not None else ()):
            if len(parted := test[np.isin(self.samples[test], self.samples[train])]):
                raise ValueError(
                    f"Split {number} of cv has the group '{np.asarray(self.groups)[parted[0]]}' on both sides, which "
                    "makes errors look too small. Use a number of folds, or a splitter that keeps groups whole, such "
                    "as InterleavedKFold or GroupKFold."
                )

    @cached_property
    def _groups_span_batches(self) -> bool:
        """Whether some group has rows in several batches, as when each instrument has measured the same samples."""
        if self.groups is None:
            return False
        batch = np.unique(np.asarray(self.batches), return_inverse=True)[1]
        return len(np.unique(batch * self.n_rows + self.samples)) > self.n_samples

    def _by_batch(self, X: Floats, y: Any, n_folds: int, n_parts: int) -> list[Split]:
        """Where groups span batches, a model would know the tested samples from the other batches.

        Each batch is then tested in parts, each by a model that has seen neither that batch nor that part's groups.
        """
        fold, rows = np.unique(np.asarray(self.batches), return_inverse=True)[1] % n_folds, np.arange(self.n_rows)
        parts = [(rows, rows)]
        if self._groups_span_batches:
            parts = list(_interleaved(self.fold_count(n_parts)).split(X, y, self.groups))
        splits = [
            (train[fold[train] != out], test[fold[test] == out]) for out in np.unique(fold) for train, test in parts
        ]
        return [(train, test) for train, test in splits if len(test)]


def _interleaved(n_folds: int, **options: Any) -> Any:
    from bandpick.validation._splitters import InterleavedKFold  # loads scikit-learn, which predicting does not need

    return InterleavedKFold(n_folds, **options)


def _if_separable(labels: NDArray[Any] | None) -> NDArray[Any] | None:
    """The labels, if leaving out the rows of any one of them leaves enough rows to fit a model on."""
    if labels is None or len(labels) - np.unique(labels, return_counts=True)[1].max() < _FEWEST_ROWS:
        return None
    return labels
