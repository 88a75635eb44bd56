"""The folds and the scorer of a fit. Fits to the same rows that share their work make each only once."""

from typing import Any

import pandas as pd

from bandpick._arrays import Floats, Mask, Split
from bandpick.scoring import EngineScorer, EstimatorScorer, SharedWork
from bandpick.selectors.base._interface import FitInputs
from bandpick.validation import group_numbers, resolve_folds


def splits_for(cv: Any, X: Floats, usable: Mask, y: Any, groups: Any, shared: SharedWork) -> list[Split]:
    """Only a number of folds is shared, since a splitter may give other folds each time."""

    def resolve() -> list[Split]:
        return resolve_folds(cv, _take(X, usable), y, groups)

    key = cv, usable.tobytes(), isinstance(y, pd.Categorical)
    return shared.once(key, resolve) if isinstance(cv, int) else resolve()


def scorer_for(inputs: FitInputs, seen: Mask, settings: list[Any], options: Any, shared: SharedWork) -> EngineScorer:
    """A scorer of the `seen` columns, by PLS or else by the estimator of the selector `options`."""
    estimator, n_jobs = options._estimator_for_subsets(), options.n_jobs

    def arguments() -> tuple[Any, ...]:
        group = group_numbers(inputs.groups, len(inputs.X))
        return _take(inputs.X, seen), inputs.y, settings, inputs.splits, group, n_jobs

    if estimator is not None:
        return EstimatorScorer(estimator, options.metric, *arguments())
    if not shared.keeps:
        return EngineScorer(*arguments())
    rows = tuple(side.tobytes() for split in inputs.splits for side in split)
    key = seen.tobytes(), isinstance(inputs.y, pd.Categorical), tuple(settings), rows, n_jobs
    return shared.once(key, lambda: EngineScorer(*arguments())).for_another_fit()


def _take(X: Floats, columns: Mask) -> Floats:
    return X if columns.all() else X[:, columns]
