"""The data and folds of a search, checked against what the estimator declares that it accepts."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import Tags, check_array, check_consistent_length, get_tags
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from bandpick._arrays import Split
from bandpick.scoring import Problem
from bandpick.selectors.stepwise._layout import as_list
from bandpick.validation import resolve_folds


def tags_of(estimator: Any) -> Tags:
    return get_tags(estimator if hasattr(estimator, "__sklearn_tags__") else BaseEstimator())


def may_take_nan(estimator: Any) -> bool:
    """Whether NaN may be allowed. Tags do not tell for an estimator with parts, such as a pipeline with an imputer."""
    return tags_of(estimator).input_tags.allow_nan or bool(_parts(estimator))


def checked_features(X: Any, estimator: Any) -> Any:
    """X as the estimator gets it: an array, unless it needs a frame's names or types."""
    if isinstance(X, pd.DataFrame):
        is_numeric = all(map(pd.api.types.is_numeric_dtype, X.dtypes.unique()))
        if not is_numeric or any(isinstance(part, ColumnTransformer) for part in _parts(estimator)):
            return X
    takes_sparse = tags_of(estimator).input_tags.sparse
    return check_array(X, accept_sparse="csc" if takes_sparse else False, ensure_all_finite=False, input_name="X")


def check_gaps(problem: Problem) -> bool:
    """Whether X holds NaN or infinity that the estimator takes without declaring so. If it fails, X is refused."""
    X, estimator = problem.X, problem.estimator
    if may_take_nan(estimator) or isinstance(X, pd.DataFrame) or np.isfinite(X.data if sparse.issparse(X) else X).all():
        return False
    try:
        problem.fitted(X, np.arange(X.shape[0]))
    except ValueError as error:
        cells = sparse.coo_array(X)
        first = np.flatnonzero(~np.isfinite(cells.data))[0]
        raise ValueError(
            f"X holds NaN or infinity, first at row {cells.row[first]}, column {cells.col[first]} (from 0), which "
            f"{type(estimator).__name__} does not take. Put an imputer before it in a pipeline, or drop those rows."
        ) from error
    return True


def column_names(X: Any, n_columns: int, custom: Sequence[Any] | None) -> list[Any]:
    if custom is None:
        return X.columns.tolist() if isinstance(X, pd.DataFrame) else [str(column) for column in range(n_columns)]
    names = as_list(custom, "custom_feature_names")
    if len(names) != n_columns:
        raise ValueError(f"custom_feature_names has {len(names)} names, but X has {n_columns} columns.")
    return names


def checked_target(y: Any, X: Any, estimator: Any) -> Any:
    tags = tags_of(estimator)
    if y is None:
        if tags.target_tags.required:
            raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
        return None
    y = check_array(y, dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y")
    check_consistent_length(X, y)
    bad = ~np.isfinite(y) if y.dtype.kind == "f" else pd.isna(y)
    if bad.any():
        raise ValueError(f"y holds NaN or infinity, first at row {np.argwhere(bad)[0, 0]} (from 0). Drop those rows.")
    if tags.estimator_type == "classifier":
        check_classification_targets(y)
    if tags.estimator_type in ("classifier", "regressor") and (y == y[0]).all():
        raise ValueError(
            f"y is constant (one class or value in {len(y)} sample(s)), so no feature can predict it. Check the target."
        )
    return y


def splitter_for(cv: Any, y: Any, groups: Any, estimator: Any) -> Any:
    """As in scikit-learn, but a number of folds keeps `groups` whole. None where the training rows are scored."""
    if cv is None or (isinstance(cv, Integral) and cv == 0):
        return None
    classifier = tags_of(estimator).estimator_type == "classifier"
    if groups is None or not isinstance(cv, Integral):
        return check_cv(cv, y, classifier=classifier)
    stratify = classifier and type_of_target(y) in ("binary", "multiclass")
    return plain_splitter(int(cv), stratified=stratify, grouped=True)


def plain_splitter(n_folds: int, *, stratified: bool, grouped: bool, seed: int | None = None) -> Any:
    """scikit-learn's own folds, which a stepwise search uses. With a seed they are shuffled."""
    by_row, by_group = (StratifiedKFold, StratifiedGroupKFold) if stratified else (KFold, GroupKFold)
    return (by_group if grouped else by_row)(n_folds, shuffle=seed is not None, random_state=seed)


def draw_splits(splitter: Any, X: Any, y: Any, groups: Any) -> list[Split]:
    """Draw the folds once, so that a splitter that shuffles gives all candidates the same folds."""
    rows = np.arange(X.shape[0])
    return [(rows, rows)] if splitter is None else resolve_folds(splitter.split(X, y, groups), rows, y, None)


def _parts(estimator: Any) -> list[Any]:
    """The estimators inside an estimator."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    return [value for value in params.values() if hasattr(value, "fit")]
