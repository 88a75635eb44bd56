"""The figures that show single samples: predicted against measured, the residuals, and the distances of the spectra."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from bandpick._arrays import Floats, Indices, Mask
from bandpick.drawing._style import ACCENT, CONTRAST, INK, MUTED, PALETTE, as_svg, figure_of, legend, literal

_MOST_VECTOR_POINTS = 1000
_MOST_HOVERED = 1500  # in one figure
_MOST_RINGS = 100
_MOST_LABELS = 8
_POINTS_PER_INCH = 72
_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 0.7, "zorder": 1}
_RING: dict[str, Any] = {"marker": "o", "markersize": 8, "fillstyle": "none", "markeredgewidth": 0.7, "color": INK}


class Samples(NamedTuple):
    """What is known of the points of a figure, one per sample."""

    names: Sequence[Any]
    outliers: Sequence[int] | Indices = ()  # row numbers, the worst first
    test: Mask | None = None
    batches: Any = None


def _draw_fit(left: Axes, right: Axes, samples: Samples, measured: Floats, predicted: Floats) -> None:
    _draw_samples(left, samples, measured, predicted)
    limits = min(left.get_xlim()[0], left.get_ylim()[0]), max(left.get_xlim()[1], left.get_ylim()[1])
    left.plot(limits, limits, **_LINE)
    left.set(xlim=limits, ylim=limits, xlabel="Measured", ylabel="Predicted")
    entries = _draw_samples(right, samples, measured, predicted - measured)
    right.axhline(0, **_LINE)
    right.set(xlabel="Measured", ylabel="Predicted minus measured")
    for axis in (left.xaxis, left.yaxis, right.xaxis, right.yaxis):
        axis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    _name_outliers(right, samples, measured, predicted - measured)  # here they stand clear of the others
    legend(right, entries, handletextpad=0.2)


def _draw_distances(ax: Axes, samples: Samples, x: Floats, y: Floats) -> None:
    ax.set(xscale="log", yscale="log")
    entries = _draw_samples(ax, samples, x, y)
    ax.axvline(1, linestyle="--", **_LINE)
    entries.append((ax.axhline(1, linestyle="--", **_LINE), "limit"))
    ax.set_xlim(min(ax.get_xlim()[0], 0.08), max(ax.get_xlim()[1], 1.5))
    ax.set_ylim(min(ax.get_ylim()[0], 0.08), max(ax.get_ylim()[1], 1.5))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(LogLocator(numticks=8))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.set(xlabel="Hotelling's T² as a multiple of its limit", ylabel="Residual Q as a multiple of its limit")
    _name_outliers(ax, samples, x, y)
    legend(ax, entries, handletextpad=0.4)


def fit_svg(samples: Samples, measured: Floats, predicted: Floats, title: str, name: str) -> str:
    """Predicted against measured beside the residuals, as an `<svg>` element. `name` is as for `as_svg`."""

    def draw(left: Axes, right: Axes) -> None:
        _draw_fit(left, right, samples, measured, predicted)
        left.set_title(literal(title, 36))

    errors = predicted - measured
    return _with_names(draw, name, (7.5, 3.1), samples, [(measured, predicted), (measured, errors)], np.abs(errors))


def distances_svg(samples: Samples, t2: Floats, q: Floats, t2_limit: float, q_limit: float) -> str:
    """Q against Hotelling's T², each as a multiple of its limit, as an `<svg>` element."""
    x, y = np.maximum([t2 / t2_limit, q / q_limit], 1e-3)  # a logarithmic scale has no room for 0
    draw = partial(_draw_distances, samples=samples, x=x, y=y)
    return _with_names(draw, "distances", (7.5, 3.4), samples, [(x, y)], np.maximum(x, y))


def _draw_samples(ax: Axes, samples: Samples, x: Floats, y: Floats) -> list[tuple[Any, str]]:
    """Colour tells the batches apart, and shape the test set. Return the legend's entries."""
    test = np.zeros(len(x), dtype=bool) if samples.test is None else np.asarray(samples.test)
    style: dict[str, Any] = {"linestyle": "none", "markeredgewidth": 0}
    entries: list[tuple[Any, str]] = []
    colors, key = np.where(test, CONTRAST, ACCENT), (ACCENT, CONTRAST)
    if samples.batches is not None:
        codes, batches = pd.factorize(np.asarray(samples.batches), sort=True)
        if len(batches) <= len(PALETTE):
            colors, key = np.array(PALETTE)[codes], (MUTED, MUTED)
            dots = (Line2D([], [], marker="o", color=color, **style) for color in PALETTE)
            entries += zip(dots, map(str, batches), strict=False)
    size = 4 if len(x) < 300 else 3 if len(x) < 3000 else 1.5
    for side, marker, key_color, name in zip((~test, test), "o^", key, ("validation", "test set"), strict=True):
        shape: dict[str, Any] = {"marker": marker, "markersize": size * (1.25 if marker == "^" else 1), "alpha": 0.75}
        for color in pd.unique(colors[side]):
            rows = side & (colors == color)
            ax.plot(x[rows], y[rows], color=color, rasterized=len(x) > _MOST_VECTOR_POINTS, **shape, **style)
        if test.any():
            entries.append((Line2D([], [], marker=marker, color=key_color, **style), name))
    if len(ringed := np.asarray(samples.outliers, dtype=int)[:_MOST_RINGS]):
        entries.append((ax.plot(x[ringed], y[ringed], linestyle="none", **_RING)[0], "outlier"))
    return entries


def _name_outliers(ax: Axes, samples: Samples, x: Floats, y: Floats) -> None:
    """Write the names of the worst outliers beside them, but none over another."""
    taken: list[tuple[float, float, float]] = []
    to_axes, names = ax.transData + ax.transAxes.inverted(), np.asarray(samples.names, dtype=object)
    style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 7.5, "va": "center", "annotation_clip": False}
    width = 0.8 * ax.bbox.width / ax.figure.dpi * _POINTS_PER_INCH  # a legend takes the rest
    for row in samples.outliers[:_MOST_LABELS]:
        text, (across, up) = literal(names[row], 14), to_axes.transform((x[row], y[row]))
        length = (8 + 4.8 * len(text)) / width
        for side in (1, -1):
            start, end = sorted([across, across + side * length])
            is_free = all(abs(up - height) > 0.05 or end < left or start > right for left, right, height in taken)
            if is_free and start >= 0 and end <= 1:
                taken.append((start, end, up))
                align = "left" if side > 0 else "right"
                ax.annotate(text, (x[row], y[row]), (6 * side, 0), ha=align, **style).set_in_layout(False)
                break


def _with_names(
    draw: Callable[..., None],
    name: str,
    size: tuple[float, float],
    samples: Samples,
    panels: list[tuple[Floats, Floats]],
    extremeness: Floats,
) -> str:
    """The figure, under invisible circles whose `<title>` a browser shows. Of very many, the most extreme get one."""
    axes: list[Axes] = []

    def draw_and_keep(*new_axes: Axes) -> None:
        axes.extend(new_axes)
        draw(*new_axes)

    markup = as_svg(draw_and_keep, name, size, len(panels))
    ranked = pd.unique(np.r_[np.asarray(samples.outliers, dtype=int), np.argsort(-extremeness)])
    rows = ranked[: _MOST_HOVERED // len(panels)][::-1]  # the last circle lies on top
    titles, circles = _titles(samples, rows), []
    for ax, (x, y) in zip(axes, panels, strict=True):
        shares = (ax.transData + figure_of(ax).transFigure.inverted()).transform(np.column_stack([x[rows], y[rows]]))
        places = ([0, 1] + shares * [1, -1]) * size * _POINTS_PER_INCH
        circles += [
            f'<circle cx="{across:.1f}" cy="{down:.1f}" r="3"><title>{title}</title></circle>'
            for (across, down), title in zip(places, titles, strict=True)
        ]
    return f'{markup[: markup.rindex("</svg>")]}<g fill="none" pointer-events="all">{"".join(circles)}</g></svg>\n'


def _titles(samples: Samples, rows: Indices) -> list[str]:
    texts = [str(name)[:80] for name in np.asarray(samples.names, dtype=object)[rows]]
    if samples.batches is not None:
        batches = np.asarray(samples.batches)[rows]
        texts = [f"{text} ({str(batch)[:40]})" for text, batch in zip(texts, batches, strict=True)]
    return [html.escape(re.sub(r"[\x00-\x1f\x7f]", " ", text)) for text in texts]
