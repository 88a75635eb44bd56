"""The scale of an axis of errors or times, and the grey lines that results are read against."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter
from numpy.typing import ArrayLike

from bandpick._arrays import Floats
from bandpick.drawing._style import INK, MUTED

_LINEAR_UP_TO = 15  # the greatest ratio of largest to smallest that a linear scale still shows well
_STROKES: dict[str, dict[str, Any]] = {
    "solid": {"color": INK, "linestyle": "-", "linewidth": 1.2},
    "dashed": {"color": MUTED, "linestyle": (0, (5, 2.5)), "linewidth": 1.1},
    "dash-dotted": {"color": "#9aa5b1", "linestyle": (0, (5, 1.5, 1, 1.5)), "linewidth": 1.1},
    "dotted": {"color": INK, "linestyle": (0, (1, 2)), "linewidth": 1.2},
}


class Reference(NamedTuple):
    """A baseline or a chance level."""

    name: str
    values: Floats
    stroke: str

    @property
    def style(self) -> dict[str, Any]:
        return _STROKES[self.stroke]


def fit_scale(ax: Axes, shown: Iterable[ArrayLike], which: str = "y") -> None:
    """Make an axis logarithmic if the values are positive and span so much that the small ones would merge."""
    values = np.concatenate([np.ravel(part) for part in shown])
    values = values[np.isfinite(values)]
    if not values.size or values.min() <= 0 or values.max() < _LINEAR_UP_TO * values.min():
        return
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    if values.max() < 1000 * values.min():
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
