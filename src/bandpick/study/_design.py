"""From the arguments of `recommend` to the recipes that it validates. Whatever cannot work is refused here."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandpick.benchmarking import plan
from bandpick.criteria import Loss
from bandpick.data import Dataset
from bandpick.export import unexportable
from bandpick.models import FilterBank
from bandpick.models.sensors import device_steps
from bandpick.recipes import (
    WHOLE_SENSOR,
    Candidate,
    Lineup,
    automatic_filters,
    check_target_count,
    models_of,
    wrapped_estimator,
)
from bandpick.study._methods import group_labels_of, group_searches, index_search, selectors_of, steps_of
from bandpick.study._rows import Rows
from bandpick.verdict import ColumnGroups, IndexPairs, Units

_UNBALANCED = 3  # the largest class over the smallest


@dataclass(frozen=True)
class Design:
    """The recipes of a study, without their sizes."""

    lineup: Lineup
    selectors: dict[str, Any]
    units: Units
    settings: dict[str, Any]  # the arguments that shaped it, as JSON holds them
    notes: list[str]

    def recipes(self, largest: int) -> dict[str, Candidate]:
        """The recipe of each method and baseline, for sizes up to `largest`."""
        recipes = self.lineup.recipes(self.selectors, largest)
        return recipes | ({} if self.settings["sensor"] is None else {WHOLE_SENSOR: self.lineup.candidate(None)})


def design_study(
    rows: Rows,
    criterion: Loss,
    *,
    methods: Any,
    preprocessing: Any,
    fwhm: Any,
    noise: float,
    centres: Any,
    model: Any,
    reference: str | None,
    fgroups: Any,
    sensor: Any,
    indices: str | None,
) -> Design:
    """Check the arguments against each other and against the data, and build the recipes."""
    dataset = rows.studied
    models, reference = models_of(model, dataset, criterion), _reference(reference, model)
    check_target_count(models, dataset)
    steps = None if _is_auto(preprocessing) else _steps(preprocessing)
    widths, offered = _filters(dataset, fwhm, centres)
    device, notes = device_steps(dataset, widths, noise, offered, sensor, steps or ())
    if fgroups is not None and (device or indices is not None):
        raise ValueError("`fgroups` groups the columns as they are, so it goes with no filters, sensor or indices.")
    labels = None if fgroups is None else group_labels_of(fgroups, dataset)
    units = Units()
    if indices is not None:
        selectors, units = index_search(methods, indices), IndexPairs()
    elif labels is not None:
        selectors, units = group_searches(methods, labels, models, criterion), ColumnGroups(labels)
    else:
        has_neighbours = not dataset.columns.are_named and sensor is None and not _is_auto(fwhm)
        selectors = plan.checked_methods(selectors_of(methods, intervals=has_neighbours))
    if steps is None and (sensor is not None or _is_auto(fwhm) or offered is not None):
        raise ValueError("preprocessing='auto' needs evenly spaced channels or filters. Name the steps, or give none.")

    has_gaps = rows.test is not None and bool(np.isnan(rows.test.X).any())
    per_index = 1 if indices is None else 2
    lineup = Lineup(dataset, criterion, models, (*device,), steps, reference == "tuned", labels, per_index, has_gaps)
    if lineup.gap_filler is not None:
        notes.append(
            f"{np.isnan(rows.kept.X).mean():.1%} of the values are missing. The model fills a gap by interpolation in "
            "time between the columns that it keeps, or with the column's mean where that is not possible."
        )
    if names := unexportable([*(steps or ()), *(one for one in models if one is not None)]):
        warnings.warn(f"{', '.join(names)} cannot be exported, so this study may give no model file.", stacklevel=3)
    described = plan.described(selectors, steps or (), device, model, None, None)
    settings = {
        "preprocessing": "auto" if steps is None else described["preprocessing"] or [],
        "fwhm": None if fwhm is None else "auto" if _is_auto(fwhm) else np.asarray(fwhm, dtype=float).tolist(),
        "noise": float(noise),
        "centres": None if centres is None else device[0].centres_.tolist(),
        "model": described["model"],
        "reference": reference,
        "metric": criterion.key,
        "fgroups": labels,
        "sensor": sensor if sensor is None or isinstance(sensor, str) else "a table of bands",
        "indices": indices,
        "exclude": rows.excluded,
    }
    return Design(
        lineup, selectors, units, settings, notes + ([] if methods is None else _model_notes(selectors, model))
    )


def metric_notes(dataset: Dataset, metric: str | None) -> list[str]:
    """Point to the balanced error where the error rate hides the small classes."""
    if not dataset.classes or metric is not None:
        return []
    counts = np.unique(np.asarray(dataset.y), return_counts=True)[1]
    if counts.max() < _UNBALANCED * counts.min():
        return []
    return [
        f"The classes are unbalanced, with {counts.min()} to {counts.max()} rows, and the error rate is mostly that of "
        'the large ones. To count each class alike, use metric="balanced_error".'
    ]


def _model_notes(selectors: dict[str, Any], model: Any) -> list[str]:
    wrapping = [name for name, selector in selectors.items() if wrapped_estimator(selector) is not None]
    if model is not None or not wrapping:
        return []
    return [
        f"{' and '.join(wrapping)} used another estimator to search, but PLS judged the result and is the model that "
        'you get. To validate and ship that estimator, give it as model too, or try model="auto".'
    ]


def _is_auto(argument: Any) -> bool:
    given = argument[0] if isinstance(argument, list | tuple) and len(argument) == 1 else argument
    return isinstance(given, str) and given.lower() == "auto"


def _reference(reference: Any, model: Any) -> str:
    if reference is None:
        return "tuned" if _is_auto(model) else "same"
    if reference not in ("same", "tuned"):
        raise ValueError(f"reference must be 'same' or 'tuned', not {reference!r}.")
    return reference


def _steps(preprocessing: Any) -> tuple[Any, ...]:
    steps = plan.checked_steps(steps_of(preprocessing), "preprocessing")
    if any(isinstance(step, FilterBank) for step in steps):
        raise ValueError("Give filters as fwhm and centres, not as preprocessing, which the full spectrum gets too.")
    return tuple(steps)


def _filters(dataset: Dataset, fwhm: Any, centres: Any) -> tuple[Any, Any]:
    """The widths and the centres of the filters on offer."""
    if not _is_auto(fwhm):
        return fwhm, centres
    if centres is not None:
        raise ValueError("fwhm='auto' makes its own catalogue of filters. With centres, give their widths as fwhm.")
    if dataset.axis is None:
        raise ValueError("Filters need an axis. Give the data set its wavelengths.")
    return automatic_filters(dataset.axis)
