"""What `recommend` returns."""

import copy
import textwrap
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from bandpick import report
from bandpick._plain import records
from bandpick.benchmarking.results import stored_state
from bandpick.data import write_csv
from bandpick.export import ExportedModel
from bandpick.verdict import Assessment, Findings, HeldOut, stored_findings

_SUMMARY = (
    *("outcome", "headline", "verdict", "notes", "method", "n_bands", "error_name", "error", "naive_error"),
    *("full_error", "mean_error", "cost", "test_error", "full_test_error", "settings", "versions"),
    *("model_name", "reference_name", "n_components", "chance", "samples_needed", "validated_on"),
)
_MOST_NOTES = 3


class Advice(Assessment):
    """Which bands to keep, by which method and at what cost. Printing it gives the verdict in words.

    Get one from `recommend` or `Advice.load`. Every interval is a 90 % interval. The manual's page on the
    verdict explains the figures.

    Attributes
    ----------
    outcome : {"select", "inconclusive", "keep_full_spectrum", "out_of_reach", "no_signal"}
        The kind of verdict.
    headline : str
        The verdict in one sentence.
    verdict, notes : list of str
        The paragraphs that follow the headline, and cautions. Printing shows the first three of those.
    validated_on : {"samples", "groups", "batches", "time", "places"}
        What the splits left out, and so what the errors hold for.
    chance : float
        The probability that the best candidate meets the requirement.
    samples_needed : int or None
        About how many samples in all would settle an inconclusive verdict.
    method : str
        The method of the best candidate, whatever the outcome.
    n_bands : int
        How many bands it really chose. It counts groups or indices where sizes do.
    bands, columns : ndarray
        Its bands, as positions on the axis (or feature names, or labels of groups) and as column numbers.
    indices : list of (band, band), or None
        The two bands of each index.
    model_name, reference_name : str
        The model and the preprocessing that the last fit chose, for the bands and for the full spectrum.
    n_components : int or None
        The number of PLS components of the last fit; None for a model without any.
    channels : ndarray
        The raw channels that its model needs.
    channels_text : str
        The same in words.
    error_name : str
        Such as "RMSE" or "error rate". Several targets count in their standard deviations, as a "relative RMSE".
    error, error_interval : float, (float, float)
        What to expect on new samples, corrected for having picked the best of several candidates.
    naive_error : float
        The error when cross-validated on the rows that chose the bands.
    full_error, mean_error : float
        The errors of the full spectrum, and of the best guess without spectra, such as the mean.
    cost, cost_interval : float, (float, float)
        Against the full spectrum on the same rows: relative for a quantity, and a difference for classes.
    test_error, full_test_error : float or None
        The errors on the data set's fixed test set, if it has one.
    candidates, baselines : DataFrame
        The errors and costs, with their intervals.
    band_table : DataFrame
        For each band, how often it was chosen and which others could replace it.
    merit : DataFrame
        The figures of merit for "calibration", "validation" and "test". Several targets add a first level.
    merit_by_batch, merit_by_class : DataFrame or None
        The figures of merit of the held-out predictions.
    tolerance_errors : DataFrame
        For a device, the error on `unzeroed` and on `zeroed` units: with no tolerance, each alone, and all together.
    transfer : dict or None
        With `standards`: their number, and how far the two instruments' results differ, with and without using them.
    outliers : DataFrame
        The `id`, `row` (of `dataset`), `kind` ("reference" or "spectrum") and `size` of each, the worst first.
    model : ExportedModel or None
        The best candidate, which predicts from raw spectra; None after "no_signal". If a step cannot be exported,
        this is `pipeline` instead.
    full_model : ExportedModel or None
        The same for the full spectrum.
    pipeline : Pipeline or None
        The fitted scikit-learn pipeline; None after `load`.
    dataset : Dataset
        The rows that were studied.
    results : DataHandler
        The benchmark behind the verdict.
    settings : dict
        The arguments of the study, as JSON can hold them. `recommend(dataset, **settings)` repeats it.
    versions : dict
        Those of bandpick, Python and the numerical libraries.
    """

    def __init__(self, held_out: HeldOut, findings: Findings, pipeline: Any = None) -> None:
        super().__init__(held_out, findings)
        model, self.full_model = (
            None if document is None else ExportedModel.from_document(document, "The study's model")
            for document in (findings.model, findings.full_model)
        )
        self.pipeline = pipeline
        self.model = pipeline if model is None and self.outcome != "no_signal" else model
        self.headline, self.verdict = report.headline(self), report.paragraphs(self)
        self.notes: list[str] = report.cautions(self)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The advice that `recommend(..., store=path)` or `store` wrote. Nothing is refitted."""
        held_out = HeldOut(stored_state(path))
        return cls(held_out, stored_findings(held_out, str(path)))

    def to_dict(self) -> dict[str, Any]:
        """The verdict, its figures and its tables, as JSON can hold them."""
        summary = {name: copy.deepcopy(getattr(self, name)) for name in _SUMMARY} | {"unit": self.dataset.unit}
        for name in ("bands", "columns", "channels", "error_interval", "cost_interval"):
            summary[name] = np.asarray(getattr(self, name)).tolist()
        summary["indices"] = None if self.indices is None else [list(pair) for pair in self.indices]
        for name in ("candidates", "baselines", "band_table", "outliers"):
            summary[name] = records(getattr(self, name))
        for name in ("merit", "merit_by_batch", "merit_by_class"):
            summary[name] = None if (table := getattr(self, name)) is None else records(table.reset_index())
        return summary | {"tolerance_errors": self.findings.unit_errors, "transfer": self.transfer}

    def write_model(self, path: str | PathLike[str]) -> Path:
        """Write the model that the verdict recommends as JSON, for `load_model`, and return the path.

        After "keep_full_spectrum" and "out_of_reach" that is `full_model`, unless the study was of a device.
        """
        if self.outcome == "no_signal":
            raise ValueError("The study found no signal, so there is no model to use.")
        if self.recommended_model is None:
            raise ValueError(f"{self.findings.unexportable} Use the fitted scikit-learn pipeline instead.")
        return self.recommended_model.save(path)

    def write_bands(self, path: str | PathLike[str]) -> Path:
        """Write `band_table` as CSV, and return the path."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        write_csv(self.band_table, path)
        return Path(path)

    def write_report(self, path: str | PathLike[str]) -> Path:
        """Write the report, one HTML file that works offline, and return the path."""
        return report.write_report(self, path)

    def store(self, path: str | PathLike[str]) -> Path:
        """Write the results, the data and this advice to one file, for `Advice.load`, and return the path."""
        return self.results.store(path)

    def __repr__(self) -> str:
        parts = [self.headline, *self.verdict, *(f"Note: {note}" for note in self.notes[:_MOST_NOTES])]
        if more := len(self.notes[_MOST_NOTES:]):
            parts.append(f"The report has {more} more {'remark' if more == 1 else 'remarks'}.")
        return "\n\n".join(textwrap.fill(part, 100, break_on_hyphens=False) for part in parts)
