"""Workspaces of MATLAB and R, where the spectra, their axis and their targets are separate variables."""

import warnings
from typing import Any

import numpy as np

from bandpick.data._cell_text import as_texts
from bandpick.data._labels import is_even, names_an_axis, unit_in
from bandpick.data.formats._numpy import table_of_array
from bandpick.data.formats._table import Table


def axes_among(variables: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in variables.items() if _is_axis(name, value)}


def _is_axis(name: str, value: Any) -> bool:
    if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype == object:
        return False
    name = name.rpartition(".")[2]
    return names_an_axis(name) or "axis" in name.lower() or (is_even(value.astype(float)) and value.min() >= 100)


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
