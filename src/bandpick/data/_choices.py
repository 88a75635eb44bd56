"""The options of `read_dataset` that choose columns and rows alike in tables and in scenes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandpick._arrays import Floats, Mask
from bandpick.data._cell_text import as_texts
from bandpick.data._labels import folded
from bandpick.data._messages import listed

Names = str | Sequence[str] | None


def as_list(names: Names) -> list[str]:
    return [] if names is None else [str(name) for name in np.atleast_1d(np.asarray(names))]


def rows_of_test(labels: Any, test: str) -> Mask:
    """Find the rows whose label is one of the values in `test`, which reads "column=value,value"."""
    column, _, values = test.partition("=")
    texts, wanted = as_texts(labels), {folded(value) for value in values.split(",")}
    found = [folded(text) for text in texts]
    if not values or not wanted <= set(found):
        raise ValueError(f"Write `test` as {column}=VALUE, where VALUE is among {listed(dict.fromkeys(texts))}.")
    return np.isin(found, list(wanted))


def in_axis_range(axis: Floats, ranges: Any) -> Mask:
    """Find the positions that lie in any of the ranges."""
    bounds = np.atleast_2d(np.asarray(ranges, dtype=float))
    if bounds.shape[1:] != (2,):
        raise ValueError(f"`axis_range` must be (low, high) or a list of such pairs, not {ranges!r}.")
    inside = (bounds.min(axis=1)[:, None] <= axis) & (axis <= bounds.max(axis=1)[:, None])
    if not inside.any(axis=1).all():
        low, high = bounds[inside.any(axis=1).argmin()]
        raise ValueError(
            f"`axis_range` {low:g} to {high:g} is off the axis, which runs from {axis[0]:g} to {axis[-1]:g}."
        )
    return inside.any(axis=0)
