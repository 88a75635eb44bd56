"""The first page: open a file or the demo, or go back to a study."""

from datetime import datetime
from typing import Any

from flask import Blueprint, render_template, request, url_for

from bandpick.app._studies import StudyFolder
from bandpick.app._workspace import REFUSALS
from bandpick.app.pages._forms import workspace
from bandpick.data import copy_tecator
from bandpick.study import DEMO_SETTINGS

page = Blueprint("home", __name__)
_DEMO: dict[str, Any] = {"target": "fat", "group": "group", **DEMO_SETTINGS}


@page.get("/")
def show() -> str:
    studies = sorted(map(_listed, workspace().studies.values()), key=lambda row: row["started"], reverse=True)
    return render_template("home.html", studies=studies, folder=workspace().folder)


@page.post("/uploads")
def upload() -> dict[str, str]:
    return {"upload": workspace().uploads.add(request.files.getlist("files"), request.form.get("folder", ""))}


@page.post("/demo")
def demo() -> dict[str, str]:
    with workspace().uploads.new_place() as place:
        table = copy_tecator(place)
    return {"go": url_for("new.show", file=workspace().uploads.reference(table), **_DEMO)}


def _listed(study: StudyFolder) -> dict[str, Any]:
    """One damaged study must not hide the others."""
    row = {"name": study.name, "state": study.state, "started": datetime.fromtimestamp(study.path.stat().st_mtime)}
    try:
        row |= {"started": datetime.fromisoformat(study.record["started"]), "options": study.record["options"]}
        return row | (study.verdict if row["state"] == "finished" else {})
    except (*REFUSALS, KeyError) as error:
        return row | {"state": "damaged", "headline": str(error)}
