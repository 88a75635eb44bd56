"""Seed and fit any estimator, ours or another library's, so that its own cross-validation respects the samples."""

import copy
import inspect
import warnings
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectFromModel
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object

from bandpick._arrays import Floats, Split
from bandpick.data import Dataset
from bandpick.models import keeps_groups_whole
from bandpick.validation import N_FOLDS

_TRIAL_ROWS = 50


def target_of(dataset: Dataset) -> Any:
    """A copy of the targets, in the form in which selectors and splitters tell numbered classes from quantities."""
    y = np.array(dataset.y)
    return pd.Series(y, dtype="category") if dataset.classes and y.dtype.kind in "iu" else y


def seeded_copy(estimator: Any, seed: int) -> Any:
    """A copy that runs on one thread, with `seed` wherever it or one of its parts has none."""
    estimator = copy.deepcopy(estimator)  # unlike `clone`, this accepts any constructor
    changes: dict[str, int] = {}
    for name, value in parameters_of(estimator).items():
        last = name.rpartition("__")[2]
        if last == "n_jobs" and value not in (None, 1):
            changes[name] = 1
        elif last == "random_state" and value is None:
            changes[name] = seed
        elif last == "cv" and getattr(value, "random_state", seed) is None:
            value.random_state = seed
    if changes:
        estimator.set_params(**changes)
    return estimator


def parameters_of(estimator: Any) -> dict[str, Any]:
    """`get_params()`, or nothing for a constructor that does not follow scikit-learn's rules."""
    try:
        return estimator.get_params()
    except (AttributeError, RuntimeError):
        return {}


def inner_splits(rows: Dataset, n_folds: int = N_FOLDS) -> list[Split]:
    """Folds within training rows."""
    return rows.design.inner_folds(rows.X, target_of(rows), n_folds)


def folds_for(cv: Any, rows: Dataset, *, keeps_groups: bool) -> Any:
    """What an estimator needs in place of its `cv` so as to part no group or batch; `cv` itself if that will do.

    With `keeps_groups`, the estimator keeps groups whole by itself. scikit-learn's `cv=5` parts them even when it is
    given them, so there a number of folds is replaced by the folds.
    """
    design = rows.design.inner
    groups, batches = design.groups, design.batches
    if groups is None and batches is None:
        return cv
    if isinstance(cv, Integral) and int(cv) > 1:
        if batches is not None or not keeps_groups:
            return inner_splits(rows, int(cv))
        return cv if (count := design.fold_count(int(cv))) == cv else count
    if isinstance(cv, str) or not hasattr(cv, "split"):
        return cv
    if groups is None:
        needs_labels = get_routing_for_object(cv).consumes("split", ["groups"])
        return list(cv.split(rows.X, target_of(rows), batches)) if needs_labels else cv
    splits = list(cv.split(rows.X, target_of(rows), groups))
    design.check_whole(splits)
    return splits


def fit_estimator(estimator: Any, X: Floats, rows: Dataset, **optional: Any) -> Any:
    """Fit on copies of `X` and of the targets of `rows`. `fit` gets those of the `optional` arguments that it names."""
    seen, design = copy.copy(rows), rows.design.inner
    seen.X = X
    arguments: dict[str, Any] = {}
    replaced = []
    for prefix, part in _parts(estimator):
        settings = _cv_settings(part)
        for name, cv in settings.items():
            wanted = 5 if cv is None and _is_search(part) else cv
            if (folds := folds_for(wanted, seen, keeps_groups=keeps_groups_whole(part))) is not wanted:
                part.set_params(**{name: folds})
                replaced.append((part, {name: cv}))
        has_splitter = any(hasattr(cv, "split") for cv in settings.values())
        offered = optional | {"groups": design.groups if has_splitter else design.kept_whole}
        named = inspect.signature(part.fit).parameters
        arguments |= {
            prefix + name: copy.copy(value) for name, value in offered.items() if name in named and value is not None
        }
    estimator.fit(X.copy(), target_of(rows), **arguments)
    for part, given in replaced:  # folds of these rows would not suit a later fit on others
        part.set_params(**given)
    return estimator


def check_target_count(models: list[Any], dataset: Dataset) -> None:
    """Refuse a model that can predict only one target where there are several.

    Many estimators that take several, such as grid searches, do not declare it, so they are tried on a few rows.
    """
    if dataset.n_targets < 2:
        return
    X, y = np.nan_to_num(dataset.X[:_TRIAL_ROWS]), np.asarray(dataset.y)[:_TRIAL_ROWS]

    def can_fit(model: Any, targets: Floats) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                seeded_copy(model, 0).fit(X.copy(), targets.copy())
        except Exception:
            return False
        return True

    for model in filter(lambda model: hasattr(model, "__sklearn_tags__"), models):
        if not get_tags(model).target_tags.multi_output and not can_fit(model, y) and can_fit(model, y[:, 0]):
            raise ValueError(
                f"The model {type(model).__name__} predicts only one target, but there are {dataset.n_targets}. "
                "Wrap it in scikit-learn's MultiOutputRegressor, use a named model, or study one target at a time."
            )


def _parts(estimator: Any) -> list[tuple[str, Any]]:
    """The estimator, or each step of a pipeline, with the prefix that the arguments of its `fit` take."""
    if not isinstance(estimator, Pipeline):
        return [("", estimator)]
    steps = [(name, step) for name, step in estimator.steps if hasattr(step, "fit")]
    return [(f"{name}__{prefix}", part) for name, step in steps for prefix, part in _parts(step)]


def _cv_settings(estimator: Any) -> dict[str, Any]:
    """The parameters that say how an estimator splits all the rows that it is given."""
    names = ["cv", *["estimator__cv"] * isinstance(estimator, SelectFromModel)]
    return {name: value for name, value in parameters_of(estimator).items() if name in names}


def _is_search(estimator: Any) -> bool:
    """Whether it is `GridSearchCV` or the like, where `cv=None` means 5 folds."""
    return hasattr(estimator, "refit")
