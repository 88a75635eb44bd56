"""The figures of a recommendation: the bands, their errors, and what they cost."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator
from scipy.optimize import isotonic_regression

from bandpick._arrays import Floats, Indices, spread
from bandpick.drawing._scales import Reference, fit_scale
from bandpick.drawing._spectra import Abscissa, shade_columns
from bandpick.drawing._style import INK, MUTED, Look, legend, literal

_MOST_SPECTRA = 30
_MOST_LABELS = 36
_MARGIN: dict[str, Any] = {"facecolor": "#e3f2ec", "linewidth": 0, "zorder": 0}
_ALLOWED = "#8cc7b1"
_RING: dict[str, Any] = {"marker": "o", "markersize": 12, "fillstyle": "none", "color": INK, "linestyle": "none"}


class Curve(NamedTuple):
    """A method's error at each number of bands that it chose, with the ends of the interval."""

    name: str
    look: Look
    sizes: Floats
    errors: Floats
    low: Floats
    high: Floats


def draw_spectra(ax: Axes, abscissa: Abscissa, X: Floats) -> list[tuple[Any, str]]:
    """Draw the mean spectrum, which skips gaps, over an even sample of the rows. Return the legend's entries."""
    shown = X[spread(np.arange(len(X)), _MOST_SPECTRA)]
    x, spectra = abscissa.trace(shown)
    samples = ax.plot(x, spectra.T, color="#9aa5b1", linewidth=0.45, alpha=0.7)
    (average,) = ax.plot(*abscissa.trace(pd.DataFrame(X).mean()), color=INK, linewidth=1.1)
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))  # fixed, or the layout may leave them no room
    return [(average, "mean"), (samples[0], "samples" if len(shown) == len(X) else f"{len(shown)} of the samples")]


def draw_channels(ax: Axes, abscissa: Abscissa, columns: Indices) -> Patch:
    """Underline the columns that a model has to be given."""
    strip = shade_columns(ax, abscissa, columns, height=0.022)
    strip.set(facecolor=MUTED, edgecolor=MUTED)
    return Patch(color=MUTED)


def draw_filters(ax: Axes, centres: Floats, widths: Floats, color: str) -> Patch:
    """Draw the passband of each Gaussian filter, as high as the axes."""
    offsets = np.linspace(-1.5, 1.5, 41)
    style: dict[str, Any] = {"facecolor": (color, 0.25), "edgecolor": (color, 0.8), "linewidth": 0.6}
    for centre, width in zip(centres, widths, strict=True):
        ax.fill(centre + offsets * width, 0.5 ** (4 * offsets**2), transform=ax.get_xaxis_transform(), **style)
    return Patch(**style)


def label_bands(ax: Axes, positions: Floats, labels: Sequence[str], color: str) -> None:
    """Name positions above the axes, moving the names apart as little as it takes. Too many are left to a table."""
    if len(labels) > _MOST_LABELS:
        return
    start, end = ax.get_xlim()
    order = np.argsort((positions - start) / (end - start))
    wanted, room = (positions[order] - start) / (end - start), np.arange(len(order)) / (_MOST_LABELS + 8)
    placed = np.clip(isotonic_regression(wanted - room).x, 0.005, 0.995 - room[-1]) + room
    for index, at, moved in zip(order, wanted, placed, strict=True):
        place: dict[str, Any] = {"transform": ax.transAxes, "clip_on": False}
        ax.plot([at, moved], [1, 1.045], color=color, linewidth=0.6, scalex=False, scaley=False, **place)
        style: dict[str, Any] = {"rotation": 90, "rotation_mode": "anchor", "va": "center", "fontsize": 8}
        ax.text(moved, 1.06, literal(labels[index], 18), **style, **place)


def draw_errors(
    ax: Axes,
    curves: Sequence[Curve],
    references: Sequence[tuple[Floats, Reference]],
    allowed: float,
    best: tuple[str, float, float],
) -> None:
    """Draw error against size, shade the errors up to `allowed`, and ring the `best` (name, size, error).

    Each reference comes with its sizes. One that has no sizes is a level line.
    """
    fit_scale(ax, [*(one.errors for one in curves), *(one.values for _, one in references)], linear_up_to=5)
    sizes = np.unique(np.concatenate([*(one.sizes for one in curves), *(at for at, _ in references)]))
    span, steps = max(np.log(sizes[-1] / sizes[0]), 0.5), np.diff(np.log(sizes))
    apart = min(0.012 * span, 0.6 * steps.min(initial=span) / len(curves))  # so that no interval hides another
    shifts = {one.name: np.exp(apart * (number - (len(curves) - 1) / 2)) for number, one in enumerate(curves)}
    entries: list[tuple[Any, str]] = []
    for one in curves:
        x, (color, marker) = one.sizes * shifts[one.name], one.look
        ax.vlines(x, one.low, one.high, color=color, linewidth=1, alpha=0.55)
        entries.append((ax.plot(x, one.errors, color=color, marker=marker, markersize=4.5)[0], one.name))
    for at, reference in references:
        if not len(at):
            line = ax.axhline(reference.values[0], **reference.style)
        elif len(at) == 1:  # a line through a single point would not show
            (line,) = ax.plot(at * [0.95, 1.05], reference.values.repeat(2), **reference.style)
        else:
            (line,) = ax.plot(at, reference.values, **reference.style)
        entries.append((line, reference.name))
    ax.axhline(allowed, color=_ALLOWED, linewidth=0.8)
    ax.use_sticky_edges = False
    ax.autoscale_view()
    ax.set_ylim(*(ends := ax.get_ylim()))
    entries.append((ax.axhspan(ends[0], allowed, **_MARGIN), "meets the requirement"))
    entries.append((ax.plot(best[1] * shifts[best[0]], best[2], **_RING)[0], "best candidate"))
    ticks = [sizes[0]]
    for size in sizes[1:]:
        if np.log(size / ticks[-1]) > 0.045 * span:
            ticks.append(size)
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{size:g}" for size in ticks])
    ax.set_xlim(sizes[0] / 1.12, sizes[-1] * 1.12)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.grid(axis="y")
    legend(ax, entries)


def draw_costs(
    ax: Axes,
    names: Sequence[str],
    looks: Sequence[Look],
    costs: Floats,
    margin: float,
    best: int,
    relative: bool,
    reference: str,
) -> None:
    """Draw each candidate's cost, as (value, low, high), beside the allowed `margin`; a relative one as a ratio."""
    level = float(relative)
    if relative:
        fit_scale(ax, [costs + level, [level]], "x")
    for row, ((value, low, high), (color, marker)) in enumerate(zip(costs + level, looks, strict=True)):
        ax.plot([low, high], [row, row], color=color, linewidth=1.6, solid_capstyle="butt")
        ax.plot(value, row, color=color, marker=marker, markeredgecolor="white", markeredgewidth=0.5, markersize=6.5)
    ax.plot(costs[best, 0] + level, best, **_RING)
    full = ax.axvline(level, color=INK, linewidth=1.1, zorder=1)
    ax.axvline(level + margin, color=_ALLOWED, linewidth=0.8)
    ax.use_sticky_edges = False
    ax.autoscale_view()
    ax.set_xlim(*(ends := ax.get_xlim()))
    allowed = ax.axvspan(ends[0], level + margin, **_MARGIN)
    ax.set_yticks(range(len(names)), [literal(name, 34) for name in names])
    ax.set_ylim(len(names) - 0.3, -0.7)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}" if relative else f"{100 * x:+.3g}" if x else "0"))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
    legend(ax, [(full, reference), (allowed, "meets the requirement")])
