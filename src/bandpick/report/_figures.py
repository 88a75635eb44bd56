"""The figures of the choice: the bands, their errors and their stability. Each is an SVG element."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.benchmarking.results import STROKES, look_of
from bandpick.data import Columns, label_text
from bandpick.drawing import (
    MUTED,
    PAIRS_SIZE,
    Abscissa,
    Axes,
    Curve,
    Lane,
    Reference,
    as_svg,
    calendar_size,
    draw_calendar,
    draw_channels,
    draw_costs,
    draw_errors,
    draw_filters,
    draw_lanes,
    draw_pairs,
    draw_spectra,
    label_bands,
    lanes_size,
    legend,
    literal,
    shade_columns,
    without_unselected,
)
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, NO_MODEL, RANDOM_BANDS, WHOLE_SENSOR
from bandpick.report._terms import (
    baseline,
    capital,
    figure,
    reference,
    unit,
)
from bandpick.selectable import EarliestDates
from bandpick.verdict import Assessment

_WIDTH = 7.5
_STROKES = {FULL_SPECTRUM: "solid", WHOLE_SENSOR: "long-dashed"} | STROKES


def bands(study: Assessment) -> str:
    """The bands, or the filters' passbands, over the spectra."""
    abscissa, color, table = _abscissa(study.dataset.columns), _color(study), study.band_table
    labels = [label_text(band) for band in table.get("name", table["band"])]

    def draw(ax: Axes) -> None:
        entries = draw_spectra(ax, abscissa, study.dataset.X)
        abscissa.label(ax)
        mark: Any
        if "fwhm" in table:
            positions = np.asarray(study.bands, dtype=float)
            mark = draw_filters(ax, positions, table["fwhm"].to_numpy(), color)
        elif study.selectable.labels:
            positions, mark = abscissa.positions[table["column"]], shade_columns(ax, abscissa, study.columns, color)
        else:
            columns = _raw_columns(abscissa, study.bands)
            positions, mark = abscissa.positions[columns], shade_columns(ax, abscissa, columns, color)
        label_bands(ax, positions, labels, color)
        entries.insert(0, (mark, "bands of the " * bool(study.indices) + study.selectable.counted(study.n_bands)))
        if len(study.channels) > len(study.columns):
            entries.append((draw_channels(ax, abscissa, np.array(study.findings.channels)), "raw channels needed"))
        ax.set_ylabel("Signal")
        legend(ax, entries, below=True)

    return as_svg(draw, "bands", (_WIDTH, 3.0 if abscissa.names is None else 4.0))


def calendar(study: Assessment, times: dict[Any, float]) -> str:
    """The chosen dates among all `times`."""
    when, kept = np.array(list(times.values())), set(study.band_table["band"])
    labels, chosen = [label_text(group) for group in times], np.array([group in kept for group in times])
    gaps, color = np.array([study.gap_shares[group] for group in times]), _color(study)
    return as_svg(lambda ax: draw_calendar(ax, when, labels, chosen, gaps, color), "calendar", calendar_size(when))


def pairs(study: Assessment) -> str:
    """How well each pair of bands predicts as a single index, with the chosen pairs."""
    found = study.findings
    assert found.pair_scores is not None
    scores, columns = np.array(found.pair_scores["scores"], dtype=float), found.pair_scores["columns"]
    shown = _offered(study).take(np.array(columns))
    chosen = pd.Index(columns).get_indexer(np.array(found.pairs).ravel()).reshape(-1, 2)
    axis = None if shown.are_named else _offered(study).labels[columns]

    def draw(ax: Axes) -> None:
        draw_pairs(ax, scores, chosen, study.settings["indices"], axis, shown.unit, shown.names)

    return as_svg(draw, "pairs", PAIRS_SIZE)


def errors(study: Assessment) -> str:
    """Error against the number of bands, with intervals, the baselines and the margin."""
    scale = 100 if study.dataset.classes else 1
    curves, is_by_date = [], isinstance(study.selectable, EarliestDates)
    for method in study.results.methods:
        rows = study.candidates[study.candidates["method"] == method].sort_values(["n_bands", "size"])
        sizes, *figures = rows[["n_bands", "error", "error_low", "error_high"]].to_numpy(dtype=float).T
        if rows["error"].notna().any():
            curves.append(Curve(method, look_of(study.results, method), sizes, *(scale * one for one in figures)))
    highest = max(study.candidates["error"].max(), study.baselines.query("method != @NO_MODEL")["error"].max())
    references = []
    for method, stroke in _STROKES.items():
        sizes, values = study.baselines.query("method == @method")[["n_bands", "error"]].to_numpy(dtype=float).T
        name = baseline(study, method)
        if method == NO_MODEL and study.mean_error > 2 * highest:  # it would squeeze all else into one line
            name, values = f"{name}: {figure(study, study.mean_error)}, off the scale", values * np.nan
        if len(values) and not (is_by_date and method in (EVENLY_SPACED, RANDOM_BANDS)):
            at = sizes if method in (EVENLY_SPACED, RANDOM_BANDS) else sizes[:0]
            references.append((at, Reference(name, scale * values, stroke)))
    allowed = scale * study.allowed_error

    def draw(ax: Axes) -> None:
        draw_errors(ax, curves, references, allowed, (study.method, study.n_bands, scale * study.held_out_error))
        ax.set(
            xlabel=f"Number of {study.selectable.noun(2)}",
            ylabel=capital(study.error_name) + " (%)" * study.dataset.classes,
        )
        if is_by_date:
            ends, dates = curves[0].sizes.astype(int), [*map(label_text, study.selectable.times or ())]
            ax.set_xscale("linear")
            ax.set_xticks(ends, [literal(dates[end - 1]) for end in ends], rotation=90)
            ax.set_xlabel("Last date that is used")

    return as_svg(draw, "errors", (_WIDTH, max(3.2, 1.8 + 0.19 * len(curves))))


def costs(study: Assessment, ranked: pd.DataFrame) -> str:
    """The cost of each of the `ranked` candidates, with its interval."""
    names = [f"{row.method}, {study.selectable.counted(row.n_bands)}" for row in ranked.itertuples()]
    looks, best = [look_of(study.results, method) for method in ranked["method"]], int(ranked["best"].argmax())
    figures, relative = ranked[["cost", "cost_low", "cost_high"]].to_numpy(dtype=float), not study.dataset.classes

    def draw(ax: Axes) -> None:
        draw_costs(
            ax,
            names,
            looks,
            figures,
            study.criterion.cost(study.allowed_error, study.full_error),
            best,
            relative,
            baseline(study, FULL_SPECTRUM),
        )
        ax.set_xlabel(f"Error as a multiple of that of {reference(study)}" if relative else "Cost in percentage points")

    return as_svg(draw, "costs", (_WIDTH, 0.8 + 0.2 * max(len(ranked), 3)))


def selections(study: Assessment) -> str:
    """How often each method chose each band or group, at the best candidate's size."""
    results, offered, members = study.results, _offered(study), study.selectable.members
    lanes = [Lane(method, look_of(results, method).color, study.shares_chosen(method)) for method in results.methods]
    abscissa = Abscissa(len(members), names=list(members)) if members else _abscissa(offered)
    if study.selectable.device.is_real_sensor:  # its few bands lie too unevenly for bars on the axis
        abscissa = Abscissa(offered.count, names=[label_text(at) + unit(study) for at in offered.labels])
    spectrum = study.mean_spectrum if abscissa.names is None else None
    lanes, abscissa = without_unselected(lanes, abscissa)
    width, height = lanes_size(len(lanes), abscissa)  # with room for a heading, which the page has instead
    return as_svg(lambda ax: draw_lanes(ax, abscissa, lanes, spectrum, "bar"), "selections", (width, height - 0.5))


def _color(study: Assessment) -> str:
    return MUTED if study.outcome == "no_signal" else look_of(study.results, study.method).color


def _offered(study: Assessment) -> Columns:
    """The columns or filters that the methods chose from."""
    return replace(study.held_out.offered.columns, unit=study.dataset.unit)


def _abscissa(columns: Columns) -> Abscissa:
    return Abscissa(columns.count, columns.axis, columns.unit, columns.names)


def _raw_columns(abscissa: Abscissa, labels: Any) -> Indices:
    """The raw column at or nearest each position, or of each name."""
    if abscissa.names is not None:
        return np.array([abscissa.names.index(name) for name in labels])
    return np.array([np.abs(abscissa.positions - float(label)).argmin() for label in labels])
