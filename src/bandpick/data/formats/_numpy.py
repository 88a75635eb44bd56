"""NumPy's .npy files, and the plain arrays of other formats."""

from pathlib import Path
from typing import Any

import numpy as np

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
