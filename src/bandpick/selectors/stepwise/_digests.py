"""The digest of plain values in a checkpoint. It is part of the file's format, so no release may change it."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd


def plain_digest(value: Any) -> str | None:
    """SHA-256 of numbers, text, arrays and frames, also in lists and tuples. None if `value` holds anything else."""
    digest = hashlib.sha256()
    for part in _parts((value,)):
        if part is None:
            return None
        digest.update(part + b"\0")
    return digest.hexdigest()


def _parts(value: Any) -> Iterator[bytes | None]:
    if value is None or isinstance(value, int | float | str | np.generic):
        yield repr(value.item() if isinstance(value, np.generic) else value).encode(errors="backslashreplace")
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        numbers = np.ascontiguousarray(value, dtype=np.int64 if value.dtype.kind == "i" else None)
        yield from (f"{numbers.dtype.str}{value.shape}".encode(), numbers.tobytes())
    elif (members := _members(value)) is not None:
        yield f"{type(value).__name__}(".encode()
        for member in members:
            yield from _parts(member)
        yield b")"
    else:
        yield None


def _members(value: Any) -> list[Any] | None:
    if isinstance(value, np.ndarray):
        return [value.tolist()]
    if isinstance(value, pd.DataFrame | pd.Series):
        is_categorical = isinstance(getattr(value, "dtype", None), pd.CategoricalDtype)
        return [value.to_numpy(), is_categorical, [labels.to_numpy() for labels in value.axes]]
    return list(value) if type(value) in (list, tuple) else None
