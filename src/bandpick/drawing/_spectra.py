"""Drawing along a data set's columns: wavelengths in either direction, named features or plain numbers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from bandpick._arrays import Floats
from bandpick.drawing._style import ACCENT, axis_label, literal

MOST_NAMES = 64
_GAP = 8  # a step this many times as long as those beside it is a stretch that was not measured


class Abscissa:
    """Where each column lies along a plot, and how wide it is."""

    def __init__(
        self, n_columns: int, axis: ArrayLike | None = None, unit: str | None = None, names: Sequence[Any] | None = None
    ) -> None:
        self.positions: Floats = np.asarray(np.arange(n_columns) if axis is None else axis, dtype=float)
        self.names = list(names) if axis is None and names is not None else None
        self._label = axis_label(unit, has_axis=axis is not None)
        self._numbered = axis is None
        distinct, place = np.unique(self.positions, return_inverse=True)
        steps = np.diff(distinct) if len(distinct) > 1 else np.ones(1)
        self.widths: Floats = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])[place]

    def trace(self, values: ArrayLike) -> tuple[Floats, Floats]:
        """The x and y of a line through `values`, whose last axis is the columns, broken where the axis has a gap."""
        order = np.argsort(self.positions, kind="stable")
        x, widths = self.positions[order], self.widths[order]
        gaps = np.flatnonzero(np.diff(x) > _GAP * np.maximum(widths[1:], widths[:-1])) + 1
        return np.insert(x, gaps, np.nan), np.insert(np.asarray(values, dtype=float)[..., order], gaps, np.nan, axis=-1)

    def label(self, ax: Axes, columns: ArrayLike = ()) -> None:
        """Set the limits, in the direction of the data, and the label or names. `columns` are named first."""
        limits = (self.positions - self.widths / 2).min(), (self.positions + self.widths / 2).max()
        ax.set_xlim(limits[::-1] if self.positions[0] > self.positions[-1] else limits)
        if self.names is None:
            ax.set_xlabel(self._label)
            ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=self._numbered))
            return
        spacing = math.ceil(len(self.names) / MOST_NAMES)
        wanted = np.asarray(columns, dtype=int).tolist()
        if not wanted or len(self.names) <= MOST_NAMES:
            wanted = list(range(0, len(self.names), 2 * spacing - 1))
        ticks: list[int] = []
        for column in wanted:
            if all(abs(column - tick) >= spacing for tick in ticks):
                ticks.append(column)
        ticks.sort()
        ax.set_xticks(ticks, [literal(self.names[tick], 20) for tick in ticks], rotation=90, fontsize=7.5)


def shade_columns(
    ax: Axes, abscissa: Abscissa, columns: ArrayLike, color: str = ACCENT, height: float = 1
) -> PolyCollection:
    """Mark columns from bottom to top, neighbours as one block. A single column of thousands stays visible."""
    chosen = np.asarray(columns, dtype=int)
    spans: list[list[float]] = []
    for centre, width in sorted(zip(abscissa.positions[chosen], abscissa.widths[chosen], strict=True)):
        if spans and centre - width / 2 <= spans[-1][1] + width / 2:
            spans[-1][1] = centre + width / 2
        else:
            spans.append([centre - width / 2, centre + width / 2])
    blocks = PolyCollection(
        [[(low, 0), (low, height), (high, height), (high, 0)] for low, high in spans],
        transform=ax.get_xaxis_transform(),
        facecolor=(color, 0.35),
        edgecolor=(color, 0.7),
        linewidth=0.6,
    )
    ax.add_collection(blocks, autolim=False)
    return blocks
