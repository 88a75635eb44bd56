"""Checks of spectra, targets and settings, with errors that say where the fault is."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from bandpick._arrays import Floats, number_classes, varies
from bandpick.data import positions_of


def check_spectra(X: Any, estimator: Any = None, *, reset: bool = True, least: tuple[int, int] = (2, 1)) -> Floats:
    """`X` as finite floats. An `estimator` learns its columns (`reset`), or insists on those that it learnt.

    To be learnt from, `X` must have at `least` so many rows and columns.
    """
    options: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": False}
    if reset:
        options |= {"ensure_min_samples": least[0], "ensure_min_features": least[1]}
    if estimator is not None and _is_plain(X, estimator, reset):
        values = X
        if reset:
            estimator.n_features_in_, estimator._column_axis = X.shape[1], None
    elif estimator is None:
        values = check_array(X, **options)
    else:
        values = validate_data(estimator, X, reset=reset, **options)
        if reset:
            estimator._column_axis = axis_of(X)
        else:
            check_same_axis(estimator, X)
    _require_finite(values, "X")
    return values


def _is_plain(X: Any, estimator: Any, reset: bool) -> bool:
    """Whether scikit-learn's checks would pass `X` as it is. They take longer than the fit of a small model."""
    if type(X) is not np.ndarray or X.dtype != np.float64 or X.ndim != 2 or hasattr(estimator, "feature_names_in_"):
        return False
    return min(X.shape) > 1 and (reset or X.shape[1] == getattr(estimator, "n_features_in_", None))


def axis_of(X: Any) -> Floats | None:
    """The position of each column of a frame whose labels make an axis; NaN for a named column beside the axis."""
    if not isinstance(X, pd.DataFrame) or X.columns.nlevels > 1:
        return None
    positions = positions_of(X.columns)
    if 2 * np.isnan(positions).sum() >= len(positions):
        return None
    whole = all(isinstance(label, Integral) or str(label).isdecimal() for label in X.columns)
    return positions.astype(np.int64) if whole else positions


def check_same_axis(estimator: Any, X: Any) -> None:
    """scikit-learn compares column labels only if they are text; wavelengths must be compared too."""
    learnt, given = estimator._column_axis, axis_of(X)
    if learnt is None or given is None or len(learnt) != len(given):
        return
    if (differs := (learnt != given) & ~(np.isnan(learnt) & np.isnan(given))).any():
        column = int(differs.argmax())
        raise ValueError(
            f"Column {column} is labelled {given[column]}, but was {learnt[column]} in fit. "
            "Give the same columns in the same order."
        )


def check_targets(y: Any, n_samples: int, *, classes: bool) -> np.ndarray:
    """`y` as an array of labels or of finite floats, none of whose targets is constant."""
    if y is None:
        raise ValueError("Fitting requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.ndim not in (1, 2) or len(values) != n_samples or not values.size:
        raise ValueError(f"y must have one row for each of the {n_samples} rows of X, but has shape {values.shape}.")
    if classes:
        if values.size != n_samples:
            raise ValueError(f"y must be one column of class labels, but has shape {values.shape}.")
        if pd.isna(values).any():
            raise ValueError(f"y has no class (NaN) in row {pd.isna(values).argmax()}. Drop that row.")
        if len(pd.unique(values.ravel())) < 2:
            raise ValueError("y is constant: it holds only one class, so there is nothing to tell apart.")
        return values.ravel()
    values = np.where(pd.isna(values), np.nan, values) if values.dtype == object else values
    try:
        if values.dtype != np.float64:  # the check takes longer than the fit of a small model
            values = check_array(values, dtype=np.float64, ensure_2d=False, ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers, or else only class labels and go with PLSDA: {error}") from error
    _require_finite(values, "y")
    constant = ~varies(values.reshape(n_samples, -1), related=False)
    if constant.any():
        which = f"Column {constant.argmax()} of y" if len(constant) > 1 else "y"
        raise ValueError(f"{which} is constant, so there is nothing to predict. Check that it is the right target.")
    return values


def check_labels(y: Any, n_samples: int) -> np.ndarray:
    """`y` as the class labels of a classifier, with the warning and the errors that scikit-learn's give."""
    labels = check_targets(y, n_samples, classes=True)
    if np.asarray(y).ndim == 2:
        column_or_1d(y, warn=True)
    return check_discrete(labels)


def check_discrete(labels: np.ndarray) -> np.ndarray:
    """The labels that `check_targets` gave, if scikit-learn takes them for classes."""
    # Text is always a label. scikit-learn sorts the labels twice, which is much faster for their numbers.
    check_classification_targets(number_classes(labels)[1] if isinstance(labels[0], str) else labels)
    return labels


def check_count(name: str, value: Any, least: int = 1) -> int:
    """`value` if it is a whole number from `least` up."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_number(name: str, value: Any, low: float, high: float = np.inf, *, low_allowed: bool = False) -> float:
    """`value` if it is a finite number above `low` and at most `high`."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and np.isfinite(float(value))
    if not is_number or not (low < value <= high or (low_allowed and value == low)):
        limits = f"{'at least' if low_allowed else 'above'} {low}" + (f" and at most {high}" if high < np.inf else "")
        raise ValueError(f"{name} must be a number {limits}, not {value!r}.")
    return float(value)


def _require_finite(values: Floats, name: str) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        first = np.argwhere(~finite)[0]
        place = ", ".join(f"{word} {index}" for word, index in zip(("row", "column"), first, strict=False))
        raise ValueError(
            f"{name} holds {'NaN' if np.isnan(values[tuple(first)]) else 'infinity'} in {place} "
            f"({np.count_nonzero(~finite)} such value(s) in all, counted from 0). Drop or fill them first."
        )
