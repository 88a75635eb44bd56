"""Plain arrays: NumPy's files, and workspaces of MATLAB and R, where spectra, axis and targets are separate."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._cell_text import as_texts
from bandpick.data._labels import is_even, names_an_axis, unit_in
from bandpick.data._messages import reading_as
from bandpick.data.formats._table import Hints, Table, check_size


def read_npy(path: Path, hints: Hints) -> list[Table]:
    with reading_as("a NumPy array", path):
        mapped = np.lib.format.open_memmap(path, mode="r")  # it refuses pickles, and reads nothing yet
    check_size(mapped.size, path.name)
    if mapped.ndim not in (1, 2) or not mapped.size or mapped.dtype.kind not in "fiubU":
        raise ValueError(f"{path.name} must hold a matrix of real numbers, not {mapped.dtype} of shape {mapped.shape}.")
    return [table_of_array(path.name, path.stem, np.array(mapped), hints.samples_in == "columns")]


def table_of_array(source: str, name: str, values: Any, transpose: bool) -> Table:
    """A vector is one column, called `name`. The columns of a matrix are called name_1, name_2 and so on."""
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    values = values.reshape(-1, 1) if values.ndim == 1 else values.T if transpose else values
    labels = [name] if values.shape[1] == 1 else [f"{name}_{number + 1}" for number in range(values.shape[1])]
    return Table.of_array(source, values, labels, name=name, named=values.shape[1] == 1, transposed=transpose)


def axes_among(variables: dict[str, Any]) -> dict[str, Any]:
    """Find the vectors that are named as an axis or run evenly from 100 up. Text must be as long as a row."""
    matrices = [value.shape for value in variables.values() if isinstance(value, np.ndarray) and value.ndim == 2]
    axes = {}
    for name, value in variables.items():
        if isinstance(value, np.ndarray) and value.ndim == 1:
            numbers, word = pd.to_numeric(value, errors="coerce").astype(float), name.rpartition(".")[2]
            fits = value.dtype != object or any(len(value) == shape[1] for shape in matrices)
            is_named = names_an_axis(word) or "axis" in word.lower()
            if fits and np.isfinite(numbers).all() and (is_named or (is_even(numbers) and numbers.min() >= 100)):
                axes[name] = value
    return axes


def table_of_variable(source: str, name: str, values: Any, axes: dict[str, Any], samples_in: str | None) -> Table:
    """Return a vector or a matrix, with the axis that fits it."""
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
