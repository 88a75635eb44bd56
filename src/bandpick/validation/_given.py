"""The folds that a user's `cv` argument stands for."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

from bandpick._arrays import Floats, Split
from bandpick.validation._design import ValidationDesign
from bandpick.validation._splitters import InterleavedKFold


def resolve_folds(cv: Any, X: Floats, y: Any, groups: Any) -> list[Split]:
    """The splits that a number of folds, a splitter or an iterable of splits stands for, checked."""
    if isinstance(cv, Real):
        return list(InterleavedKFold(cv).split(X, y, groups))  # type: ignore[arg-type]
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise ValueError(f"cv must be a number of folds, a splitter or an iterable of (train, test) rows, not {cv!r}.")
    rows = np.arange(len(X))
    try:
        given = cv.split(X, y, groups) if hasattr(cv, "split") else cv
        splits = [(rows[_index(train)], rows[_index(test)]) for train, test in given]
    except (IndexError, TypeError) as error:
        raise ValueError(f"cv must give (train, test) pairs of numbers of the {len(X)} rows: {error}") from error
    if not splits:
        raise ValueError("cv gave no splits. A generator is used up after one fit: pass a list or a splitter.")
    for number, (train, test) in enumerate(splits):
        if len(train) < 2 or len(test) < 1:
            raise ValueError(f"Split {number} of cv has {len(train)} training and {len(test)} test rows: too few.")
    ValidationDesign(len(X), groups).check_whole(splits)
    return splits


def _index(rows: Any) -> Any:
    return list(rows) if isinstance(rows, tuple) else rows  # NumPy takes a tuple as one index per axis


def plain_splitter(n_folds: int, *, stratified: bool, grouped: bool, seed: int | None = None) -> Any:
    """scikit-learn's own folds, which a stepwise search uses. With a seed they are shuffled."""
    by_row, by_group = (StratifiedKFold, StratifiedGroupKFold) if stratified else (KFold, GroupKFold)
    return (by_group if grouped else by_row)(n_folds, shuffle=seed is not None, random_state=seed)
