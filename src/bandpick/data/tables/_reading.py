"""A reading that remembers the table and the cell that each value came from."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import NO_LABEL
from bandpick.data._dataset import Dataset
from bandpick.data._messages import Decision, listed
from bandpick.data._reading import Reading
from bandpick.data.formats import Table
from bandpick.data.tables._named_columns import NamedColumns


@dataclass
class TableReading(Reading):
    columns: NamedColumns
    feature_places: list[int]
    roles: dict[str, str]  # of the columns that were asked for, by label

    def dataset(self) -> Dataset:
        if self.feature_names is None:
            check_complete(self.columns.main, self.feature_places, self.X)
        elif (missing := np.isnan(self.X)).any():
            warnings.warn(
                f"{self.source} has no value in {missing.sum():,} of its {missing.size:,} cells of features. These "
                f"gaps are in {missing.any(axis=1).sum():,} of the {len(missing):,} samples, and in "
                f"{listed(np.array(self.labels)[missing.any(axis=0)], 5)}. They were read as NaN.",
                stacklevel=3,
            )
        return super().dataset()

    def decisions(self) -> list[Decision]:
        main, id_place = self.columns.main, self.columns.id_place
        if id_place is not None:
            ids = f"The ids are in the column {main.names[id_place]!r}."
        else:
            ids = "The ids go by the name 'id'." if self.columns.ids else "No column holds ids."
        return [*(Decision(None, note) for note in main.notes), *main.decisions, Decision("id_column", ids)]

    def place_of(self, row: int, feature: int) -> str:
        main = self.columns.main
        if row < len(main.cells):
            return main.where(row, self.feature_places[feature])
        return f"the test file, sample {row - len(main.cells) + 1} ({self.labels[feature]!r})"

    def other_columns(self) -> Iterator[dict[str, Any]]:
        columns, features = self.columns, set(self.feature_places)
        for table in (columns.main, *columns.preferred, *columns.others):
            is_main = table is columns.main
            names, id_place = table.names, columns.id_column_of(table)
            for place in columns.named(table, unlabelled=True):
                if (place not in features) if is_main else (place != id_place):
                    role = self.roles.get(names[place], "id" if is_main and place == columns.id_place else None)
                    origin = None if is_main else table.source
                    yield {"name": names[place], "role": role, "table": origin} | _contents(table, place)


def check_complete(table: Table, places: list[int], values: Floats) -> None:
    if (missing := np.isnan(values)).any():
        row, column = np.unravel_index(missing.argmax(), missing.shape)
        if missing[row].all() and len(places) > 3 and not np.isfinite(table.cells.values[row]).any():
            raise ValueError(
                f"{table.source}, {table.line(int(row))} has no value in any column. If it is the title of another "
                "table, save each table as its own file or sheet. Otherwise fill it in or remove it."
            )
        if np.isfinite(mark := table.cells.values[row, places[column]] if row < len(table.cells) else np.nan):
            raise ValueError(
                f"{table.where(int(row), places[column])} holds {mark:.10g}, a mark for missing data. Fill it in, "
                "remove the sample, or leave the feature out with `ignore` or `axis_range`."
            )
        more = f", the first of {missing.sum()} such cells" if missing.sum() > 1 else ""
        raise ValueError(
            f"{table.where(int(row), places[column])} has no value{more}. Fill it in, remove the sample, "
            "or leave the feature out with `ignore` or `axis_range`."
        )


def _contents(table: Table, place: int) -> dict[str, Any]:
    values, is_text = (array.ravel() for array in table.parsed([place]))
    known = pd.Series(values).dropna()
    if len(known) and not is_text.any():
        facts = {"min": float(known.min()), "max": float(known.max())}
    else:
        known = pd.Series([text for text in table.texts(place) if text not in NO_LABEL], dtype=object)
        facts = {"examples": known.unique()[:5].tolist()}
    return {"n_distinct": known.nunique(), "n_missing": len(values) - len(known)} | facts
