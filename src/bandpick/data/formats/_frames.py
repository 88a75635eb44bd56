"""Data frames of R and Parquet, in which one column may hold a whole spectrum per row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._cell_text import NumberFormat, as_texts
from bandpick.data._columns import positions_of
from bandpick.data._labels import axis_families, counts, unit_in
from bandpick.data._messages import listed
from bandpick.data.formats._cells import Cells, pieces_of
from bandpick.data.formats._table import Table, check_size


@dataclass
class MatrixColumn:
    """A column with several values per row, and their labels if they have any."""

    values: Any
    labels: Any


def table_of_columns(source: str, name: str, columns: dict[Any, Any], row_names: Any) -> Table:
    """Arrange the columns as a CSV export would have them. A column that is None holds neither numbers nor text."""
    have_axes = [_is_axis(column.labels) for column in columns.values() if isinstance(column, MatrixColumn)]
    parts = [] if row_names is None else [pd.DataFrame({"": np.asarray(row_names, dtype=object)})]
    for label, column in columns.items():
        if isinstance(column, MatrixColumn):
            parts.append(pd.DataFrame(column.values).set_axis(_labels(str(label), column, have_axes), axis=1))
        elif column is not None:
            parts.append(pd.DataFrame({str(label): column}))
    if len({len(part) for part in parts}) != 1:
        raise ValueError(f"{source} is no table: it has no columns of numbers or text, or they differ in length.")
    check_size(sum(part.size for part in parts), source)
    unread = [label for label, column in columns.items() if column is None]
    notes = [f"The columns {listed(unread)} hold neither numbers nor text, and were left out."] if unread else []
    frame = pd.concat(parts, axis=1)
    rows, places = np.arange(len(frame)) + 2, np.arange(frame.shape[1]) + 1
    cells = Cells.assembled(rows, places, pieces_of(frame, slice(None), NumberFormat()))
    return Table(source, as_texts(frame.columns).tolist(), cells, name, notes=notes, known="header")


def _is_axis(labels: Any) -> bool:
    families = [] if labels is None else axis_families(as_texts(labels).tolist(), NumberFormat())
    return bool(families) and not counts(list(families[0].values()))


def _labels(name: str, column: MatrixColumn, have_axes: list[bool]) -> list[str]:
    """Where there are several sets of spectra, each label starts with the name of its set, as in NIR.900."""
    count, labels = column.values.shape[1], [] if column.labels is None else as_texts(column.labels).tolist()
    if not _is_axis(column.labels):
        is_numbered = not labels or (any(have_axes) and all(map(str.isdecimal, labels)))
        return ([name] if count == 1 else [f"{name}_{n + 1}" for n in range(count)]) if is_numbered else labels
    if sum(have_axes) > 1:
        return [f"{name}.{label}" for label in labels]
    # Plain numbers are an axis even among many other columns, which R900 and the like are not.
    return labels if len(have_axes) == 1 or unit_in(labels[0]) else as_texts(positions_of(labels)).tolist()
