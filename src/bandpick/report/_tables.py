"""The findings arranged as the rows of the report's tables."""

from typing import Any

import numpy as np
import pandas as pd

from bandpick._plain import in_words
from bandpick.data import label_text
from bandpick.recipes import EVENLY_SPACED, RANDOM_BANDS
from bandpick.report import _terms
from bandpick.verdict import Assessment

_MOST_DRAWN = 20  # candidates in the figure of costs; the table has them all
_MERIT_HEADINGS = {
    **{"n": "Rows", "rmse": "RMSE", "bias": "Bias", "sep": "SEP", "slope": "Slope", "r2": "R²", "rpd": "RPD"},
    **{"rpiq": "RPIQ", "accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "f1_macro": "Macro F1"},
    "kappa": "Kappa",
}


def facts(study: Assessment) -> list[str]:
    """What was studied, in a few words each."""
    data, test = study.dataset, study.findings.test
    found = [_terms.samples(study)]
    if data.batches is not None:
        blocks = {"time": "periods", "places": "areas"}.get(study.validated_on, "batches")
        found.append(f"{data.design.n_batches} {blocks}")
    if test:
        found.append(f"{len(test['ids']):,} test rows")
    found.append(f"{data.X.shape[1]:,} columns")
    if data.axis is not None:
        found[-1] += f", {label_text(data.axis[0])} to {label_text(data.axis[-1])} {data.unit or ''}".rstrip()
    if data.target_names:
        found.append(f"target{'s' * (len(data.target_names) > 1)}: {', '.join(data.target_names)}")
    if data.classes:
        found.append(f"{len(study.confusions['validation'])} classes")
    return found


def merit_headings(study: Assessment) -> list[str]:
    """The headings of the figures of merit."""
    return [_MERIT_HEADINGS[name] for name in study.findings.merit[0]["figures"]]


def merit_cells(study: Assessment, merit: Any) -> list[tuple[str, bool]]:
    """Each figure of one set of rows as text, and whether it departs significantly from what it should be."""
    figures, marked = merit["figures"], {"bias": merit["has_bias"], "slope": merit["has_slope"]}

    def text(name: str, value: float) -> str:
        if pd.isna(value):
            return "n/a"
        if name == "r2" and value < -1:  # as in a batch whose reference values hardly vary
            return "< -1"
        if name in ("rmse", "sep"):
            return _terms.figure(study, value)
        if name == "bias":
            return _terms.like_error(study, value, figures["rmse"], "+")
        return format(value, {"n": ",", "rpd": ".1f", "rpiq": ".1f"}.get(name, ".1%" if "accuracy" in name else ".3f"))

    return [(text(name, value), marked.get(name, False)) for name, value in figures.items()]


def by_class(study: Assessment) -> list[dict[str, Any]]:
    """The figures of each class, beside its recall with the full spectrum."""
    rows = zip(study.findings.merit_by_class, study.findings.full_recall, strict=True)
    return [row | {"full_recall": full} for row, full in rows]


def bands(study: Assessment) -> list[Any]:
    """The rows of the band table; dates in the order of time."""
    order = list(study.selectable.members or ())
    return sorted(study.findings.bands, key=lambda row: order.index(row["band"]) if order else 0)


def columns_of(study: Assessment, group: Any) -> str:
    """The columns of one group, in words."""
    columns = np.sort((study.selectable.members or {})[group])
    return _terms.some_of(study.dataset.columns.text(columns).split(", "))


def ranked(study: Assessment) -> pd.DataFrame:
    """The candidates, the lowest error first."""
    return study.candidates.sort_values(["error", "n_bands"], kind="stable", ignore_index=True)


def baselines(study: Assessment) -> pd.DataFrame:
    """The baselines, the lowest error first. Those that have a size are given at or near the best candidate's."""
    table = study.baselines.sort_values("error", kind="stable")
    has_size = table["method"].isin([EVENLY_SPACED, RANDOM_BANDS])
    if study.indices:  # the others do not count in indices
        table["n_bands"] *= has_size
    return table[~has_size | (table["size"] == table["method"].map(study.size_compared))]


def drawn(study: Assessment) -> pd.DataFrame:
    """The candidates that the figure of costs has room for. The best one is always among them."""
    table = ranked(study)
    return table[table["error"].notna() & ((table.index < _MOST_DRAWN) | table["best"])]


def settings(study: Assessment) -> dict[str, str]:
    """What it takes to repeat the study, under the names of `recommend`'s arguments. Unused options are left out."""
    given = study.settings | {"fgroups": study.settings["fgroups"] and list(study.selectable.members or ())}
    if not study.selectable.device.is_simulated:
        given["noise"] = given["zeroed"] = None
    return {
        name: in_words(value) for name, value in (given | {"versions": study.versions}).items() if value is not None
    }
