"""R's .RData and .rds files: data frames, which may hold the spectra as one matrix column, matrices and vectors."""

import bz2
import gzip
import lzma
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._cell_text import as_texts
from bandpick.data._messages import reading_as
from bandpick.data.formats._frames import MatrixColumn, table_of_columns
from bandpick.data.formats._table import Hints, Table, check_size
from bandpick.data.formats._variables import axes_among, table_of_variable

_COMPRESSED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_MAX_UNPACKED, _ALWAYS_UNPACKED, _MAX_RATIO = 2_000_000_000, 100_000_000, 200


@dataclass
class _Frame:
    columns: dict[str, Any]
    row_names: Any


def read_r(path: Path, hints: Hints) -> list[Table]:
    with reading_as("an R data file", path):
        variables = dict(_flattened(_load(path)))
    check_size(sum(np.size(value) for value in variables.values()), path.name)
    axes = axes_among(variables)
    tables: list[Table] = []
    for name, value in variables.items():
        source = f"{path.name}, variable {name!r}" if len(variables) > 1 else path.name
        if isinstance(value, _Frame):
            columns = {label: _column(column, axes) for label, column in value.columns.items()}
            tables.append(table_of_columns(source, name, columns, value.row_names))
        elif name not in axes:
            tables.append(table_of_variable(source, name, value, axes, hints.samples_in))
    return tables


def _load(path: Path) -> dict[str, Any]:
    import rdata

    data = _unpacked(path)
    is_workspace = data.startswith(b"RD")
    if not is_workspace and not data.startswith((b"X\n", b"A\n", b"A\r\n", b"B\n")):
        raise ValueError("it does not start as such a file does")
    classes: Any = {"data.frame": _frame, "factor": _factor, "Date": _dates}
    with warnings.catch_warnings(action="ignore"):  # about other classes, which come as their plain contents
        parsed = rdata.parser.parse_data(data)
        loaded = rdata.conversion.convert(parsed, classes, default_encoding=parsed.extra.encoding or "utf-8")
    return loaded if is_workspace or isinstance(loaded, dict) else {path.stem.replace(".", "_"): loaded}


def _unpacked(path: Path) -> bytes:
    limit = min(max(_ALWAYS_UNPACKED, _MAX_RATIO * path.stat().st_size), _MAX_UNPACKED)
    with path.open("rb") as file:
        opener = _COMPRESSED.get(file.read(2), open)
    parts = []
    with opener(path, "rb") as file:
        while part := file.read(10_000_000):
            parts.append(part)
            if max(sum(map(len, parts)), path.stat().st_size) > limit:
                raise ValueError(f"it unpacks to more than the limit of {limit:,} bytes. Save a part of it")
    return b"".join(parts)


def _frame(columns: Any, attributes: dict[str, Any]) -> _Frame:
    names = pd.Index(attributes.get("names", []))
    if names.has_duplicates:
        raise ValueError(f"a data frame has two columns called {str(names[names.duplicated()][0])!r}. Rename one")
    row_names = np.asarray(attributes.get("row.names", []))
    return _Frame(dict(columns) if len(names) else {}, row_names if row_names.dtype.kind in "UO" else None)


def _factor(codes: Any, attributes: dict[str, Any]) -> Any:
    return np.array([None, *attributes["levels"]], dtype=object)[np.nan_to_num(_plain(codes)).astype(int)]


def _dates(days: Any, attributes: dict[str, Any]) -> Any:
    return pd.to_datetime(_plain(days), unit="D").strftime("%Y-%m-%d").to_numpy(dtype=object)


def _plain(value: Any) -> Any:
    """Return a NumPy array, with NaN where a whole number or a logical value is missing."""
    return value.astype(float).filled(np.nan) if np.ma.is_masked(value) else np.asarray(value)


def _is_array(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in "fiubUO" and value.ndim in (1, 2)


def _names(value: Any, dimension: int) -> Any:
    """The library gives an array with names as an xarray."""
    key = value.dims[dimension] if hasattr(value, "dims") else None
    return as_texts(value.coords[key].values) if key is not None and key in value.coords else None


def _column(value: Any, axes: dict[str, Any]) -> Any:
    if isinstance(value, _Frame):  # a data frame inside a data frame
        return MatrixColumn(
            pd.DataFrame({name: _plain(column) for name, column in value.columns.items()}), list(value.columns)
        )
    if not _is_array(value):
        return None
    if value.ndim == 1:
        return _plain(value)
    fitting = (axis for axis in axes.values() if len(axis) == value.shape[1])
    return MatrixColumn(_plain(value), next(fitting, None) if (names := _names(value, 1)) is None else names)


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the data frames, matrices and vectors, those inside lists and S4 objects included."""
    for name, value in variables.items():
        name = f"{prefix}{name}"
        if isinstance(value, dict | SimpleNamespace):
            yield from _flattened(value if isinstance(value, dict) else vars(value), f"{name}.")
        elif isinstance(value, _Frame):
            if value.columns:
                yield name, value
        elif _is_array(value) and value.size > 1:
            label, row_names = name.rpartition(".")[2], _names(value, 0)
            if row_names is not None or (value.ndim == 2 and _names(value, 1) is not None):
                yield name, _Frame({label: value}, row_names)
            else:
                yield name, as_texts(value) if value.dtype.kind in "UO" else _plain(value)
