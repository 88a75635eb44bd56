"""A new study: the file as it was read, and the questions."""

from typing import Any

import numpy as np
from flask import Blueprint, render_template, request, url_for

from bandpick._arrays import Floats, Mask
from bandpick.app import _plots
from bandpick.app._commands import Options
from bandpick.app._workspace import REFUSALS, Opened
from bandpick.app.pages._forms import Problem, fields_by_heading, given_options, workspace
from bandpick.data import Columns, bands_and_dates, in_axis_range
from bandpick.models.sensors import SENSORS

page = Blueprint("new", __name__)
_ASKED = {"target", "axis_range", "max_error", "margin", "target_unit", "fwhm", "select"}  # these have questions


@page.get("/new")
def show() -> str:
    options = given_options()
    opened, problem = _as_far_as_possible(options)
    if opened and "target" not in options and len(targets := _targets(opened)) == 1 and opened.table.axis is not None:
        options["target"] = [targets[0]["name"]]
        opened, problem = _as_far_as_possible(options)
    folded = {name: one for name, one in workspace().run.parameters.items() if name not in _ASKED}
    reading = workspace().inspect.parameters
    return render_template(
        "new.html",
        options=options,
        problem=problem,
        opened=opened,
        sensors=list(SENSORS),
        reading_fields=fields_by_heading(one for name, one in folded.items() if name in reading),
        study_fields=fields_by_heading(one for name, one in folded.items() if name not in reading),
        **_shown(opened, options) if opened else {},
    )


@page.post("/new")
def start() -> dict[str, str]:
    options = given_options()
    axis = workspace().open(_without(options, "axis_range")).table.axis
    if axis is not None and not (kept := _kept(axis, options)).all():
        if not kept.any():
            raise ValueError("The whole spectrum is left out. Put a range back.")
        options["axis_range"] = _ranges(axis, kept)
    return {"go": url_for("study.show", name=workspace().start(options).name)}


def _as_far_as_possible(options: Options) -> tuple[Opened | None, Problem | None]:
    """The whole axis stays on the plot, and so do the spectra if only the target is refused."""
    try:
        return workspace().open(_without(options, "axis_range")), None
    except REFUSALS as error:
        opened = _as_far_as_possible(_without(options, "target"))[0] if "target" in options else None
        return opened, Problem.of(error, options if opened else _without(options, "target"))


def _shown(opened: Opened, options: Options) -> dict[str, Any]:
    table = opened.table
    columns = Columns(table.X.shape[1], table.axis, table.unit, table.feature_names)
    return {
        "plot": _plots.spectra(table.X, columns, table.y, table.classes),
        "targets": _targets(opened),
        "left_out": [] if table.axis is None else _ranges(table.axis, ~_kept(table.axis, options)),
        "is_series": columns.are_named and bands_and_dates(columns.labels.tolist()) is not None,
    }


def _targets(opened: Opened) -> list[dict[str, Any]]:
    return [one for one in opened.facts["other_columns"] if one["role"] in (None, "target") and one["n_distinct"] > 1]


def _without(options: Options, name: str) -> Options:
    return {other: texts for other, texts in options.items() if other != name}


def _kept(axis: Floats, options: Options) -> Mask:
    """The page speaks of the ranges that are left out, and the command of those that are kept."""
    kept = np.ones(len(axis), dtype=bool)
    if "axis_range" in options:
        kept = in_axis_range(axis, [text.split(":") for text in options["axis_range"]])
    for text in request.values.getlist("leave_out"):
        low, high = sorted(map(float, text.split(":")))
        kept &= (axis < low) | (high < axis)
    return kept


def _ranges(axis: Floats, chosen: Mask) -> list[str]:
    order = np.argsort(axis)
    runs = np.split(order, np.flatnonzero(np.diff(chosen[order])) + 1)
    ends = (axis[run[[0, -1]]] for run in runs if chosen[run[0]])
    return [":".join(np.format_float_positional(end, trim="-") for end in pair) for pair in ends]
