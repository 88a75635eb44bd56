"""Labelled pixels: their values in a scene, and the places that they lie in."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Mask

_ENOUGH_BLOCKS = 50
_FEWEST_PLACES = 5  # with fewer, some of five folds cannot test the class


class LabelledPixels(NamedTuple):
    """What a source of labels says of the pixels that it labels. Each array and frame has one row per pixel."""

    pixels: Indices  # row times width plus column, in increasing order
    y: pd.DataFrame
    classes: bool
    notes: list[str]
    legend: dict[Any, dict[str, Any]] | None = None
    polygons: NDArray[Any] | None = None
    fields: pd.DataFrame | None = None  # of the polygon or point
    seasons: Indices | None = None  # which season each label is of, if there are several

    def take(self, rows: Any) -> "LabelledPixels":
        """Return some of the pixels, by number or as a mask."""
        parts = {name: getattr(self, name) for name in ("pixels", "y", "polygons", "fields", "seasons")}
        taken = {name: getattr(part, "iloc", part)[rows] for name, part in parts.items() if part is not None}
        return self._replace(**taken)


def is_no_data_mark(values: Floats) -> Mask:
    """Return whether each value is one that programs commonly write where they have no data."""
    return np.isin(values, [0, -999, -9999, -10000, -32767, -32768, 32767, 65535]) | (np.abs(values) > 1e30)


def blocks_of(rows: Indices, columns: Indices, side: int) -> Indices:
    """Return the number of the square block that each pixel lies in."""
    return rows // side * (columns.max() // side + 1) + columns // side


def block_side(rows: Indices, columns: Indices) -> int:
    """Return the largest power of two, from 2 up, whose blocks cut the pixels into enough groups to validate on."""
    side = 2
    while len(np.unique(blocks_of(rows, columns, 2 * side))) >= _ENOUGH_BLOCKS:
        side *= 2
    return side


def rare_classes(y: NDArray[Any], groups: NDArray[Any], place: str) -> list[str]:
    """Return a sentence on the classes that lie in too few groups, if there are any."""
    counts = pd.Series(groups).groupby(y).nunique().sort_values(kind="stable")
    rare = counts[counts < _FEWEST_PLACES]
    if rare.empty:
        return []
    named = ", ".join(f"{label} ({count})" for label, count in rare.items())
    alone = f" A class in one {place} is never learned when it is tested, so it always counts as wrong."
    return [
        f"These classes lie in fewer than {_FEWEST_PLACES} {place}s, too few to judge them: {named}."
        + (alone if rare.min() == 1 else "")
    ]
