"""What travels with each row besides its features and targets."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick.data._cell_text import as_text

IDS, GROUPS, BATCHES, TEST = ROLES = (".ids", ".groups", ".batches", ".test")


class Role:
    """A field that is also an attribute of the data set, where it is None if the field is absent."""

    def __init__(self, label: str) -> None:
        self.label = label

    def __get__(self, dataset: Any, owner: type | None = None) -> Any:
        return self if dataset is None else dataset._fields.get(self.label)

    def __set__(self, dataset: Any, values: Any) -> None:
        fields = dataset._fields | {self.label: values}  # a new dict, because shallow copies share the old one
        dataset._fields = {label: np.asarray(field) for label, field in fields.items() if field is not None}


def distinctly_labelled(columns: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the columns of a file by label. A label that a role or an earlier column has gets .1, .2 and so on."""
    fields: dict[str, Any] = {}
    n_repeats: Counter[str] = Counter()
    for label, values in columns:
        free = label
        while free in fields or free in ROLES:
            n_repeats[label] += 1
            free = f"{label}.{n_repeats[label]}"
        fields[free] = values
    return fields


def plain_field(values: Any) -> NDArray[Any]:
    """Return numbers, booleans and times in their NumPy type, and all else as text, with None where it is missing."""
    column = pd.Series(values)
    if not _is_plain(column):
        column = column.astype(object).where(column.notna(), np.nan).infer_objects()
    if _is_plain(column):
        return column.to_numpy(copy=True)
    texts = np.array([cell if isinstance(cell, str) else as_text(cell) for cell in column], dtype=object)
    texts[column.isna()] = None
    return texts


def _is_plain(column: pd.Series) -> bool:
    return isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufM"
