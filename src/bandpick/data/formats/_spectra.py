"""What the readers of instruments' files share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike, NDArray

from bandpick._arrays import Floats
from bandpick.data._cell_text import as_texts
from bandpick.data._messages import CUT_SHORT
from bandpick.data.formats._table import Table, check_size


def contents(path: Path) -> bytes:
    """Return the bytes of a file that is not too large. Most formats take four bytes per value."""
    check_size(path.stat().st_size / 4, path.name)
    return path.read_bytes()


def array_at(data: bytes, offset: int, dtype: DTypeLike, count: int) -> NDArray[Any]:
    if min(offset, count) < 0 or offset + count * np.dtype(dtype).itemsize > len(data):
        raise ValueError(CUT_SHORT)
    return np.frombuffer(data, dtype, count, offset)


def as_string(field: bytes) -> str:
    """Return a text field, which ends at its first zero byte."""
    field = field.partition(b"\0")[0]
    try:
        return field.decode().strip()
    except UnicodeDecodeError:
        return field.decode("cp1252", "replace").strip()


def as_typed(numbers: Any) -> Floats:
    """Give numbers that were stored in single precision the digits that were typed: 12.3, not 12.3000002."""
    return np.asarray(numbers, dtype=np.float32).astype(str).astype(float)


def spectra_table(source: str, values: Any, axis: Any, **fields: Any) -> Table:
    """Return a table of one spectrum, or of a matrix with one row per spectrum."""
    values, axis = np.atleast_2d(np.asarray(values, dtype=float)), np.asarray(axis)
    if not values.size:
        raise ValueError("it holds no values")
    if values.shape[1] != len(axis):
        raise ValueError(f"it has {values.shape[1]} values per spectrum, but {len(axis)} positions on its axis")
    if not np.isfinite(axis).all() or (len(axis) > 1 and (axis == axis[0]).all()):
        raise ValueError("its axis is not valid")
    axis = without_ties(axis, notes := list(fields.pop("notes", [])))
    ids = [as_texts(names).tolist() for names in fields.pop("ids", [])]
    return Table.of_array(source, values, axis, ids=ids, notes=notes, **fields)


def without_ties(axis: Any, notes: list[str]) -> Any:
    """Move each repeat of a position, as where two detectors overlap, by at most a hundredth of a step, and note it."""
    if not (repeated := pd.Index(axis).duplicated()).any():
        return axis
    shift = 10 ** np.floor(np.log10(np.median(np.diff(np.unique(axis).astype(float))) / 100))
    notes.append(f"Two channels lie at {axis[repeated][0]:g}. Each such repeat was moved by {shift:g}.")
    return (axis + shift * pd.Series(axis).groupby(axis).cumcount().to_numpy()).round(9)
