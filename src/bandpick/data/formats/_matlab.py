"""MATLAB files: a table a variable, from plain arrays and from Eigenvector's DataSet objects."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bandpick.data._cells import as_texts
from bandpick.data._header import is_even
from bandpick.data._labels import names_an_axis, unit_in
from bandpick.data._table import Hints, Table, check_size
from bandpick.data.formats._library import reading_as
from bandpick.data.formats._numpy import table_of_array


def read_mat(path: Path, hints: Hints) -> list[Table]:
    variables = dict(_flattened(_load(path)))
    axes = {name: value for name, value in variables.items() if _is_axis(name, value)}
    tables: list[Table] = []
    for name, value in variables.items():
        source = f"{path.name}, variable {name!r}"
        if isinstance(value, dict):
            tables += _dataset_tables(source, name, value)
        elif name not in axes:
            tables.append(_plain_table(source, name, value, axes, hints.samples_in))
    return tables


def _load(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    with reading_as("a MATLAB file", path):
        is_hdf5 = matlab.matfile_version(path)[0] == 2
        n_values = _hdf5_size(path) if is_hdf5 else sum(math.prod(shape) for _, shape, _ in matlab.whosmat(path))
    check_size(n_values, path.name)
    with reading_as("a MATLAB file", path):
        if not is_hdf5:
            return matlab.loadmat(path, simplify_cells=True)
        from pymatreader import read_mat as read_hdf5

        return read_hdf5(str(path))


def _hdf5_size(path: Path) -> int:
    import h5py

    sizes: list[int] = []
    with h5py.File(path) as file:
        file.visititems(lambda name, item: sizes.append(getattr(item, "size", 0) or 0))
    return sum(sizes)


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The DataSet objects, vectors and matrices, those inside structures included."""
    for name, value in variables.items():
        if isinstance(value, dict):
            is_dataset = {"data", "label", "axisscale"} <= value.keys()
            yield from [(prefix + name, value)] if is_dataset else _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list | np.ndarray) and not name.startswith("__") and len(value) > 1:
            if all(isinstance(item, str) for item in value):
                yield prefix + name, as_texts(value)
            elif isinstance(value, np.ndarray) and value.ndim <= 2 and value.dtype.kind in "fiub":
                yield prefix + name, value


def _is_axis(name: str, value: Any) -> bool:
    if isinstance(value, dict) or value.ndim != 1 or value.dtype == object:
        return False
    name = name.rpartition(".")[2]
    return names_an_axis(name) or "axis" in name.lower() or (is_even(value.astype(float)) and value.min() >= 100)


def _plain_table(source: str, name: str, values: Any, axes: dict[str, Any], samples_in: str | None) -> Table:
    lengths = {len(axis) for axis in axes.values()}
    axis_runs_down = values.ndim == 2 and values.shape[0] in lengths and values.shape[1] not in lengths
    transpose = values.ndim == 2 and (samples_in == "columns" or (samples_in is None and axis_runs_down))
    table = table_of_array(source, name.rpartition(".")[2], values, transpose)
    table.name = name
    fitting = [axis for axis in axes if len(axes[axis]) == len(table.labels)]
    if len(fitting) > 1:
        warnings.warn(f"{source} was given {fitting[0]!r} as its axis, but {fitting[1]!r} also fits.", stacklevel=2)
    if fitting:
        table.labels, table.named, table.unit = as_texts(axes[fitting[0]]).tolist(), True, unit_in(fitting[0])
        table.notes.append(f"The axis is the variable {fitting[0]!r}.")
    return table


def _dataset_tables(source: str, name: str, fields: dict[str, Any]) -> Iterator[Table]:
    """The data, and the classes of the samples as a table of their own."""
    values = np.asarray(fields["data"])
    if values.ndim not in (1, 2) or values.dtype.kind not in "fiub" or not values.size:
        return
    ids, labels, axis = _field(fields, "label", 0), _field(fields, "label", 1), _field(fields, "axisscale", 1)
    values = values[None] if values.ndim == 1 and max(len(axis), len(labels)) > 1 else values
    table = table_of_array(source, name, values, transpose=False)
    n_rows, n_columns = table.cells.shape
    if found := [candidate for candidate in (axis, labels) if len(candidate) == n_columns]:
        table.labels, table.named = as_texts(found[0]).tolist(), True
    table.unit = unit_in(" ".join(as_texts(_field(fields, "axisscale", 1, part=1))))
    table.ids = [as_texts(ids).tolist()] if len(ids) == n_rows else []
    if any(0 < len(_field(fields, "include", mode)) < size for mode, size in enumerate(table.cells.shape)):
        warnings.warn(f"{source} marks some rows or columns as excluded. All were read.", stacklevel=2)
    yield table
    if len(classes := _field(fields, "class", 0)) == n_rows:
        yield Table.of_array(source, classes[:, None], ["class"], name=f"{name}.class", ids=table.ids)


def _field(fields: dict[str, Any], name: str, mode: int, part: int = 0) -> Any:
    """Such a field is a cell array of mode (rows, columns) x part (values, their name) x set. This is the first set."""
    try:
        value = fields[name][mode][part]
    except (KeyError, IndexError):
        return np.empty(0)
    has_sets = isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object)
    return np.atleast_1d(value[0] if has_sets and len(value) else value)
