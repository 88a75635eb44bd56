"""Which rows a study uses, which it keeps for the final test, and what the reader should know about them."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Mask
from bandpick._labels import id_text
from bandpick.data import Dataset, flat_spectra
from bandpick.validation import LEAST_BATCHES

_LEAST_SAMPLES = 10


class Rows(NamedTuple):
    """The rows of a data set, divided for a study."""

    kept: Dataset  # all but the excluded rows
    studied: Dataset
    test: Dataset | None
    notes: list[str]


def divide(dataset: Dataset, exclude: Sequence[str]) -> Rows:
    """Leave out the rows that are excluded or lack a target, and set the test set aside."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"dataset must be a Dataset, such as Dataset(X, y), not {type(dataset).__name__}.")
    whole = copy.copy(dataset)
    whole.ids = np.arange(1, len(dataset.X) + 1) if dataset.ids is None else dataset.ids
    whole.train_size = 0.8  # it plays no part here, and a number of rows might not fit those that remain
    kept = _without(whole, exclude).cleaned()
    notes = kept.notes
    if (flat := flat_spectra(kept.X, kept.columns)).any():
        names = ", ".join(map(id_text, np.asarray(kept.ids)[flat][:10])) + ", ..." * int(flat.sum() > 10)
        notes.append(f"Scans that hold one value in every channel were left out: {names}.")
        kept = _only(kept, ~flat)
    if exclude:
        notes.append(f"As asked, the samples with these ids were left out: {', '.join(exclude)}.")
    labelled = kept.labelled()
    if replicates := labelled.worrying_replicates():
        notes.append(
            f"{sum(map(len, replicates))} rows look like repeated scans of {len(replicates)} "
            f"sample{'s' * (len(replicates) > 1)}. If they are, the errors here are too small: say which rows belong "
            "together, as groups, and run the study again."
        )
    if n_dropped := len(kept.X) - len(labelled.X):
        notes.append(f"{n_dropped} of the {len(kept.X)} rows lack a target and were left out.")
    studied, test = labelled.take(np.arange(len(labelled.X))), None
    if labelled.test is not None:
        studied, test = labelled.take(~labelled.test), labelled.take(labelled.test)
        notes += _test_notes(studied, test)
    return Rows(kept, studied, test, notes + _make_splittable(studied))


def _without(dataset: Dataset, wanted: Sequence[str]) -> Dataset:
    """Ids are compared as text, so that 300 and "300" are the same."""
    if not wanted:
        return dataset
    ids = np.array([id_text(name) for name in np.asarray(dataset.ids)])
    if unknown := [name for name in wanted if name not in ids]:
        raise ValueError(
            f"`exclude` names {unknown[0]!r}, which is no id of the data. They begin: {', '.join(ids[:5])}."
        )
    return _only(dataset, ~np.isin(ids, wanted))


def _only(dataset: Dataset, keep: Mask) -> Dataset:
    kept = dataset.take(keep)
    if dataset.test is not None:
        if len(set(dataset.test[keep])) < 2:
            raise ValueError("`exclude` leaves no row to train on, or none in the test set.")
        kept.test = dataset.test[keep]
    return kept


def _test_notes(studied: Dataset, test: Dataset) -> list[str]:
    notes = [f"The {len(test.X)} rows of the test set were set aside; the model is not fitted on them."]
    known, tested = (
        list(zip(map(id_text, np.asarray(rows.ids)), map(str, np.asarray(rows.y)), strict=True))
        for rows in (studied, test)
    )
    seen = set(known)
    if not test.classes and 2 * (shared := sum(sample in seen for sample in tested)) > len(tested):
        notes.append(
            f"{shared} of the {len(tested)} test rows are the same samples as in the calibration, by their ids and "
            "reference values. The test therefore shows the effect of measuring them again, as on another "
            "instrument, and not the error on new samples."
        )
    return notes


def _make_splittable(studied: Dataset) -> list[str]:
    """Refuse too few samples. A few large groups, such as years, become batches and are left out one at a time."""
    if len(studied.X) < _LEAST_SAMPLES:
        raise ValueError(
            f"A verdict needs at least {_LEAST_SAMPLES} rows with a target, but there are {len(studied.X)}."
        )
    if studied.groups is None or (n_groups := len(np.unique(studied.groups))) >= _LEAST_SAMPLES:
        return []
    if studied.batches is not None and n_groups >= LEAST_BATCHES:
        return []
    if n_groups < LEAST_BATCHES:
        raise ValueError(f"A verdict needs at least {LEAST_BATCHES} groups, but there are {n_groups}.")
    studied.batches = studied.groups
    return [f"There are only {n_groups} groups, so they were treated as batches and left out one at a time."]
