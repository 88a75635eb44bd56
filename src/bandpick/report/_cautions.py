"""What a careful reader of the tables would point out."""

from collections.abc import Iterable, Iterator
from typing import Any

from bandpick._labels import id_text
from bandpick._wording import joined
from bandpick.data import label_text
from bandpick.recipes import EVENLY_SPACED
from bandpick.report._details import departures
from bandpick.report._tables import by_class
from bandpick.report._terms import (
    figure,
    like_error,
    samples,
    some_of,
    unit,
)
from bandpick.selectable import EarliestDates
from bandpick.verdict import Assessment, Contender

_FEW_SAMPLES = 30
_POOR_RECALL = 0.5


def cautions(study: Assessment) -> list[str]:
    """All notes, those that bear most on the decision first."""
    first, of_data = [*_about_the_run(study)], study.findings.notes
    if study.outcome == "no_signal":
        return [*first, *of_data, *_about_samples(study)]
    merit = [
        *departures(study, "test"),
        *_about_classes(study),
        *_about_samples(study),
        *departures(study, "validation"),
    ]
    return [
        *first,
        *of_data,
        *merit,
        *_about_batches(study),
        *([] if study.recommends_full else _about_the_choice(study)),
    ]


def _about_the_run(study: Assessment) -> Iterator[str]:
    if study.findings.is_close_call:
        others = "other splits of the same data" if study.dataset.batches is None else "slightly different data"
        yield f"This is a close call: {others} could give another outcome."
    if study.dataset.batches is None and study.dataset.design.n_samples < _FEW_SAMPLES:
        yield f"With only {samples(study)}, the intervals are rough."
    for failed in study.candidates.query("standing == 'failed'").itertuples():
        yield (
            f"{failed.method} with {study.selectable.counted(failed.n_bands)} failed in some splits and was left out; "
            "the results list the failures."
        )
    if study.findings.unexportable:
        yield study.findings.unexportable


def _about_samples(study: Assessment) -> Iterator[str]:
    found = study.findings
    if (
        not study.dataset.classes
        and study.dataset.batches is None
        and not study.recommends_full
        and found.largest_share > max(0.25, 15 / study.dataset.design.n_samples)
    ):
        loss = "squared error" if study.settings["metric"] == "rmse" else "error"
        yield f"One sample makes {found.largest_share:.0%} of the {loss}. Check its spectrum and its reference value."
    if found.error_without_outliers is not None:
        faults = {
            "reference": "Misclassified whenever held out" if study.dataset.classes else "Very large residuals",
            "spectrum": f"{'Inputs' if study.dataset.columns.are_named else 'Spectra'} far from the rest",
        }
        named = [f"{faults[str(kind)]}: {_named(rows['id'])}." for kind, rows in study.outliers.groupby("kind")]
        count = study.outliers["row"].nunique()
        yield (
            f"{count} {'row is an outlier, and was' if count == 1 else 'rows are outliers, and were'} kept. "
            f"{' '.join(named)} Exclude a sample only if you find a fault in it."
        )
    if found.test and found.test["outliers"] and not study.dataset.classes:
        ids = [found.test["ids"][row] for row in found.test["outliers"]]
        yield f"Very large residuals in the test set: {_named(ids)}."


def _named(ids: Iterable[Any]) -> str:
    names = list(dict.fromkeys(map(id_text, ids)))
    return f"sample{'s' * (len(names) > 1)} {some_of(names)}"


def _about_batches(study: Assessment) -> Iterator[str]:
    merits = study.findings.full_merit_by_batch if study.recommends_full else study.findings.merit_by_batch
    for target in dict.fromkeys(merit["target"] for merit in merits):
        batches = {one["rows"]: one["figures"] for one in merits if one["target"] == target}
        hardest = "The hardest " + {"time": "period", "places": "place"}.get(study.validated_on, "batch")
        if study.dataset.classes:
            name, worst = min(batches.items(), key=lambda batch: batch[1]["accuracy"])
            yield f"{hardest} is '{name}', with an accuracy of {worst['accuracy']:.1%}."
        else:
            name, worst = max(batches.items(), key=lambda batch: batch[1]["rmse"])
            yield (
                f"{hardest}{f' for {target}' * (study.dataset.n_targets > 1)} is '{name}', with an RMSE of "
                f"{figure(study, worst['rmse'])} and a bias of {like_error(study, worst['bias'], worst['rmse'], '+')}."
            )


def _about_classes(study: Assessment) -> Iterator[str]:
    rows = (row for row in by_class(study) if row["n"])
    if missed := [str(row["class"]) for row in rows if max(row["recall"], row["full_recall"]) < _POOR_RECALL]:
        yield f"Fewer than half of the samples are recognised in these classes: {some_of(missed)}."


def _about_the_choice(study: Assessment) -> Iterator[str]:
    if unsteady := int((study.band_table["chosen"] < 0.5).sum()):
        whole = f"{len(study.bands)} bands" if study.indices else study.selectable.counted(study.n_bands)
        which = f"The {study.selectable.noun()}" if len(study.bands) == 1 else f"{unsteady} of the {whole}"
        has_regions = (study.band_table["region_low"] != study.band_table["region_high"]).any()
        yield (
            f"{which} {'was' if unsteady == 1 else 'were'} chosen in fewer than half of the splits"
            f"{', even counting close neighbours' * bool(has_regions)}. "
            f"Others may do as well, so do not interpret {'that choice' if unsteady == 1 else 'those choices'}."
        )
    baselines = study.baselines
    even = baselines[(baselines["method"] == EVENLY_SPACED) & (baselines["size"] == study.findings.size)]
    if (even["error"] <= study.error).any() and not isinstance(study.selectable, EarliestDates):
        others = (
            "Two evenly spaced bands per index"
            if study.indices
            else f"As many evenly spaced {study.selectable.noun(2)}"
        )
        error = even["error"].iloc[0]
        standing = "better" if error < study.held_out_error else "about as well"
        note = f"{others} do {standing} ({figure(study, error)}), so the search added nothing."
        yield note + (f" They are {_evenly_spaced(study)}." if standing == "better" else "")


def _evenly_spaced(study: Assessment) -> str:
    """The bands or groups of the evenly spaced baseline, at the size of the best candidate."""
    columns = study.held_out.selections(Contender(EVENLY_SPACED, study.findings.size))[0]
    labels = study.selectable.labels or study.held_out.offered.columns.labels
    return joined([*dict.fromkeys(label_text(labels[column]) for column in columns)]) + unit(study)
