"""A study's model in use: its files, predictions for new spectra, and validating or adapting it with lab values."""

import io
import itertools
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from flask import Blueprint, Response, abort, render_template, request, send_file, url_for

from bandpick.app._commands import Options
from bandpick.app._studies import StudyFolder
from bandpick.app._workspace import REFUSALS, cautions
from bandpick.app.pages._forms import Problem, fields_by_heading, given_options, study_named, workspace
from bandpick.data import Dataset, write_csv
from bandpick.export import ExportedModel, adaptation_words, load_model, predict_file, read_samples
from bandpick.study import CANDIDATE, MODEL

page = Blueprint("use", __name__, url_prefix="/studies/<name>/use")
_MOST_ROWS = 200
_OF_LAB_VALUES = ("target", "targets_from", "group")


@page.get("/")
def show(name: str) -> str:
    study, options = study_named(name), given_options()
    shown: dict[str, Any] = {"advice": study.advice, "models": _models(study), "model": None}
    if shown["models"]:
        shown["model"] = model = _model(study)
        shown["adaptation"] = list(adaptation_words(model)) if model.adaptations else []
        with cautions() as shown["cautions"]:
            shown |= _applied(model, options) if "file" in options else {}
    reading, offered = workspace().inspect.parameters, workspace().validate.parameters
    fields = fields_by_heading(one for name, one in offered.items() if name in reading)
    return render_template("use.html", study=study, options=options, fields=fields, most_rows=_MOST_ROWS, **shown)


@page.get("/model.json")
def model_file(name: str) -> Response:
    return _download(name, "model.json", _model(study_named(name)).save)


@page.get("/model.c")
def c_file(name: str) -> Response:
    return _download(name, "model.c", _model(study_named(name)).write_c)


@page.get("/predictions.csv")
def predictions(name: str) -> Response:
    table = _predictions(_model(study_named(name)), given_options())
    return _download(name, "predictions.csv", lambda path: write_csv(table, path))


@page.get("/certificate.html")
def certificate(name: str) -> Response:
    model, options = _model(study_named(name)), given_options()
    result = model.validate(_with_lab_values(model, options), _limit(options))
    return _download(name, "certificate.html", result.write_report)


@page.post("/adapt")
def adapt(name: str) -> dict[str, str]:
    study = study_named(name)
    model = _model(study)
    adapted = model.adapt(_with_lab_values(model, given_options()))
    with study.lock:
        paths = (study.path / f"adapted-{number}.json" for number in itertools.count(1))
        path = adapted.save(next(path for path in paths if not path.exists()))
    return {"go": url_for("use.show", name=name, use=path.name)}


def _models(study: StudyFolder) -> dict[str, str]:
    """The words for each model file in the folder."""
    adapted = sorted(study.path.glob("adapted-*.json"), key=lambda path: path.stat().st_mtime)
    words = {MODEL: "The recommended model", CANDIDATE: "The best candidate, which is not recommended"}
    words |= {path.name: f"Adapted model {path.stem.removeprefix('adapted-')}" for path in adapted}
    return {name: text for name, text in words.items() if (study.path / name).exists()}


def _model(study: StudyFolder) -> ExportedModel:
    name = request.values.get("use", MODEL)
    return load_model(study.path / name) if name in _models(study) else abort(404)


def _applied(model: ExportedModel, options: Options) -> dict[str, Any]:
    try:
        shown = {"predictions": _on_the_page(_predictions(model, options), model)}
    except REFUSALS as error:
        return {"problem": Problem.of(error, options)}
    try:
        dataset = _with_lab_values(model, options)
    except REFUSALS as error:
        return shown | {"no_lab_values": str(error)}
    try:
        return shown | {"validation": model.validate(dataset, _limit(options))}
    except REFUSALS as error:
        return shown | {"not_validated": str(error)}


def _predictions(model: ExportedModel, options: Options) -> pd.DataFrame:
    return predict_file(model, check=False, readings=None, **_of_spectra(options))


def _on_the_page(table: pd.DataFrame, model: ExportedModel) -> pd.DataFrame:
    """The file has all digits, and the probability of every class."""
    if model.classes is None and model.error:
        decimals = max(2 - math.floor(math.log10(model.error)), 0)  # three digits of the error
        numbers = table.iloc[:, 1:].select_dtypes(float)
        return table.assign(**numbers.map(lambda value: f"{value:.{decimals}f}", "ignore"))
    if model.classes is None or "confidence" not in table:
        return table
    table = table.drop(columns=[f"p_{label}" for label in model.classes])
    return table.assign(confidence=table["confidence"].map(lambda share: f"{min(share, 0.999):.1%}", "ignore"))


def _of_spectra(options: Options) -> dict[str, Any]:
    return {name: value for name, value in _reading(options).items() if name not in _OF_LAB_VALUES}


def _with_lab_values(model: ExportedModel, options: Options) -> Dataset:
    return read_samples(model, labelled=True, **_reading(options))


def _reading(options: Options) -> dict[str, Any]:
    values = workspace().reading(workspace().inspect.arguments(options))
    return {name: value for name, value in values.items() if name == "path" or name in workspace().validate.parameters}


def _limit(options: Options) -> float | None:
    return float(options["max_error"][0]) if "max_error" in options else None


def _download(study_name: str, file_name: str, write: Callable[[Path], object]) -> Response:
    with tempfile.TemporaryDirectory(dir=workspace().uploads.scratch) as folder:
        write(path := Path(folder) / file_name)
        content = io.BytesIO(path.read_bytes())
    stem = Path(request.args.get("use", MODEL)).stem
    prefix = study_name if stem == Path(MODEL).stem else f"{study_name}-{stem}"
    return send_file(content, download_name=f"{prefix}-{file_name}", as_attachment=True)
