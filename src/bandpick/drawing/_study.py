"""The figures of a recommendation: the bands, what they cost, and how well they predict."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator
from scipy.optimize import isotonic_regression

from bandpick._arrays import Floats, Indices
from bandpick.drawing._methods import Series
from bandpick.drawing._scales import Reference, fit_scale
from bandpick.drawing._spectra import Abscissa, shade_columns
from bandpick.drawing._style import FAINT, INK, MUTED, Look, legend, literal

_MOST_SPECTRA = 30
_MOST_LABELS = 36
_MOST_VECTOR_POINTS = 1000
_MARGIN: dict[str, Any] = {"facecolor": "#e3f2ec", "linewidth": 0, "zorder": 0}
_RING: dict[str, Any] = {"marker": "o", "markersize": 12, "fillstyle": "none", "color": INK, "linestyle": "none"}


def draw_spectra(ax: Axes, abscissa: Abscissa, X: Floats) -> list[tuple[Any, str]]:
    """Draw the mean spectrum over an even sample of the rows. Return the legend's entries."""
    shown = X[np.linspace(0, len(X) - 1, min(len(X), _MOST_SPECTRA)).astype(int)]
    x, spectra = abscissa.trace(shown)
    samples = ax.plot(x, spectra.T, color="#9aa5b1", linewidth=0.45, alpha=0.7)
    (average,) = ax.plot(*abscissa.trace(X.mean(axis=0)), color=INK, linewidth=1.1)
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
    ax: Axes, sizes: Floats, series: Sequence[Series], references: Sequence[Reference], limit: float, best: Floats
) -> None:
    """Draw error against size, shade from the first reference up to `limit`, and ring the point `best`."""
    fit_scale(ax, [*(one.centre for one in series), *(one.values for one in references)], linear_up_to=5)
    entries: list[tuple[Any, str]] = []
    for one in series:
        entries.append((ax.plot(sizes, one.centre, color=one.look.color, marker=one.look.marker)[0], one.name))
    for reference in references:
        if len(reference.values) == 1:
            entries.append((ax.axhline(reference.values[0], **reference.style), reference.name))
        else:
            entries.append((ax.plot(sizes, reference.values, **reference.style)[0], reference.name))
    entries.append((ax.axhspan(references[0].values[0], limit, **_MARGIN), "margin"))
    entries.append((ax.plot(*best, **_RING)[0], "best candidate"))
    ax.set_xscale("log")
    ax.set_xticks(sizes, [f"{size:g}" for size in sizes])
    ax.set_xlim(sizes[0] / 1.1, sizes[-1] * 1.1)
    ax.xaxis.set_minor_locator(NullLocator())
    ax.use_sticky_edges = False
    ax.grid(axis="y")
    legend(ax, entries)


def draw_costs(
    ax: Axes, names: Sequence[str], looks: Sequence[Look], costs: Floats, margin: float, best: int, relative: bool
) -> None:
    """Draw each candidate's cost, a row of (value, low, high), beside the margin; a relative one as a ratio."""
    level = float(relative)
    if relative:
        fit_scale(ax, [costs + level, [level]], "x")
    for row, ((value, low, high), (color, marker)) in enumerate(zip(costs + level, looks, strict=True)):
        ax.plot([low, high], [row, row], color=color, linewidth=1.6, solid_capstyle="butt")
        ax.plot(value, row, color=color, marker=marker, markeredgecolor="white", markeredgewidth=0.5, markersize=6.5)
    ax.plot(costs[best, 0] + level, best, **_RING)
    full = ax.axvline(level, color=INK, linewidth=1.1, zorder=1)
    allowed = ax.axvspan(level, level + margin, **_MARGIN)
    ax.use_sticky_edges = False
    ax.set_yticks(range(len(names)), [literal(name, 34) for name in names])
    ax.set_ylim(len(names) - 0.3, -0.7)
    ax.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}" if relative else f"{100 * x:+.3g}" if x else "0"))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="x")
    legend(ax, [(full, "full spectrum"), (allowed, "margin")])


def draw_predictions(ax: Axes, measured: Floats, predicted: Floats, full: Floats, color: str) -> None:
    """Draw predictions against measured values on equal scales, over those from the full spectrum."""
    entries = _draw_points(ax, measured, predicted, full, color)
    limits = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot(limits, limits, color=MUTED, linewidth=0.7, zorder=1)
    ax.set(xlim=limits, ylim=limits, ylabel="Predicted")
    legend(ax, entries, loc="upper left", handletextpad=0, borderpad=0)


def draw_residuals(ax: Axes, measured: Floats, predicted: Floats, full: Floats, color: str) -> None:
    """Draw the errors, which show the bias and curvature that a good fit hides along its diagonal."""
    _draw_points(ax, measured, predicted - measured, full - measured, color)
    ax.axhline(0, color=MUTED, linewidth=0.7, zorder=1)
    ax.set_ylabel("Predicted minus measured")


def _draw_points(ax: Axes, measured: Floats, own: Floats, full: Floats, color: str) -> list[tuple[Any, str]]:
    style: dict[str, Any] = {"linestyle": "none", "marker": "o", "markeredgewidth": 0}
    style |= {"markersize": 4 if len(measured) < 300 else 2.5, "rasterized": len(measured) > _MOST_VECTOR_POINTS}
    (behind,) = ax.plot(measured, full, color=FAINT, **style)
    (front,) = ax.plot(measured, own, color=color, alpha=0.75, **style)
    ax.set_xlabel("Measured")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return [(front, "best candidate"), (behind, "full spectrum")]
