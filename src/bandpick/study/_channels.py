"""Channels: which ones a model needs, what they are called, and where they stand in someone else's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Mask

_SAME_POSITION = 0.05  # of the smallest step on the axis; files round positions differently


def sources(steps: Sequence[Any], columns: Indices, width: int) -> Indices:
    """The inputs of the fitted `steps` that `columns` of their `width` outputs are computed from."""
    needed = np.isin(np.arange(width), columns)
    for step in reversed(steps):
        needed = step._sources(needed)
    return np.flatnonzero(needed)


def probed_sources(transform: Any, rows: Floats, columns: Indices) -> Indices:
    """Like `sources`, for any transformer: the channels whose spoiling changes `columns` of `transform(rows)`."""
    expected = np.asarray(transform(rows))[:, columns]
    tolerance = 1e-9 * np.abs(expected).max(axis=0)
    spoil = np.random.default_rng(0).uniform(0.5, 2, rows.shape) * np.abs(rows).max()

    def matters(spoiled: Mask) -> bool:
        try:
            outputs = (np.asarray(transform(rows + sign * spoil * spoiled))[:, columns] for sign in (1, -1))
            return not all((np.abs(output - expected) <= tolerance).all() for output in outputs)
        except ValueError:  # the transformer refuses such values, so they cannot be shown to be harmless
            return True

    channels = np.arange(rows.shape[1])
    needed: list[int] = []
    suspects, budget = [channels], 500
    while suspects:  # halve each block that matters; once the budget is spent, what is left counts as needed
        block = suspects.pop(0)
        budget -= 1
        if budget < 0 or matters(np.isin(channels, block)):
            if budget < 0 or len(block) == 1:
                needed.extend(block)
            else:
                suspects.extend(np.array_split(block, 2))
    return np.sort(np.array(needed, dtype=np.intp))


def labels_of(axis: Any, names: Any, n_columns: int) -> NDArray[Any]:
    """What each column is called: its position on the axis, or else its name, or else its number."""
    if axis is not None:
        return np.asarray(axis, dtype=float)
    return np.arange(n_columns) if names is None else np.array(names, dtype=object)


def label_text(label: Any) -> str:
    return f"{label:.7g}" if isinstance(label, float) else str(label)


def ranges_text(labels: NDArray[Any], columns: Indices, unit: str | None = None) -> str:
    """Sorted `columns` as text, with three or more neighbours on an axis as a range: '900, 1100-1108 nm'."""
    parts = []
    for run in np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1):
        texts = [label_text(label) for label in labels[run]]
        in_order = labels.dtype != object and abs(np.sign(np.diff(labels[run])).sum()) == len(run) - 1
        parts += [f"{texts[0]}-{texts[-1]}"] if len(run) > 2 and in_order else texts
    return ", ".join(parts) + (f" {unit}" if unit and labels.dtype == float else "")


def locate(labels: NDArray[Any], wanted: Indices, offered: Any) -> Indices:
    """Where each of the `wanted` entries of `labels` stands among the `offered` labels of a table."""
    offered = pd.Index(offered).astype(str)
    if labels.dtype == object:
        matches = [np.flatnonzero(offered == name) for name in labels[wanted]]
    else:
        positions = np.asarray(pd.to_numeric(offered, errors="coerce"), dtype=float)
        tolerance = _SAME_POSITION * np.diff(np.sort(labels)).min(initial=np.abs(labels).max())
        matches = [np.flatnonzero(np.abs(positions - position) <= tolerance) for position in labels[wanted]]
    counts = np.array([len(match) for match in matches])
    if (counts == 0).any():
        raise ValueError(
            f"The data lack {(counts == 0).sum()} of the {len(wanted)} channels that the model needs: "
            f"{_shortened(ranges_text(labels, wanted[counts == 0]))}. "
            f"Their columns are labelled from {offered[0]} to {offered[-1]}."
        )
    if (counts > 1).any():
        raise ValueError(f"Several columns match the channel {label_text(labels[wanted][counts > 1][0])}. Keep one.")
    return np.concatenate(matches)


def _shortened(text: str) -> str:
    parts = text.split(", ")
    return ", ".join(parts if len(parts) <= 10 else [*parts[:10], "and more"])
