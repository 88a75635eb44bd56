"""`Validation`: an exported model, tested on new samples with lab values."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandpick.criteria import CRITERIA, limits_by_target, merit_by_class, merit_of, significant_departures
from bandpick.data import Dataset, times
from bandpick.export._tables import answers, outputs_of
from bandpick.export.upkeep._bounds import alarms, error_interval, sep_limit
from bandpick.export.upkeep._samples import checked, inputs_of, lab_values, names_of, samples_of
from bandpick.validation import group_numbers

_FEWEST_SAMPLES = 3
_MOST_UNANSWERED = 0.05  # the share of the rows that a model may refuse, and still pass


class Validation:
    """How a model did on new samples. `ExportedModel.validate` returns it, and `print` shows the result in words.

    Attributes
    ----------
    outcome : {"pass", "fail", "unproven"} or None
        Whether the interval of the error lies within the limit, beyond it, or across it. None without a limit.
    merit : DataFrame
        The figures of merit, as in `Advice.merit`, in the one row "validation".
    merit_by_class : DataFrame or None
    tests : DataFrame
        For each target: the `error` with its interval from `low` to `high`, the `limit` and the `outcome`. For a
        quantity also `has_bias` and `has_slope`, and if the model comes from a study, the `expected` RMSE, the
        `sep_limit`, whether the SEP `is_sep_high`, and the share of the lab values `within` the prediction intervals.
    predictions : DataFrame
        For each row and target: `id`, `target`, `sample`, `measured`, `predicted` and `outside`. Quantities with dates
        also have the `time`, and the `alarm` of the control chart.
    unanswered : list
        The ids of the rows that got no prediction, and so enter no figure.
    """

    def __init__(self, model: Any, dataset: Dataset, max_error: Any = None) -> None:
        self.model, self.dataset, classes = model, checked(dataset), model.classes is not None
        self.criterion = CRITERIA[model.verdict.get("metric") or ("error_rate" if classes else "rmse")]
        names, limits = model._prediction_names, model.verdict.get("max_error") if max_error is None else max_error
        if max_error is None and isinstance(limits, dict):  # the study may have had names of its own for the targets
            limits = dict(zip(names, limits.values(), strict=True))
        limits = {} if limits is None else limits_by_target(limits, names, classes)

        measured, results = lab_values(model, dataset), model._checked(inputs_of(model, dataset), True)
        labelled, outputs = pd.notna(measured).any(axis=1), outputs_of(model, results)
        self.unanswered: list[Any] = names_of(dataset)[results.gross & labelled].tolist()
        self._may_pass = len(self.unanswered) <= _MOST_UNANSWERED * labelled.sum()
        known: dict[str, Any] = {"id": names_of(dataset), "sample": samples_of(dataset), "outside": results.outside}
        if not classes and (dates := times(dataset)):
            known["time"] = next((one for one in dates.values() if one.dtype.kind == "M"), next(iter(dates.values())))
        predicted, tables, tests, merits = answers(model, results).reshape(measured.shape), [], [], []
        for number, name in enumerate(names):
            table = pd.DataFrame(known).assign(
                target=name, measured=measured[:, number], predicted=predicted[:, number]
            )
            table = self._usable(table)
            true, found = (
                table[column].astype(str if classes else float).to_numpy() for column in ("measured", "predicted")
            )
            merits.append(merit_of(true, found, classes))
            tests.append(self._judged(true, found, table["sample"].to_numpy(), limits.get(name)))
            if not classes:
                tests[-1] |= self._departures(table, number, merits[-1]["sep"], outputs)
            if "time" in table:
                table["alarm"] = _alarms(table, tests[-1].get("expected", merits[-1]["sep"]))
            tables.append(table)

        self.predictions = pd.concat(tables, ignore_index=True)
        self.tests = pd.DataFrame(tests, pd.Index(names, name="target"))
        merit = pd.DataFrame(merits, pd.MultiIndex.from_product([names, ["validation"]], names=["target", "set"]))
        self.merit = merit if len(names) > 1 else merit.droplevel("target")
        self.merit_by_class = pd.DataFrame(merit_by_class(true, found)).set_index("class") if classes else None
        self.outcome = next((word for word in ("fail", "unproven", "pass") if word in set(self.tests["outcome"])), None)

    def write_report(self, path: str | PathLike[str]) -> Path:
        """Write the certificate as one HTML page, and return the path."""
        from bandpick.export.upkeep._certificate import write_certificate

        return write_certificate(self, path)

    def __repr__(self) -> str:
        from bandpick.export.upkeep._words import validation_words

        return "\n".join(validation_words(self))

    def _usable(self, table: pd.DataFrame) -> pd.DataFrame:
        name, table = table["target"][0], table.dropna(subset=["measured", "predicted"])
        if (count := table["sample"].nunique()) < _FEWEST_SAMPLES:
            cause = (
                f" {len(self.unanswered)} rows are nothing like the calibration. Check their units, or adapt the model."
            )
            raise ValueError(
                f"A validation needs at least {_FEWEST_SAMPLES} samples, and better 20 or more, but only {count} have "
                f"a lab value and a prediction of {name}.{cause if self.unanswered else ''}"
            )
        return table.assign(sample=group_numbers(table["sample"], len(table)))

    def _judged(self, measured: Any, predicted: Any, samples: Any, limit: float | None) -> dict[str, Any]:
        error, low, high = error_interval(self.criterion, measured, predicted, samples)
        outcome = limit and ("fail" if low > limit else "pass" if high <= limit and self._may_pass else "unproven")
        return {"error": error, "low": low, "high": high, "limit": limit, "outcome": outcome}

    def _departures(self, table: pd.DataFrame, number: int, sep: float, outputs: dict[str, Any]) -> dict[str, Any]:
        bias, slope = significant_departures(table["measured"], table["predicted"], table["sample"])
        found: dict[str, Any] = {"has_bias": bool(bias), "has_slope": bool(slope)}
        if intervals := self.model.document.get("intervals"):
            expected = intervals["rmse"][number]
            limit = sep_limit(expected, intervals["n_samples"], table["sample"].nunique())
            within = table["measured"].between(*(outputs[end][table.index, number] for end in ("low", "high"))).mean()
            found |= {"expected": expected, "sep_limit": limit, "is_sep_high": sep > limit, "within": within}
        return found


def _alarms(table: pd.DataFrame, expected: float) -> Any:
    """The scans of a sample at one time count once. Samples of one time keep the order of their rows."""
    keys = [table["time"], table["sample"]]
    errors = (table["predicted"] - table["measured"]).groupby(keys)
    return alarms(errors.mean().to_numpy(), expected)[np.asarray(errors.ngroup())]
