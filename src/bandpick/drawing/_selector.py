"""One fitted selector: its choice and its scores, over the mean spectrum."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bandpick._arrays import Floats, Indices
from bandpick.drawing._spectra import Abscissa, shade_columns
from bandpick.drawing._style import CONTRAST, INK, canvas, figure_of, heading, legend


def draw_selector(
    mean_spectrum: Floats,
    chosen: Indices,
    scores: Floats | None,
    axis: Floats | None,
    unit: str | None,
    names: Sequence[Any] | None,
    title: str,
    ax: Axes | None,
    save_path: str | PathLike[str] | None,
) -> Figure:
    abscissa = Abscissa(len(mean_spectrum), axis, unit, names)
    with canvas(ax, save_path) as ax:
        entries: list[Any] = [
            (ax.plot(*abscissa.trace(mean_spectrum), color=INK, linewidth=1.2)[0], "Mean spectrum"),
            (shade_columns(ax, abscissa, chosen), "Selected"),
        ]
        ax.set_ylabel("Mean spectrum")
        if scores is not None:
            right = ax.twinx()
            entries.append((right.plot(*abscissa.trace(scores), color=CONTRAST, linewidth=0.9)[0], "Score"))
            right.set_ylabel("Score", color=CONTRAST)
            right.spines["right"].set_visible(True)
        abscissa.label(ax, chosen)
        heading(ax, title, f"{len(chosen)} of {len(mean_spectrum)} columns")
        legend(ax, entries, below=True)
    return figure_of(ax)
