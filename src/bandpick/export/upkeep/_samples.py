"""New samples, as a model sees them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick._labels import id_text
from bandpick._wording import joined
from bandpick.data import Dataset
from bandpick.validation import group_numbers

_NAMED = 5


def checked(dataset: Any, name: str = "dataset") -> Dataset:
    """Return the argument, if it is a data set."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"`{name}` must be a Dataset, as read_dataset returns it, not a {type(dataset).__name__}.")
    return dataset


def inputs_of(model: Any, dataset: Dataset) -> Floats:
    """Return what the device measures of each row."""
    values, are_readings = model._matcher.values(dataset, None, None)
    return values if are_readings else model._program.inputs(values)


def names_of(dataset: Dataset) -> NDArray[Any]:
    """Return the id of each row, or else its number from 1."""
    return np.arange(1, len(dataset.X) + 1) if dataset.ids is None else dataset.ids


def samples_of(dataset: Dataset) -> Indices:
    """Return the sample of each row, numbered from 0. Without groups, rows with one id are scans of one sample."""
    return group_numbers(dataset.ids if dataset.groups is None else dataset.groups, len(dataset.X))


def lab_values(model: Any, dataset: Dataset) -> NDArray[Any]:
    """Return the lab values with a column for each of the model's targets. Missing ones are NaN or None.

    Those of rows that the model was made from are refused, since they would flatter it.
    """
    values = _targets(model, dataset)
    rows = np.flatnonzero(pd.notna(values).any(axis=1))
    if model._seen and len(rows) and len(seen := rows[model._seen.among(inputs_of(model, dataset)[rows])]):
        raise ValueError(
            f"The model was fitted or adapted on {len(seen):,} of these {len(rows):,} spectra: "
            f"{some_samples(names_of(dataset)[seen].tolist())}. They would make it look better than it is, so use "
            "only samples that played no part in making it."
        )
    return values


def some_samples(ids: list[Any]) -> str:
    """Name the first few samples."""
    named = joined(ids, _NAMED, id_text)
    return f"sample {named}" if len(ids) == 1 else f"samples {named}"


def _targets(model: Any, dataset: Dataset) -> NDArray[Any]:
    """Classes come as the model's own labels where they read alike, as "2" and 2 do."""
    wanted, offered = model._prediction_names, dataset.target_names
    if dataset.y is None or pd.isna(dataset.y).all():
        raise ValueError(f"The samples have no lab values. Name the column of {', '.join(wanted)} as the `target`.")
    y = np.asarray(dataset.y).reshape(len(dataset.X), -1)
    if model.target_names and offered and (len(wanted) > 1 or len(offered) > 1):
        places = {name.casefold(): place for place, name in enumerate(offered)}
        if missing := [name for name in wanted if name.casefold() not in places]:
            raise ValueError(f"The model predicts {missing[0]!r}, which the samples lack. Name it as a `target`.")
        y = y[:, [places[name.casefold()] for name in wanted]]
    if y.shape[1] != len(wanted):
        raise ValueError(f"The model has {len(wanted)} targets, but the samples have {y.shape[1]}.")
    if model.classes is None:
        if y.dtype.kind not in "iuf" and pd.to_numeric(pd.Series(y.ravel()).dropna(), errors="coerce").isna().any():
            raise ValueError("The model predicts a quantity, but the samples' `target` holds classes.")
        return y.astype(float)
    own = {id_text(label): label for label in model.classes.tolist()}
    labels = [None if pd.isna(label) else own.get(id_text(label), label) for label in y[:, 0].tolist()]
    if not any(label in own.values() for label in labels):
        raise ValueError(f"The samples' `target` holds none of the model's classes: {', '.join(list(own)[:10])}.")
    return np.array(labels, dtype=object)[:, None]
