"""Data frames of R and Parquet, in which one column may hold a whole spectrum per row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._cell_text import NumberFormat, as_text, as_texts
from bandpick.data._labels import axis_families
from bandpick.data._messages import listed
from bandpick.data.formats._cells import Cells
from bandpick.data.formats._grid import Body, CellGrid, Stray
from bandpick.data.formats._table import check_size


@dataclass
class MatrixColumn:
    """A column with several values per row, and their labels if they have any."""

    values: Any
    labels: Any


def grid_of_frame(source: str, frame: pd.DataFrame) -> CellGrid:
    """Return the cells of a frame whose column labels are the header. Its index is not read."""
    first_rows = frame.head(12).to_numpy(dtype=object)
    is_number = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes], dtype=bool)

    def read(body: Body) -> tuple[Cells, list[Stray]]:
        others = frame.iloc[:, ~is_number].astype(object).map(as_text).to_numpy(dtype=object)
        pieces = [
            (slice(None), is_number, Cells.of(frame.iloc[:, is_number].to_numpy(dtype=float))),
            (slice(None), ~is_number, Cells.of(others, body.numbers)),
        ]
        return Cells.assembled(np.arange(len(frame)) + 2, np.arange(frame.shape[1]) + 1, pieces), []

    head = [as_texts(row).tolist() for row in (frame.columns, *first_rows)]
    typed = [[], *([cell if isinstance(cell, str) else "" for cell in row] for row in first_rows)]
    return CellGrid(source, head, typed, read, is_frame=True)


def grid_of_columns(source: str, name: str, columns: dict[Any, Any], row_names: Any) -> CellGrid:
    """Arrange the columns as a CSV export would have them. A column that is None holds neither numbers nor text."""
    wide = [column for column in columns.values() if isinstance(column, MatrixColumn)]
    several_axes = sum(_is_axis(column.labels) for column in wide) > 1
    parts = [] if row_names is None else [pd.DataFrame({"": np.asarray(row_names, dtype=object)})]
    for label, column in columns.items():
        if isinstance(column, MatrixColumn):
            parts.append(pd.DataFrame(column.values).set_axis(_labels(str(label), column, several_axes), axis=1))
        elif column is not None:
            parts.append(pd.DataFrame({str(label): column}))
    if len({len(part) for part in parts}) != 1:
        raise ValueError(f"{source} is no table: it has no columns of numbers or text, or they differ in length.")
    check_size(sum(part.size for part in parts), source)
    unread = [label for label, column in columns.items() if column is None]
    notes = [f"The columns {listed(unread)} hold neither numbers nor text, and were left out."] if unread else []
    return replace(grid_of_frame(source, pd.concat(parts, axis=1)), name=name, notes=notes)


def _is_axis(labels: Any) -> bool:
    return labels is not None and bool(axis_families(as_texts(labels).tolist(), NumberFormat()))


def _labels(name: str, column: MatrixColumn, several_axes: bool) -> list[str]:
    """Where there are several sets of spectra, each label starts with the name of its set, as in NIR.900."""
    count = column.values.shape[1]
    if column.labels is None:
        return [name] if count == 1 else [f"{name}_{number + 1}" for number in range(count)]
    prefix = f"{name}." if several_axes and _is_axis(column.labels) else ""
    return [prefix + label for label in as_texts(column.labels)]
