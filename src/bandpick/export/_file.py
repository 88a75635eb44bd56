"""Apply a model to a user's file of samples."""

import warnings
from contextlib import suppress
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick._wording import joined
from bandpick.data import AmbiguousFile, Dataset, days_of, read_dataset, read_inputs
from bandpick.export._matching import labels_of
from bandpick.export._model import ExportedModel
from bandpick.export._range import NO_RANGE, OTHER_UNIT
from bandpick.export._tables import table

_NAMED_SAMPLES = 5


def predict_file(
    model: ExportedModel,
    path: str | PathLike[str],
    *,
    check: bool,
    readings: bool | None,
    unknown: Any = None,
    **reading: Any,
) -> pd.DataFrame:
    """Return the table of `ExportedModel.predict_frame` and, with `check`, the columns of `ExportedModel.check`.

    A warning names the samples outside the calibration. Columns that the model does not use may hold gaps or text.
    """
    if check and not model.has_range:
        raise ValueError(NO_RANGE)
    inputs, values, readings = _values(model, path, readings, reading)
    results = model._checked(values, readings)
    predictions = table(model, results, inputs.ids, check=check, unknown=unknown)
    if results.check is None:
        warnings.warn(NO_RANGE, stacklevel=2)
    elif len(ids := predictions.iloc[:, 0][results.check.outside]):
        named = joined(map(str, ids), _NAMED_SAMPLES, repr)
        cause = OTHER_UNIT if results.check.in_other_unit.any() else "another unit, and for marks of missing values"
        gross = f" {n} got no prediction. Check for {cause}." if (n := results.gross.sum()) else ""
        warnings.warn(
            f"{len(ids)} of {len(predictions)} samples {'lies' if len(ids) == 1 else 'lie'} outside the calibration: "
            f"{named}. Do not trust the predictions for such samples.{gross}",
            stacklevel=2,
        )
    return predictions


def _values(model: ExportedModel, path: Any, readings: bool | None, reading: Any) -> tuple[Any, Floats, bool]:
    """Return the file, the numbers that the model needs, and whether they are readings."""
    try:
        inputs, places, readings = _located(model, path, readings, reading)
    except ValueError as error:
        if isinstance(error, AmbiguousFile) and error.option == "date_order":
            return _by_own_dates(model, path, reading, error)
        if np.isnan(days_of(model._columns.names or [])[0]).all():
            raise
        inputs = read_inputs(path, **reading)  # it may be another season
        return inputs, *model._matcher.values(inputs.frame, None, False)
    if not model._program.accepts_gaps:
        inputs.require(places)
    return inputs, model._matcher.numbers(inputs.frame, places, readings), readings


def _by_own_dates(model: ExportedModel, path: Any, reading: Any, doubt: AmbiguousFile) -> tuple[Any, Floats, bool]:
    """A file that has exactly the model's dates need not say whether the day or the month comes first."""
    columns, fitting = model._columns, []
    for order in doubt.answers:
        labels = read_inputs(path, **reading | {"date_order": order}).frame.columns
        if columns.are_named and columns.are_among(np.arange(columns.count), labels):
            fitting.append(_values(model, path, False, reading | {"date_order": order}))
    if not fitting or not np.array_equal(fitting[0][1], fitting[-1][1], equal_nan=True):
        raise doubt
    return fitting[0]


def read_samples(model: ExportedModel, path: str | PathLike[str], *, labelled: bool, **reading: Any) -> Dataset:
    """Read a file as `read_dataset` does, with the model's channels, and its targets if the samples are `labelled`."""
    target = (reading.pop("target", None) or model.target_names) if labelled else None
    if labelled and not target:
        raise ValueError("The model does not know the name of its target. Name the column of lab values as `target`.")
    if labelled:
        reading["classes"] = model.classes is not None
    else:
        reading = {name: value for name, value in reading.items() if name not in ("target", "targets_from")}
    if reading.get("resample") and model._columns.axis is not None:
        reading["resample"] = tuple(model.channels)
    filters, channels = _reading_labels(model, path, reading), _channel_names(model)
    # The model's names settle which columns are features. A file without them may still hold the dates of another year.
    for names in filter(len, [] if reading.get("features") else (filters, channels)):
        named: dict[str, Any] = reading | {"features": names}
        with suppress(ValueError):
            return read_dataset(path, target, **named)
    return read_dataset(path, target, **reading)


def _reading_labels(model: ExportedModel, path: Any, reading: dict[str, Any]) -> list[str]:
    """Return the names of the model's filters as the file spells them; nothing if they have no names."""
    if model.filters is None or "name" not in model.filters:
        return []
    with suppress(ValueError):
        labels = read_inputs(path, **reading | {"features": "*"}).frame.columns
        if matches := model._matcher.named_readings(labels):
            return labels[np.concatenate(matches)].tolist()
    return model.filters["name"].tolist()


def _located(model: ExportedModel, path: Any, readings: bool | None, reading: Any) -> tuple[Any, Indices, bool]:
    """Return the file, the places of the columns that the model needs, and whether they are readings."""
    if reading.get("resample") and model._columns.axis is not None and not readings:
        reading = reading | {"resample": tuple(model.channels)}

    def read(names: list[str]) -> tuple[Any, Indices, bool]:
        features = reading.get("features") or names
        inputs = read_inputs(path, **reading | {"features": features})
        model._matcher.check_unit(inputs.unit)
        return inputs, *model._matcher.locate(labels_of(inputs.frame), inputs.frame.shape[1], readings)

    # Unless the reader is asked for them by name, it takes labels such as B2 and B3 for positions on an axis.
    filters = [] if readings is False else _reading_labels(model, path, reading)
    if readings and filters:
        with suppress(ValueError):
            return read(filters)
    try:
        return read(_channel_names(model))
    except ValueError:
        with suppress(ValueError):
            return read(filters)  # or without any names, as the file may spell its dates differently
        raise


def _channel_names(model: ExportedModel) -> list[str]:
    return model.channels.tolist() if model._columns.are_named else []
