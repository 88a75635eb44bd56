"""Try a data set with its preprocessing before any task is planned."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from bandpick._arrays import Indices, Split
from bandpick.benchmarking.records import Case
from bandpick.data import Dataset, same_sample
from bandpick.recipes import prepare

_NEGLIGIBLE = 0.02  # the share of the rows that may be replicates outside declared groups, since they change no error


def case_of(given: Dataset, steps: Sequence[Any], splits: list[Split], seed: int) -> tuple[Case, Indices]:
    """The case of the rows that have a target, and which of its candidate columns the selectors get to see."""
    dataset = given.labelled()
    rows = np.flatnonzero(given.has_target)
    if n_dropped := len(given.X) - len(rows):
        warnings.warn(
            f"{given.name!r}: {n_dropped} rows lack a target and are left out; {len(rows)} remain.", stacklevel=3
        )
    trial = prepare(steps, dataset, seed)
    if trial.maker is not None and not trial.offered.columns.are_labelled:
        warnings.warn(
            f"{type(trial.maker).__name__} makes new columns and does not say where they lie, so the selections on "
            f"{dataset.name!r} are numbers of its output columns, with no axis. To keep an axis, give it a "
            "get_feature_names_out that returns their positions.",
            stacklevel=3,
        )
    return Case(dataset, trial.offered, rows, n_dropped, splits), trial.origins


def with_scans_together(given: Dataset) -> Dataset:
    """The data set with groups for the scans of one sample, if it has any that its own groups do not hold."""
    if not (found := same_sample(given)).signs:
        return given
    warnings.warn(f"{given.name!r}: {found.sentence} To split them as you choose, give `cv` a splitter.", stacklevel=3)
    grouped = copy.copy(given)
    grouped.groups = found.numbers
    return grouped


def warn_of_replicates(case: Case) -> None:
    """Warn of replicates that the user's own splits or groups may part."""
    dataset = case.dataset
    parted = [rows for rows in dataset.likely_replicates() if dataset.test is None or len(set(dataset.test[rows])) > 1]
    if sum(map(len, parted)) > (0 if dataset.groups is None else _NEGLIGIBLE * len(dataset.X)):
        warnings.warn(
            f"{dataset.name!r}: {sum(map(len, parted))} rows look like replicate scans of {len(parted)} "
            f"sample{'s' * (len(parted) > 1)}, such as rows {', '.join(map(str, case.rows[parted[0][:5]]))} (counted "
            "from 0). A split that parts them makes every error look too small. Say which rows belong together, with "
            "Dataset(..., groups=...) or --group.",
            stacklevel=3,
        )
