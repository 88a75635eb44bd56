"""The control chart of a model in use, and the ROC curve of two classes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from bandpick._arrays import Floats, Mask
from bandpick.drawing._style import ACCENT, CONTRAST, FAINT, MUTED, legend, literal


def draw_control_chart(ax: Axes, times: Any, errors: Floats, expected: float, alarms: Mask) -> None:
    """Draw the errors over time, with limits at two and three times the `expected` error."""
    ax.axhline(0, color=MUTED, linewidth=0.7)
    entries: list[tuple[Any, str]] = []
    for multiple, stroke, name in ((2, ":", "warning limit"), (3, "--", "action limit")):
        lines = [
            ax.axhline(side * multiple * expected, color=MUTED, linewidth=0.8, linestyle=stroke) for side in (1, -1)
        ]
        entries.append((lines[0], name))
    for rows, color, marker in ((~alarms, ACCENT, "o"), (alarms, CONTRAST, "D")):
        (dots,) = ax.plot(times[rows], errors[rows], marker, color=color, markersize=3.5, rasterized=len(times) > 1000)
    if np.asarray(times).dtype.kind == "M":
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.set_ylabel("Error")
    legend(ax, entries + [(dots, "alarm")] * bool(alarms.any()))


def draw_roc(ax: Axes, classes: list[Any], curves: dict[str, Any]) -> None:
    """Draw the recalls of the two classes, by threshold, for each named model. The first model stands out."""
    ax.plot([0, 1], [0, 1], color=FAINT, linewidth=0.8)
    entries = []
    for (name, (first, second)), color in zip(curves.items(), (ACCENT, MUTED), strict=False):
        (line,) = ax.plot(1 - np.array(first), second, color=color, zorder=3 if color == ACCENT else 2, clip_on=False)
        entries.append((line, name))
    first, second = (literal(label, 24) for label in classes)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel=f"{first} taken for {second}", ylabel=f"Recall of {second}")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    legend(ax, entries, loc="lower right")
