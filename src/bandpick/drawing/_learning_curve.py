"""A score against the number of features, with the name of each step."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bandpick._arrays import Floats, Indices
from bandpick.drawing._style import ACCENT, CONTRAST, GRID, MUTED, canvas, figure_of, legend, literal

_MOST_NAMES = 40  # that fit side by side when upright
_ROOM = 80  # for characters across the axes


def draw_learning_curve(
    sizes: Indices,
    scores: Floats,
    moves: Sequence[str],
    *,
    band: tuple[Floats, str] | None,
    kept: tuple[int, float] | None,
    stop_reason: str | None,
    score_name: str,
    ax: Axes | None = None,
    save_path: str | os.PathLike[str] | None = None,
) -> Figure:
    """Draw the steps from left to right, in the order in which they were made."""
    backward = sizes[0] > sizes[-1]
    with canvas(ax, save_path) as ax:
        (line,) = ax.plot(sizes, scores, color=ACCENT, marker="o" if len(sizes) <= _MOST_NAMES else None)
        entries: list[tuple[Any, str]] = [(line, "mean over folds")]
        if band is not None and np.isfinite(half_width := band[0]).all():
            shade = ax.fill_between(sizes, scores - half_width, scores + half_width, color=ACCENT, alpha=0.18, lw=0)
            entries.append((shade, band[1]))
        if kept is not None:
            (ring,) = ax.plot(*kept, "o", markersize=12, markerfacecolor="none", color=CONTRAST, markeredgewidth=1.6)
            entries.append((ring, f"kept: {kept[0]} feature{'s' * (kept[0] != 1)}, {kept[1]:.4g}"))
        if stop_reason is not None:
            entries.append((ax.axvline(sizes[-1], color=MUTED, linestyle="--", linewidth=1), "early stop"))
            ax.set_title(literal(f"Stopped early: {stop_reason}", 80))
        ax.set(xlabel="Number of features", ylabel=literal(score_name))
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if len(sizes) <= 12:
            ax.set_xticks(sizes)
        ax.xaxis.set_inverted(bool(backward))
        ax.grid(axis="y")
        _name_steps(ax, sizes, moves)
        legend(ax, entries, loc="lower center")
    return figure_of(ax)


def _name_steps(ax: Axes, sizes: Indices, moves: Sequence[str]) -> None:
    span = max(int(np.ptp(sizes)), 1)
    shown = [0]
    for step in range(1, len(sizes)):
        if abs(sizes[step] - sizes[shown[-1]]) * _MOST_NAMES >= span:
            shown.append(step)
    names = [literal(moves[step], 24) for step in shown]
    gap = np.abs(np.diff(sizes[shown])).min(initial=span) / span
    fits = max(map(len, names)) + 2 <= _ROOM * gap
    top = ax.secondary_xaxis("top")
    top.set_xticks(sizes[shown], names, rotation=0 if fits else 90, fontsize=8.5)
    top.tick_params(length=0)
    top.spines["top"].set_visible(False)
    for size in sizes[shown]:
        ax.axvline(size, color=GRID, linewidth=0.8, zorder=0)
