"""The calendar of a time series: the dates on offer, and those that were chosen."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bandpick._arrays import Floats, Mask
from bandpick.drawing._style import GRID, MUTED, legend, literal

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_FIRST_DAY, _LAST_DAY = date(1900, 1, 1).toordinal(), date(2100, 1, 1).toordinal()
_MOST_TICKS, _MOST_MONTHS = 36, 13
_BELOW, _BAR = 0.14, 0.36  # of the distance between two rows


def calendar_size(times: Floats) -> tuple[float, float]:
    """The inches that the calendar needs."""
    days = _days(times)
    return 7.5, 1.8 if days is None else 0.8 + 0.75 * len({day.year for day in days})


def draw_calendar(ax: Axes, times: Floats, labels: Sequence[str], chosen: Mask, gaps: Floats, color: str) -> None:
    """Mark each of the sorted `times`, in one row per year if they are calendar dates, and else on one line.

    A bar below each shows the share of its values that are `gaps`.
    """
    days = _days(times)
    x, y = _on_a_line(ax, times, labels, chosen) if days is None else _by_year(ax, days, chosen)
    style: dict[str, Any] = {"linestyle": "none", "marker": "o", "clip_on": False}
    (others,) = ax.plot(x[~chosen], y[~chosen], color=MUTED, markerfacecolor="white", markeredgewidth=0.8, **style)
    (kept,) = ax.plot(x[chosen], y[chosen], color=color, markersize=9, **style)
    ax.tick_params(length=0)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.grid(axis="y", linewidth=2)
    entries: list[Any] = [(kept, "chosen"), (others, "not chosen")]
    if gaps.any():
        width = 0.008 * np.ptp(ax.get_xlim())
        ax.bar(x, _BAR, width, bottom=y + _BELOW, color=GRID)
        bars = ax.bar(x, _BAR * gaps, width, bottom=y + _BELOW, color=MUTED)
        ax.set_ylim(y.max() + _BELOW + _BAR + 0.05, -0.4 - 0.1 * (days is not None))
        entries.append((bars[0], "share that is cloudy or missing"))
    legend(ax, entries, below=True)


def label_times(ax: Axes, times: Floats, labels: Sequence[str]) -> None:
    """Name some of the sorted `times` on the x axis: months for calendar dates, and else their labels."""
    if (days := _days(times)) is None:
        step = len(times) // _MOST_MONTHS + 1
        ax.set_xticks(times[::step], [literal(label, 12) for label in labels[::step]], fontsize=8)
        return
    months = np.arange(12 * days[0].year + days[0].month - 1, 12 * days[-1].year + days[-1].month)
    firsts = [date(month // 12, month % 12 + 1, 1) for month in months[:: len(months) // _MOST_MONTHS + 1].tolist()]
    names = [_MONTHS[day.month - 1] + f"\n{day.year}" * (days[0].year < days[-1].year) for day in firsts]
    ax.set_xticks([day.toordinal() for day in firsts], names, fontsize=8)


def _days(times: Floats) -> list[date] | None:
    """Calendar dates are counted as by `date.toordinal`. Smaller numbers are days of the year, weeks or steps."""
    are_dates = ((times >= _FIRST_DAY) & (times < _LAST_DAY)).all()
    return [date.fromordinal(int(time)) for time in times] if are_dates else None


def _by_year(ax: Axes, days: list[date], chosen: Mask) -> tuple[Floats, Floats]:
    years, rows = np.unique([day.year for day in days], return_inverse=True)
    x = np.array([day.month - 1 + (day.day - 0.5) / 31 for day in days])
    for place in np.flatnonzero(chosen):
        style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "fontsize": 8, "weight": "bold"}
        ax.annotate(str(days[place].day), (x[place], rows[place]), (0, 8), **style)
    ax.set(xlim=(0, 12), ylim=(len(years) - 0.6, -0.7))
    ax.set_yticks(range(len(years)), map(str, years))
    ax.set_xticks(np.arange(12) + 0.5, _MONTHS)
    ax.vlines(range(13), -0.7, len(years) - 0.6, color="#dfe3e8", linewidth=0.8, zorder=0, clip_on=False)
    return x, rows.astype(float)


def _on_a_line(ax: Axes, times: Floats, labels: Sequence[str], chosen: Mask) -> tuple[Floats, Floats]:
    """The chosen times are named first, and the others where there is room."""
    room, named = np.ptp(times) / _MOST_TICKS, list[int]()
    for place in np.argsort(~chosen, kind="stable"):
        if all(abs(times[place] - times[other]) >= room for other in named):
            named.append(int(place))
    ax.set_xticks(times[named], [literal(labels[place], 12) for place in named], rotation=90, fontsize=8)
    for text, place in zip(ax.get_xticklabels(), named, strict=True):
        text.set(weight="bold") if chosen[place] else text.set(color=MUTED)
    ax.set_yticks([0], [""])
    return times, np.zeros(len(times))
