"""Try a data set with its preprocessing before any task is planned."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Indices, Split
from bandpick.benchmarking.records import Case
from bandpick.data import Dataset
from bandpick.recipes import prepare


def case_of(given: Dataset, steps: Sequence[Any], splits: list[Split], seed: int) -> tuple[Case, Indices]:
    """The case of the rows that have a target, and which of its candidate columns the selectors get to see."""
    dataset = given.labelled()
    rows = np.flatnonzero(~pd.isna(np.asarray(given.y)).reshape(len(given.X), -1).any(axis=1))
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


def warn_of_replicates(case: Case) -> None:
    """Warn of replicates that the splits may part."""
    dataset = case.dataset
    parted = [
        rows for rows in dataset.worrying_replicates() if dataset.test is None or len(set(dataset.test[rows])) > 1
    ]
    if parted:
        warnings.warn(
            f"{dataset.name!r}: {sum(map(len, parted))} rows look like replicate scans of {len(parted)} "
            f"sample{'s' * (len(parted) > 1)}, such as rows {', '.join(map(str, case.rows[parted[0][:5]]))} (counted "
            "from 0). A split that parts them makes every error look too small. Say which rows belong together, with "
            "Dataset(..., groups=...) or --group.",
            stacklevel=3,
        )
