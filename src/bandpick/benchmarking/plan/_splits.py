"""The outer splits: which rows each run trains on, and which it tests."""

import copy
from numbers import Integral
from typing import Any

import numpy as np

from bandpick._arrays import Split
from bandpick.data import Dataset
from bandpick.recipes import target_of
from bandpick.validation import InterleavedKFold, resolve_folds


def run_seeds(seed: int, n_runs: int) -> list[int]:
    """A seed for each run. More runs only add to the list."""
    return np.random.RandomState(seed).randint(0, 1_000_000, n_runs).tolist()


def outer_splits(given: Dataset, cv: Any, n_runs: int, seed: int) -> list[Split]:
    """The splits of `given.labelled()`. A list as `cv` numbers the rows of `given`."""
    dataset = given.labelled()
    target = target_of(dataset)
    if (np.asarray(dataset.y) == np.asarray(dataset.y)[0]).all(axis=0).any():
        raise ValueError("Its target is constant, so there is nothing to predict.")
    if cv is None and dataset.test is not None:
        return [(np.flatnonzero(~dataset.test), np.flatnonzero(dataset.test))] * n_runs
    if cv is None and dataset.batches is not None:
        return dataset.design.outer_folds(dataset.X, target, n_runs, seed)
    if cv is None:
        return [dataset.design.random_split(target, dataset.train_size, one) for one in run_seeds(seed, n_runs)]
    if dataset.test is not None:
        raise ValueError("It has a fixed test set, which cv would train on. Leave out one of the two.")

    if isinstance(cv, list):
        place = np.where(given.has_target, given.has_target.cumsum() - 1, -1)
        moved = [(place[train], place[test]) for train, test in resolve_folds(cv, given.X, None, None)]
        rows = [(train[train >= 0], test[test >= 0]) for train, test in moved]
    else:
        groups = {} if dataset.groups is None else {"groups": dataset.groups}
        rows = _seeded(cv, seed).split(dataset.X, target, **groups)
    splits = resolve_folds(rows, dataset.X, target, dataset.groups)
    for number, (train, test) in enumerate(splits):
        if len(shared := np.intersect1d(train, test)):
            raise ValueError(f"Split {number} of cv both trains on and tests row {shared[0]}.")
    return splits


def _seeded(cv: Any, seed: int) -> Any:
    """A splitter that gives the same splits when the study is resumed."""
    if isinstance(cv, Integral):
        return InterleavedKFold(int(cv), shuffle=True, random_state=seed)
    splitter = copy.deepcopy(cv)
    if getattr(splitter, "random_state", seed) is None:
        splitter.random_state = seed
    return splitter
