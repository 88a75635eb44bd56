"""Fit the device and the preprocessing without losing track of which column is which band.

A transformer either keeps columns (all or some, in any order) or makes new ones. Selections index the output of the
last step that makes new ones, or the raw spectra if none does.
"""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick.data import Dataset
from bandpick.models import Correction, FilterBank
from bandpick.models.variation import Readings, Standards, Units
from bandpick.recipes._estimators import seeded_copy
from bandpick.recipes._stages import during, global_seed


@dataclass
class Prepared:
    """Fitted transformers, and the training rows after them. With `units`, the first step is their nominal bank."""

    steps: list[Any]
    rows: Dataset  # `X` is the output of the last step
    offered: Dataset  # the columns that selections index
    origins: Indices  # for each column of `rows`, its number among those of `offered`
    maker: Any  # the step that made the offered columns; None if they are the raw ones
    seed: int
    units: Units | None = None
    standards: Standards | None = None
    _latest: tuple[Floats, Units | None, Readings] | None = field(default=None, init=False)

    def for_fit(self, X: Floats, draw: int) -> Floats:
        """Apply the steps to rows that a model learns from, each as another unit or instrument measures it."""
        rng = np.random.default_rng([self.seed, draw])
        X = X if self.standards is None else self.standards.for_fit(X, rng)
        with global_seed(self.seed + draw):
            return through(self.steps, X) if self.units is None else through(self.steps[1:], self.units.for_fit(X, rng))

    def mean_errors(self, X: Floats, count: int) -> Floats:
        """By how much so many units are off for the mean of the rows, after all steps."""
        assert self.units is not None
        mean, rng = X.mean(axis=0, keepdims=True), np.random.default_rng([self.seed, 3])
        return through(self.steps[1:], self.units.of_one(mean, count, rng)) - through(self.steps, mean)

    def for_test(self, X: Floats, units: Units | None, training: Floats) -> Readings:
        """Apply the steps to other rows. The latest result is kept, since all recipes of a split ask for the same."""
        if (latest := self._latest) is None or latest[0] is not X or latest[1] is not units:
            # Test rows must not repeat the training rows' draws.
            read = Readings(X) if units is None else units.for_test(X, training, np.random.default_rng([self.seed, 1]))
            with global_seed(self.seed + 1):
                values = through(self.steps if units is None else self.steps[1:], read.values)
            latest = self._latest = X, units, read._replace(values=values)
        return latest[2]


@during("Preprocessing")
def prepare(
    steps: Sequence[Any], dataset: Dataset, seed: int, units: Units | None = None, standards: Standards | None = None
) -> Prepared:
    """Fit copies of the steps, one after the other."""
    with global_seed(seed):
        prepared = replace(_fitted(steps, dataset, seed), units=units, standards=standards)
    if units or standards:
        prepared.rows.X = prepared.for_fit(dataset.X, 0)
    return prepared


def _fitted(steps: Sequence[Any], dataset: Dataset, seed: int) -> Prepared:
    fitted, X, offered, origins, maker = [], dataset.X, dataset, np.arange(dataset.X.shape[1]), None
    for given in steps:
        step, before = seeded_copy(given, seed), X
        if isinstance(step, FilterBank) and step.axis is None:  # it would take column numbers for wavelengths
            step.set_params(axis=offered.columns.take(origins).axis)
        step.fit(X.copy(), np.array(dataset.y))
        fitted.append(step)
        X = through([step], X)
        if isinstance(step, Correction):
            continue
        names = _output_names(step, before, X)
        if (kept := _kept(names, before, X)) is not None:
            origins = origins[kept]
        elif names is not None or not _acts_in_place(step, before, X):
            offered = Dataset(pd.DataFrame(X, columns=names), None, dataset.name)  # numeric names become the axis
            origins, maker = np.arange(X.shape[1]), step
    rows, columns = copy.copy(dataset), offered.columns.take(origins)
    rows.X, rows.axis, rows.feature_names = X, columns.axis, columns.names
    return Prepared(fitted, rows, offered, origins, maker, seed)


def through(steps: Sequence[Any], X: Floats) -> Floats:
    """Apply fitted transformers."""
    for step in steps:
        n_rows, name = len(X), type(step).__name__
        X = np.asarray(step.transform(X.copy()), dtype=float)  # a transformer may write into its input
        if X.ndim != 2 or len(X) != n_rows or not X.size:
            raise ValueError(f"{name} turned {n_rows} rows into an array of shape {X.shape}.")
        if not np.isfinite(X).all():
            raise ValueError(f"{name} gave NaN or infinity.")
    return X


def _output_names(fitted: Any, before: Floats, after: Floats) -> list[str] | None:
    """What a transformer calls its columns, given x0, x1, ...; None if it does not say, or plainly says wrong."""
    try:
        names = fitted.get_feature_names_out([f"x{column}" for column in range(before.shape[1])])
    except (AttributeError, ValueError):
        return None
    return [str(name) for name in names] if len(names) == after.shape[1] else None


def _kept(names: list[str] | None, before: Floats, after: Floats) -> Indices | None:
    """The input column of each output column, by name or else by being an exact copy; None if any has none."""
    sources: Any = (column.tobytes() for column in before.T)
    outputs: Any = (column.tobytes() for column in after.T)
    if names is not None:
        sources = (f"x{column}" for column in range(before.shape[1]))
        outputs = (name.rpartition("__")[2] for name in names)  # a ColumnTransformer adds a prefix
    places = defaultdict(list)
    for column, source in enumerate(sources):
        places[source].append(column)
    try:
        return np.array([places[output].pop(0) for output in outputs])
    except IndexError:
        return None


def _acts_in_place(fitted: Any, before: Floats, after: Floats) -> bool:
    """Whether a small change of a column moves the output around that same column, as smoothing and scaling do."""
    width = before.shape[1]
    if after.shape[1] != width:
        return False
    rows = before[:5]
    unmoved = np.asarray(fitted.transform(rows.copy()))
    for column in (width // 4, width // 2, 3 * width // 4):
        changed = rows.copy()
        changed[:, column] += 1e-3 * (np.ptp(before[:, column]) or 1)
        response = np.square(np.asarray(fitted.transform(changed)) - unmoved).sum(axis=0)
        if 0.6 * response.sum() < max(response[:column].sum(), response[column + 1 :].sum()):
            return False
    return True
