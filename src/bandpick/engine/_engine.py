"""The engine's entry point. It prepares the data once, and sends each subset to the cheapest accurate form."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices, Mask, Split, rounding_variance
from bandpick.engine import _data_form, _gram_form, _kernel_form
from bandpick.engine._columns import Data, Folds, aligned_zeros, measure_folds
from bandpick.engine._cross_products import CrossProducts, draws_per_pass
from bandpick.engine._data_form import Fits
from bandpick.engine._gram_form import LANES, Partition
from bandpick.engine._kernel_form import Base, Kernels
from bandpick.engine._products import TILE
from bandpick.engine._rotation import Rotation
from bandpick.engine._threads import spread

_MOST_GRAM_VALUES = 1_000_000  # in all folds' matrices of one subset
_MOST_KERNEL_VALUES = 25_000_000  # in all folds' kernels, or rotations
_FEWEST_TO_ROTATE = 200  # samples; with fewer, or with under half as many columns, rotating costs more than it saves
_FEWEST_TO_BE_TALL = 1000  # samples, which must also be twice the columns
_MOST_TALL_COLUMNS = 2000
_MOST_FOLD_VALUES = 4_000_000  # in all folds' cross-products of all columns, unless the data hold more
_ROWS_AT_A_TIME = 256  # to transpose, so that they stay in the cache
_NO_PRODUCTS = np.empty((0, 0, 0))


class Neighbourhood(NamedTuple):
    """Says that each subset of a table is `base` plus, or minus, the same row of the table `changes`."""

    base: Indices
    changes: Indices
    remove: bool


class Engine:
    """PLS of `Y` on column subsets of `X`. Both must be finite and two-dimensional.

    Subsets come as a table with one subset per row, padded at the end with -1. Its column numbers are not checked.
    """

    def __init__(
        self, X: Floats, Y: Floats, *, scale: bool, error_weights: Floats, splits: Sequence[Split], n_threads: int = 1
    ) -> None:
        self.n_samples, n_columns = X.shape
        self._splits, self._n_threads = splits, n_threads
        columns = aligned_zeros(n_columns + Y.shape[1], self.n_samples)
        values = columns[:, : self.n_samples]
        for start in range(0, self.n_samples, _ROWS_AT_A_TIME):
            values[:n_columns, start : start + _ROWS_AT_A_TIME] = X[start : start + _ROWS_AT_A_TIME].T
        values[n_columns:] = Y.T
        mean = values.mean(axis=1)
        values -= mean[:, None]
        values -= values.mean(axis=1)[:, None]  # the rounding error of a large offset
        mean_square = mean**2 + np.einsum("ij,ij->i", columns, columns) / self.n_samples
        rounding = np.concatenate(
            [rounding_variance(mean_square[:n_columns]), rounding_variance(mean_square[n_columns:], related=False)]
        )
        self._data = Data(columns, rounding, np.arange(n_columns, len(columns)), error_weights, bool(scale))
        self._rotations: list[Rotation] = []
        self._tall = self.n_samples >= max(_FEWEST_TO_BE_TALL, 2 * len(columns)) and len(columns) <= _MOST_TALL_COLUMNS

    def press(
        self, table: Indices, n_components: int, near: Neighbourhood | None = None, *, searching: bool = True
    ) -> Floats:
        """Held-out sums of squared errors, (subsets, folds, 1 to `n_components` components).

        Past a subset's rank the last value repeats. Without `searching`, no further calls are expected to repay the
        cross-products of all columns, or the compiling of the Gram form.
        """
        press = np.empty((len(table), len(self._splits), n_components))
        column_work = 2.0 * self.n_samples * len(self._splits) * n_components
        pending = np.arange(len(table))
        if self._tall and (searching or self._repays_products(table, n_components)) and self._keeps_folds:
            pending = self._try_gram_form(table, press, pending, look_up=True)
        if len(pending) < len(table):
            near = None  # the forms for neighbours take all subsets or none
        if near is not None and self._suits_rotation(near, n_components):
            pending = self._try_rotation(near, press)
        elif near is not None and self._suits_kernel_form(near, n_components):
            problem = self._data, self._folds, self._kernels.of(near.base)
            pending = np.flatnonzero(self._try_kernel_form(problem, near.changes, near.remove, press))
        elif searching and len(pending) >= LANES and self._partition is not None:
            pending = self._try_gram_form(table, press, pending, look_up=False)
        kernel = partial(_data_form.cross_validate, self._data, self._folds, table, press)
        spread(kernel, pending, len(pending) * table.shape[1] * column_work, self._n_threads)
        return press

    def fit(self, table: Indices, n_components: Indices, rows: Mask | None = None, directions: bool = False) -> Fits:
        """Fit each subset, to all rows or to each set of `rows`: 0 or 1 in an array (subsets or 1, sets, samples)."""
        shape = len(table), 1 if rows is None else rows.shape[1]
        width, most, n_tiles = table.shape[1], max(n_components.tolist()), -(-shape[1] // TILE)
        fits = Fits(
            np.zeros((*shape, len(self._data.targets), width)),
            np.zeros((*shape, width)),
            np.full((*shape, most), -1.0),
            np.zeros((*shape, most if directions else 0, width)),
        )
        pending = np.arange(len(table) * n_tiles)
        if self._tall and rows is not None and not directions and self._suits_draws(table, most, rows):
            subsets, sets = np.nonzero(self._products.fit(table, n_components, rows, fits))
            pending = np.unique(subsets * n_tiles + sets // TILE)
        if len(pending):
            kernel = partial(_data_form.fit, self._data, table, self._padded(rows), n_components, fits)
            spread(kernel, pending, 2.0 * fits.inverse_scale.size * self.n_samples * most, self._n_threads)
        return fits

    def follows_search(self, near: Neighbourhood, n_components: int) -> bool:
        """Whether `press` may update the kernels of an earlier step, and so carry over their rounding errors."""
        return self._suits_kernel_form(near, n_components)

    def forget_search(self) -> None:
        """Drop those kernels, so that the next search does not depend on the last."""
        vars(self).pop("_kernels", None)
        self._rotations = []

    def _padded(self, rows: Mask | None) -> Floats:
        if rows is None:
            return self._all_rows
        weights = np.zeros((*rows.shape[:2], self._data.columns.shape[1]))
        weights[:, :, : self.n_samples] = rows
        return weights

    # The costs below are roughly cycles. A poor estimate costs time and never accuracy.

    def _data_cost(self, lengths: Indices, n_components: int) -> Floats:
        """Of cross-validating subsets of these lengths in the data form."""
        models = len(self._splits) * np.minimum(n_components, lengths)
        return models * self.n_samples * (0.3 * lengths + 3 + len(self._data.targets))

    def _repays_products(self, table: Indices, n_components: int) -> bool:
        """Whether these subsets alone cost more in the data form than the cross-products of all columns do."""
        data_cost = self._data_cost(np.count_nonzero(table >= 0, axis=1), n_components).sum()
        return bool(0.07 * self.n_samples * len(self._data.columns) ** 2 < data_cost)

    def _suits_draws(self, table: Indices, n_components: int, rows: Mask) -> bool:
        """Whether fits to these rows are cheaper from cross-products."""
        n_targets, width = len(self._data.targets), np.count_nonzero(table >= 0) / len(table)
        if len(table) == 1 and rows.shape[1] >= LANES:
            share = 1 / draws_per_pass(self.n_samples)
        elif len(table) == len(rows) > 1 and rows.shape[1] == 1:
            share = 1 - np.count_nonzero(rows[0]) / self.n_samples
        else:
            return False
        data_cost = min(n_components, width) * (0.6 * width + 2 * n_targets + 10) + 0.3 * n_targets * width
        return bool(share * (width + n_targets) * (0.1 * (width + n_targets) + 4) < data_cost)

    def _try_gram_form(self, table: Indices, press: Floats, pending: Indices, *, look_up: bool) -> Indices:
        """Fill `press` for the `pending` subsets that are cheaper from cross-products, and return the rest."""
        (_, n_folds, n_components), n_targets = press.shape, len(self._data.targets)
        lengths = np.count_nonzero(table >= 0, axis=1)[pending]
        models, squares = n_folds * np.minimum(n_components, lengths), (lengths + n_targets - 1) ** 2
        gram_cost = squares * (0.6 * models + (2 * n_folds if look_up else 0.1 * self.n_samples))
        cheaper = (gram_cost < self._data_cost(lengths, n_components)) & (n_folds * squares <= _MOST_GRAM_VALUES)
        if not cheaper.any():
            return pending
        chosen, doubtful = pending[cheaper][np.argsort(lengths[cheaper], kind="stable")], np.zeros(len(table), bool)
        groups = np.append(chosen, chosen[-1].repeat(-len(chosen) % LANES)).reshape(-1, LANES)
        products = self._products.held_out if look_up else _NO_PRODUCTS
        problem = self._data, self._folds, self._partition, products, self._data.several
        kernel = partial(_gram_form.cross_validate, *problem, table, press, doubtful)
        spread(kernel, groups, 8 * gram_cost[cheaper].sum(), self._n_threads)
        return pending[~cheaper | doubtful[pending]]

    def _suits_kernel_form(self, near: Neighbourhood, n_components: int) -> bool:
        n_columns = len(near.base) - near.remove * near.changes.shape[1]
        cheaper = self.n_samples + 4 * near.changes.shape[1] < 2 * n_columns and len(near.changes) >= TILE
        small = len(self._splits) * self.n_samples**2 <= _MOST_KERNEL_VALUES
        return cheaper and small and n_components < n_columns and len(self._data.targets) == 1

    def _try_kernel_form(
        self, problem: tuple[Data, Folds, Base], changes: Indices, remove: bool, press: Floats
    ) -> Mask:
        """Fill `press` from the base's kernels, and say which subsets are still to be done."""
        pending, work = np.zeros(len(press), dtype=bool), press.size * problem[2].matrices[0].size
        kernel = partial(_kernel_form.cross_validate, *problem, changes, -1.0 if remove else 1.0, press, pending)
        spread(kernel, np.arange(-(-len(press) // TILE)), work, self._n_threads)
        return pending

    def _suits_rotation(self, near: Neighbourhood, n_components: int) -> bool:
        n_candidates, width = near.changes.shape
        rank = min(self.n_samples, len(near.base))
        cheaper = self.n_samples >= _FEWEST_TO_ROTATE and rank >= _FEWEST_TO_ROTATE / 2 and n_candidates > 0.7 * rank
        small = len(self._splits) * self.n_samples * rank <= _MOST_KERNEL_VALUES
        return width == 1 and cheaper and small and n_components < rank - 1 and len(self._data.targets) == 1

    def _try_rotation(self, near: Neighbourhood, press: Floats) -> Indices:
        """Fill `press` a fold at a time, and return the subsets still to be done."""
        if not (self._rotations and np.array_equal(self._rotations[0].columns, near.base)):
            folds = zip(self._splits, self._folds.mean, self._folds.weight, strict=True)
            self._rotations = [Rotation(self._data, *fold, near.base) for fold in folds]
        pending, one_fold = np.zeros(len(press), dtype=bool), np.empty_like(press[:, :1])
        for f, rotation in enumerate(self._rotations):
            problem = rotation.problem(near.changes[:, 0], near.remove)
            pending |= self._try_kernel_form(problem, np.arange(len(press))[:, None], near.remove, one_fold)
            press[:, f] = one_fold[:, 0]
        return np.flatnonzero(pending)

    @cached_property
    def _kernels(self) -> Kernels:
        return Kernels(self._data, self._folds, self.n_samples)

    @cached_property
    def _keeps_folds(self) -> bool:
        """Whether tall data keep the cross-products of each fold."""
        n_values = len(self._splits) * len(self._data.columns) ** 2
        return n_values <= max(_MOST_FOLD_VALUES, self._data.columns.size) and self._partition is not None

    @cached_property
    def _products(self) -> CrossProducts:
        partition = self._partition if self._keeps_folds else None
        return CrossProducts(self._data, self.n_samples, partition, self._n_threads)

    @cached_property
    def _all_rows(self) -> Floats:
        rows = aligned_zeros(1, self.n_samples)
        rows[0, : self.n_samples] = 1
        return rows[None]

    @cached_property
    def _folds(self) -> Folds:
        n_folds, n_variables = len(self._splits), len(self._data.columns)
        train, test = aligned_zeros(n_folds, self.n_samples), aligned_zeros(n_folds, self.n_samples)
        for fold, (train_rows, test_rows) in enumerate(self._splits):
            train[fold] = np.bincount(train_rows, minlength=train.shape[1])
            test[fold] = np.bincount(test_rows, minlength=train.shape[1])
        folds = Folds(train, test, np.empty((n_folds, n_variables)), np.empty((n_folds, n_variables)))
        measure_folds(self._data, np.arange(n_variables), folds)
        return folds

    @cached_property
    def _partition(self) -> Partition | None:
        """The folds as the Gram form needs them, or None where that form does not apply."""
        train, test = (rows[:, : self.n_samples] for rows in self._folds[:2])
        if (test.sum(axis=0) != 1).any() or (train + test != 1).any():
            return None
        held_out = [np.sort(rows) for _, rows in self._splits]
        return Partition(np.concatenate(held_out), np.cumsum([0, *map(len, held_out)]))
