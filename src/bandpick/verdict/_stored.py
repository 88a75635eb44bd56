"""Read the findings that are stored with a study's results, in any released version."""

from dataclasses import fields
from typing import Any

import numpy as np

from bandpick.criteria import criterion_for
from bandpick.export import ExportedModel
from bandpick.models.variation import ZEROED, checked_tolerances
from bandpick.recipes import FULL_SPECTRUM
from bandpick.verdict._findings import VERSION, Findings
from bandpick.verdict._held_out import Contender, HeldOut
from bandpick.verdict._review import review


def stored_findings(held_out: HeldOut, source: str) -> Findings:
    """The findings that `recommend` kept with the records."""
    stored = held_out.state.annotation.get("advice")
    if stored is None:
        raise ValueError(
            f"{source} holds no verdict: it is a plain benchmark, or a study that did not finish. "
            "To finish a study, repeat its call or command."
        )
    if stored["version"] > VERSION:
        raise ValueError(
            f"{source} holds a verdict in format {stored['version']}, from a newer bandpick. Upgrade bandpick."
        )
    if stored["version"] == 1:
        stored = _from_version_1(stored, held_out)
    if stored["version"] <= 2:
        stored = _from_version_2(stored)
    return Findings(**{field.name: stored[field.name] for field in fields(Findings) if field.name in stored})


def _from_version_1(stored: dict[str, Any], held_out: HeldOut) -> dict[str, Any]:
    """Version 1 knew only PLS, one metric per kind of target, and sizes as asked for. The rest is in the records."""
    dataset = held_out.dataset
    criterion = criterion_for(None, dataset.classes)
    contenders = Contender(stored["method"], stored["n_bands"]), Contender(FULL_SPECTRUM)
    validation, full_spectrum = (held_out.predictions(one) for one in contenders)
    fitted = (
        None
        if stored["model"] is None
        else ExportedModel.from_document(stored["model"], "The study's model").predict(dataset.X)
    )
    unknown = dict.fromkeys(["model", "fgroups", "sensor", "indices"])
    return stored | {
        "settings": stored["settings"] | unknown | {"metric": criterion.key, "reference": "same", "exclude": []},
        "size": stored["n_bands"],
        "n_bands": len(stored["bands"]),
        "bands": [band | _width(band["band"], stored["settings"]) for band in stored["bands"]],
        "columns": [band["column"] for band in stored["bands"]],
        **{table: [row | {"size": row["n_bands"]} for row in stored[table]] for table in ("candidates", "baselines")},
        **review(dataset, criterion, dataset.X, fitted, validation, full_spectrum, None),
    }


def _from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """Its settings describe objects in words, and hold more than the arguments."""
    settings = {name: value for name, value in stored["settings"].items() if name not in ("n_folds", "versions")}
    later: dict[str, Any] = dict.fromkeys(["max_error", "target_unit", "product", "instrument", "reference_method"])
    later |= {"tolerances": None, "zeroed": ZEROED, "spectra": None, "standards": None}
    if settings["fwhm"] is not None or settings["sensor"] is not None:  # all units were alike, and averaged any values
        later |= {"tolerances": checked_tolerances(0), "zeroed": 0, "spectra": "light"}
    return stored | {"settings": settings | later | {"model": [settings["model"] or "pls"], "validation": "given"}}


def _width(centre: float, settings: dict[str, Any]) -> dict[str, float]:
    if settings["fwhm"] is None:
        return {}
    widths = np.ravel(settings["fwhm"])
    return {"fwhm": float(widths[0 if len(widths) == 1 else np.abs(np.subtract(settings["centres"], centre)).argmin()])}
