"""Where the labelled pixels of a scene lie, and how each class runs through the season."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bandpick._arrays import Floats
from bandpick.drawing._calendar import label_times
from bandpick.drawing._map import Colour, swatches
from bandpick.drawing._style import MUTED, figure_of, legend, literal

_MOST_ENTRIES, _SIDE = 16, 170  # the second is that of a panel, in points


def draw_places(ax: Axes, x: Floats, y: Floats, values: Any, colours: Mapping[Any, Colour] | None, title: str) -> None:
    """Mark pixels, which come from the top down, by the colour of their value; without `colours`, on a scale."""
    step = np.diff(np.unique(x)).min(initial=np.ptp(x) or 1)
    side = np.clip(_SIDE * step / max(np.ptp(x), np.ptp(y), step), 1.2 if len(x) > 500 else 4, 8)
    shown = values if colours is None else np.array([colours[value] for value in values]) / 255
    marks = ax.scatter(x, y, side**2, shown, marker="s", linewidths=0.5, rasterized=True)
    ax.set(aspect="equal", title=title, xticks=[], yticks=[])
    ax.spines[:].set_visible(True)
    ax.yaxis.set_inverted(bool(y[0] < y[-1]))
    if colours is None:
        figure_of(ax).colorbar(marks, ax.inset_axes((1.03, 0, 0.04, 1))).outline.set_visible(False)
    else:
        _legend(ax, colours)


def draw_profiles(
    ax: Axes, times: Floats, labels: Sequence[str], quartiles: Floats, colours: Mapping[Any, Colour], band: str
) -> None:
    """Draw for each class the median and the middle half of one band. `quartiles` is classes x 3 x times."""
    for (low, median, high), colour in zip(quartiles, colours.values(), strict=True):
        known, rgb = ~np.isnan(median), np.divide(colour, 255).tolist()
        ax.plot(times[known], median[known], color=rgb, marker="o", markersize=2.5, linewidth=1.2)
        if len(colours) <= _MOST_ENTRIES // 2:
            ax.fill_between(times[known], low[known], high[known], color=rgb, alpha=0.12, linewidth=0)
    label_times(ax, times, labels)
    ax.set_ylabel(literal(band, 24))
    _legend(ax, colours, 1 + (len(colours) > 10))


def mark_times(ax: Axes, times: Floats) -> None:
    """Draw a line at each chosen time."""
    for time in times:
        ax.axvline(time, color=MUTED, linewidth=0.8, linestyle=":", zorder=0)


def _legend(ax: Axes, colours: Mapping[Any, Colour], n_columns: int = 1) -> None:
    entries = swatches([(colour, str(name)) for name, colour in colours.items()], _MOST_ENTRIES)
    legend(ax, entries, fontsize=7.5, handlelength=1, ncols=n_columns)
