"""A study while it runs, and its verdict."""

import csv
import io
from typing import Any

from flask import Blueprint, Response, render_template, request, send_file, url_for
from markupsafe import Markup

from bandpick import report
from bandpick.app import _plots
from bandpick.app._commands import as_typed
from bandpick.app._studies import StudyFolder
from bandpick.app.pages._forms import given_options, study_named, workspace
from bandpick.study import BANDS, REPORT

page = Blueprint("study", __name__, url_prefix="/studies/<name>")
_REQUIREMENT = ("max_error", "margin", "target_unit")


@page.get("/")
def show(name: str) -> str:
    study = study_named(name)
    common = {"study": study, "state": study.state, "options": study.options, "command": _command(study)}
    common["error"] = workspace().run.without_flags(study.error or "")
    if common["state"] != "finished":
        return render_template("running.html", **common)
    advice = study.advice
    rows = list(dict.fromkeys(advice.outliers["row"].tolist()))
    return render_template(
        "verdict.html",
        advice=advice,
        tiles=Markup(report.render_report(advice, "tiles.html")),
        outliers=report.outliers(advice),
        plot=_plots.study(advice, rows[: _plots.MOST_OUTLIERS]),
        **common,
    )


@page.get("/progress")
def progress(name: str) -> dict[str, Any]:
    study = study_named(name)
    return {"state": study.state, **(study.run.progress if study.run else {})}


@page.post("/stop")
def stop(name: str) -> dict[str, str]:
    study_named(name).stop()
    return _go(name)


@page.post("/resume")
def resume(name: str) -> dict[str, str]:
    study = study_named(name)
    return _go(workspace().start(study.options, study).name)


@page.post("/judge")
def judge(name: str) -> dict[str, str]:
    study, given = study_named(name), given_options()
    options = {option: texts for option, texts in study.options.items() if option not in _REQUIREMENT}
    options["n_runs"] = [str(study.advice.settings["n_runs"])]  # it keeps its splits, and so must a repetition
    return _go(workspace().start(options | {one: given[one] for one in _REQUIREMENT if one in given}, study).name)


@page.post("/without")
def without(name: str) -> dict[str, str]:
    """A new study, so that the one with all samples stays on record."""
    options, ids = study_named(name).options, io.StringIO()
    csv.writer(ids, lineterminator="").writerow(request.form.getlist("sample"))
    options["exclude"] = [",".join([*options.get("exclude", ()), ids.getvalue()])]
    return _go(workspace().start(options).name)


@page.post("/delete")
def delete(name: str) -> dict[str, str]:
    study_named(name).delete()
    return {"go": url_for("home.show")}


@page.get(f"/<any('{REPORT}', '{BANDS}'):file>")
def download(name: str, file: str) -> Response:
    path = study_named(name).path / file
    response = send_file(path, download_name=f"{name}-{file}", as_attachment="view" not in request.args)
    response.headers["Content-Security-Policy"] = "sandbox; frame-ancestors 'none'"  # the report adds its own policy
    return response


def _go(name: str) -> dict[str, str]:
    return {"go": url_for("study.show", name=name)}


def _command(study: StudyFolder) -> str | None:
    """None if the app's copy of the data is gone. The results hold the data too, so the verdict can still be shown."""
    try:
        return as_typed(workspace().run.arguments(study.options, study.path))
    except ValueError:
        return None
