"""MATLAB files: one table per variable, from plain arrays and from Eigenvector's DataSet objects."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bandpick.data._cell_text import as_texts
from bandpick.data._labels import folded, unit_in
from bandpick.data._matlab_parts import matlab_parts
from bandpick.data._messages import listed, reading_as
from bandpick.data.formats._table import Hints, Table, check_size
from bandpick.data.formats._variables import axes_among, table_of_array, table_of_variable

Loaded = tuple[dict[str, Any], list[str]]  # the variables, and the names of those that only MATLAB can unpack


def read_mat(path: Path, hints: Hints) -> list[Table]:
    loaded, objects = _load(path)
    variables = dict(_flattened(loaded))
    axes = axes_among(variables)
    tables: list[Table] = []
    for name, value in variables.items():
        source = f"{path.name}, variable {name!r}"
        if isinstance(value, dict):
            tables += _dataset_tables(source, name, value)
        elif name not in axes:
            tables.append(table_of_variable(source, name, value, axes, hints.samples_in))
    if objects:
        remark = (
            f"{path.name} holds strings, tables, dates or other objects that only MATLAB can unpack: "
            f"{listed(objects)}. To use one, convert it with cellstr or table2array and save the file again."
        )
        if not tables:
            raise ValueError(remark)
        if {folded(name) for name in (*hints.text_columns, hints.table or "")} & set(map(folded, objects)):
            warnings.warn(remark, stacklevel=2)
        max(tables, key=lambda table: table.cells.size).notes.append(remark)
    return tables


def _load(path: Path) -> Loaded:
    from scipy.io import matlab

    check_size(path.stat().st_size / 8, path.name)
    with reading_as("a MATLAB file", path), warnings.catch_warnings(action="ignore"):  # of objects inside structures
        version = matlab.matfile_version(path)[0]
        if version == 0:  # version 4 has only plain matrices, which are not compressed
            return matlab.loadmat(path, simplify_cells=True), []
        return _load_hdf5(path) if version == 2 else _load_one_by_one(path)


def _load_one_by_one(path: Path) -> Loaded:
    from scipy.io import matlab

    parts = matlab_parts(path)
    check_size(sum(math.prod(shape) for _, _, listing in parts for _, shape, _ in listing), "it")
    variables: dict[str, Any] = {}
    objects = []
    for name, part, _ in parts:
        value = matlab.loadmat(part, simplify_cells=True)[name]
        if isinstance(value, matlab.MatlabOpaque):  # older versions of SciPy put its name in its first field
            objects.append(value.item(0)[0].decode() if name == "None" else name)
        else:
            variables[name] = value
    return variables, objects


def _load_hdf5(path: Path) -> Loaded:
    from pymatreader import read_mat as read_hdf5  # first, so that it is the library that an error names

    import h5py  # isort: skip

    sizes: list[int] = []
    objects: list[str] = []

    def visit(name: str, item: Any) -> None:
        sizes.append(getattr(item, "size", 0) or 0)
        if "MATLAB_object_decode" in item.attrs and not name.startswith("#"):
            objects.append(name.rpartition("/")[2])

    with h5py.File(path) as file:
        file.visititems(visit)
    check_size(sum(sizes), "it")
    return read_hdf5(str(path), ignore_fields=[*objects, "#subsystem#"]), objects


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the DataSet objects, vectors and matrices, those inside structures included."""
    for name, value in variables.items():
        if isinstance(value, dict):
            is_dataset = {"data", "label", "axisscale"} <= value.keys()
            yield from [(prefix + name, value)] if is_dataset else _flattened(value, f"{prefix}{name}.")
        elif not name.startswith("__") and _length(value) > 1:
            if all(isinstance(item, str) for item in value):
                yield prefix + name, as_texts(value)
            elif isinstance(value, np.ndarray) and value.ndim <= 2 and value.dtype.kind in "fiub":
                yield prefix + name, value


def _length(value: Any) -> int:
    """A function handle is an array without dimensions."""
    return len(value) if isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim) else 0


def _dataset_tables(source: str, name: str, fields: dict[str, Any]) -> Iterator[Table]:
    """Yield the data, and the classes of the samples as a table of their own."""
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
