"""A few samples that were measured on two instruments, and the differences that they show."""

from dataclasses import dataclass
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick._labels import id_text
from bandpick.data import Columns, Dataset, read_dataset
from bandpick.models.blend import novel_parts

_FEWEST = 3
# A difference holds the noise of two scans, and so overstates what the instrument adds.
_SPREAD = np.sqrt(0.5)
_UNSEEN = 0.2  # the weight of differences that no mix of the standards' own gives


@dataclass(frozen=True, eq=False)
class Standards:
    """The same samples, row by row, on the calibration's instrument and on the other one."""

    first: Floats
    second: Floats

    @classmethod
    def of(cls, tables: list[pd.DataFrame], columns: Columns) -> Self:
        """From what `paired_tables` gives, with the columns of the study."""
        return cls(*(_at(columns, table) for table in tables))

    def without(self, rows: Indices) -> Self:
        """The other standards."""
        return type(self)(np.delete(self.first, rows, axis=0), np.delete(self.second, rows, axis=0))

    def for_fit(self, X: Floats, rng: np.random.Generator) -> Floats:
        """The rows, varied as the differences vary. Half of them also get the mean difference."""
        differences = self.second - self.first
        centred = differences - (mean := differences.mean(axis=0))
        mixes = rng.normal(size=(len(X), len(centred))) @ centred / np.sqrt(len(centred) - 1)
        if len(centred) < X.shape[1]:
            mixes += _UNSEEN * novel_parts(centred, len(X), rng)
        return X + _SPREAD * mixes + rng.permutation(len(X))[:, None] % 2 * mean


def paired_tables(given: Any) -> list[pd.DataFrame]:
    """Two data sets, tables or paths as two tables with the same samples in the same order.

    They are paired by id if both have ids, and scans with one id are averaged. Otherwise they are paired by order.
    """
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise ValueError(
            "`standards` must be two data sets: the same samples on the calibration's instrument, and on another."
        )
    datasets = [_dataset(one, name) for one, name in zip(given, ("first", "second"), strict=True)]
    first, second = tables = [_table(one) for one in datasets]
    if all(one.ids is not None for one in datasets):
        first, second = (
            table.groupby([*map(id_text, np.asarray(one.ids))]).mean()
            for table, one in zip(tables, datasets, strict=True)
        )
        if len(alone := first.index.symmetric_difference(second.index)):
            raise ValueError(
                f"{len(alone)} ids of the `standards`, such as {alone[0]!r}, are in only one of the two data sets. "
                "Each sample needs the same id in both."
            )
    elif len(first) != len(second):
        raise ValueError(
            f"The `standards` have {len(first)} and {len(second)} rows, and no ids to pair them by. Give both the same "
            "samples in the same order, or ids."
        )
    if len(first) < _FEWEST:
        raise ValueError(f"`standards` needs at least {_FEWEST} samples, and better 10, but there are {len(first)}.")
    for table, dataset in zip((first, second), datasets, strict=True):
        table.attrs = {"name": dataset.name}
    return [first, second]


def _dataset(given: Any, name: str) -> Dataset:
    if isinstance(given, str | PathLike):
        return read_dataset(given, None)
    return given if isinstance(given, Dataset) else Dataset(given, None, getattr(given, "attrs", {}).get("name", name))


def _table(dataset: Dataset) -> pd.DataFrame:
    return pd.DataFrame(dataset.X, columns=dataset.columns.labels.tolist() if dataset.columns.are_labelled else None)


def _at(columns: Columns, table: pd.DataFrame) -> Floats:
    name, places = table.attrs["name"], np.arange(columns.count)
    if columns.are_labelled and table.columns.tolist() != list(range(table.shape[1])):
        try:
            places = columns.locate(places, table.columns)
        except ValueError as error:
            raise ValueError(f"The `standards` of {name!r} must have the study's channels. {error}") from None
    elif table.shape[1] != columns.count:
        raise ValueError(
            f"The `standards` of {name!r} have {table.shape[1]} columns, but the study has {columns.count}."
        )
    if np.isnan(values := table.to_numpy(dtype=float)[:, places]).any():
        raise ValueError(f"The `standards` of {name!r} have gaps. Leave out those samples.")
    return values
