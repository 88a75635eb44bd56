"""Which rows a study uses, which it keeps for the final test, and what the reader should know about them."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Mask
from bandpick._labels import id_text
from bandpick._wording import joined
from bandpick.data import Dataset, are_copies, flat_spectra, further_scans, same_sample, sample_name
from bandpick.study._blocks import blocks_that_matter
from bandpick.validation import LEAST_BATCHES

_LEAST_SAMPLES = 10


class Rows(NamedTuple):
    """The rows of a data set, divided for a study."""

    kept: Dataset  # all but the excluded rows
    studied: Dataset  # with the groups and batches that the validation keeps whole
    test: Dataset | None
    validated_on: str
    reasons: list[str]  # for groups and batches that were found, not declared
    notes: list[str]
    unlabelled: Dataset | None  # the rows without a target that a search may be taught on


def divide(dataset: Dataset, exclude: Sequence[str], validation: str) -> Rows:
    """Leave out the rows that are excluded or lack a target, set the test set aside, and find what belongs together."""
    if not isinstance(dataset, Dataset):
        raise TypeError(f"dataset must be a Dataset, such as Dataset(X, y), not {type(dataset).__name__}.")
    whole = copy.copy(dataset)
    whole.ids = np.arange(1, len(dataset.X) + 1) if dataset.ids is None else dataset.ids
    whole.train_size = 0.8  # it plays no part here, and a number of rows might not fit those that remain
    kept = _without(whole, exclude).cleaned()
    notes = kept.notes
    if (flat := flat_spectra(kept.X, kept.columns)).any():
        names = joined(np.asarray(kept.ids)[flat], 10, id_text)
        notes.append(f"Scans that hold one value in every channel were left out: {names}.")
        kept = _only(kept, ~flat)
    if exclude:
        notes.append(f"As asked, the samples with these ids were left out: {', '.join(exclude)}.")
    labelled = kept.labelled()
    studied, test = labelled.take(np.arange(len(labelled.X))), None
    if labelled.test is not None:
        studied = labelled.take(~labelled.test)
        test, test_notes = _independent_test(studied, labelled.take(labelled.test))
        notes += test_notes
    _check_enough(studied)
    validated_on, reasons = _keep_together(studied, validation)
    # Batches that were found, and not declared, are unknown for the other rows.
    unlabelled = _unlabelled(kept) if studied.batches is None or kept.batches is not None else None
    if n_dropped := len(kept.X) - len(labelled.X):
        use = f" The search may still learn from the spectra of {len(unlabelled.X)} of them." if unlabelled else ""
        notes.append(f"{n_dropped} of the {len(kept.X)} rows lack a target and were left out of the validation.{use}")
    return Rows(kept, studied, test, validated_on, reasons, notes, unlabelled)


def _unlabelled(kept: Dataset) -> Dataset | None:
    """The rows without a target that are no scans of a labelled sample, and have no part in the test set."""
    lacking = ~kept.has_target
    in_test = np.zeros_like(lacking) if kept.test is None else kept.test
    if not (usable := lacking & ~in_test).any():
        return None
    usable &= ~further_scans(kept, ~usable)
    if kept.batches is not None:
        usable &= ~np.isin(kept.batches, kept.batches[in_test])
    return kept.take(usable) if usable.any() else None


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


def _independent_test(studied: Dataset, test: Dataset) -> tuple[Dataset, list[str]]:
    """The test set without copies of training rows, which would test nothing."""
    copies = are_copies(test, studied)
    if copies.mean() > 0.5:
        raise ValueError(
            f"{copies.sum()} of the {len(copies)} rows of the test set are copies of training rows, so it would test "
            "nothing. Give a test set of other samples, or none."
        )
    notes = (
        [f"{copies.sum()} rows of the test set are copies of training rows, and were left out."] if copies.any() else []
    )
    test = test.take(~copies)
    known, tested = (
        [(sample_name(id_text(name)), str(y)) for name, y in zip(np.asarray(rows.ids), np.asarray(rows.y), strict=True)]
        for rows in (studied, test)
    )
    seen = set(known)
    if not test.classes and 2 * (shared := sum(sample in seen for sample in tested)) > len(tested):
        notes.append(
            f"{shared} of the {len(tested)} test rows are the same samples as in the calibration, by their ids and "
            "reference values. The test therefore shows the effect of measuring them again, as on another "
            "instrument, and not the error on new samples."
        )
    return test, notes


def _check_enough(studied: Dataset) -> None:
    if len(studied.X) < _LEAST_SAMPLES:
        raise ValueError(
            f"A verdict needs at least {_LEAST_SAMPLES} rows with a target, but there are {len(studied.X)}."
        )
    if (n_groups := studied.design.n_samples) < LEAST_BATCHES:
        raise ValueError(f"A verdict needs at least {LEAST_BATCHES} groups, but there are {n_groups}.")
    if (np.asarray(studied.y) == np.asarray(studied.y)[0]).all(axis=0).any():
        raise ValueError("The target is constant, so there is nothing to predict.")


def _keep_together(studied: Dataset, validation: str) -> tuple[str, list[str]]:
    """Give the rows their groups and batches. Return what the error then holds for, and the reasons."""
    reasons = []
    if validation == "auto" and (found := same_sample(studied)).signs:
        studied.groups = found.numbers
        reasons.append(found.sentence)
    if studied.batches is None and (n_groups := studied.design.n_samples) < _LEAST_SAMPLES:
        studied.batches = studied.groups
        reasons.append(f"There are only {n_groups} groups, so they were treated as batches and left out one at a time.")
    if studied.batches is not None:
        return "batches", reasons
    mattering, confounded = blocks_that_matter(studied) if validation == "auto" else (None, [])
    if mattering:
        blocks, rise = mattering
        studied.batches = blocks.labels
        return blocks.kind, [
            *reasons,
            f"The validation left out {blocks.words}, because in a quick trial that gave {rise:.1f} times the error "
            "of leaving out random rows.",
        ]
    if confounded:
        reasons.append(
            f"Leaving out {' or '.join(confounded)} would remove whole classes. So these data cannot show how a model "
            "does beyond them, nor whether it tells the classes apart or only where and when they were measured."
        )
    return "samples" if studied.groups is None else "groups", reasons
