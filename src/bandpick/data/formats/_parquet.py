"""Parquet. A column of lists of one length, such as one spectrum per row, is spread over as many columns."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._labels import names_an_axis
from bandpick.data._messages import reading_as
from bandpick.data.formats._frames import MatrixColumn, table_of_columns
from bandpick.data.formats._table import Hints, Table, check_size


def read_parquet(path: Path, hints: Hints) -> list[Table]:
    with reading_as("Parquet", path):
        from pyarrow import parquet

        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
            check_size(sum(group.column(n).num_values for group in groups for n in range(group.num_columns)), "it")
            frame = file.read().to_pandas()
        if frame.columns.has_duplicates:
            raise ValueError(f"it has two columns called {frame.columns[frame.columns.duplicated()][0]!r}. Rename one")
        if any(name is not None for name in frame.index.names):  # an index that pandas stored
            frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
        row_names = None if frame.index.dtype.kind in "iu" else frame.index.to_numpy(dtype=object)
        columns = {label: _column(label, column) for label, column in frame.items()}
    lists = {label: column for label, column in columns.items() if isinstance(column, MatrixColumn)}
    for label in filter(lambda label: names_an_axis(str(label)), lists):
        axis = columns.pop(label).values
        if (axis != axis[0]).any():
            raise ValueError(f"The rows of {path.name} differ in {label!r}. Put all spectra on one axis.")
        for other in lists.values():
            other.labels = axis[0] if other.values.shape == axis.shape else other.labels
    return [table_of_columns(path.name, "", columns, row_names)]


def _column(label: Any, column: pd.Series) -> Any:
    if pd.api.types.is_any_real_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan) if column.hasnans else np.asarray(column.to_numpy())
    cells = column.astype(object).where(column.notna(), None).to_numpy()
    first = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, bytes | dict | list):  # such as a geometry
        return None
    if not isinstance(first, np.ndarray):
        return cells
    if first.dtype.kind not in "fiu":
        return None
    if any(cell is None or len(cell) != len(first) for cell in cells):
        raise ValueError(f"the lists in its column {label!r} differ in length. Put all spectra on one axis")
    return MatrixColumn(np.stack(list(cells)), None)
