"""Check the arguments of a `Dataset`, and give each its one stored form."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from bandpick._arrays import Floats, Mask
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST, plain_field


def _floats(values: Any, name: str) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    try:
        return np.asarray(np.where(pd.isna(array), np.nan, array) if array.dtype == object else array, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a dense array of numbers: {error}.") from None


def checked_matrix(X: Any) -> Floats:
    values = _floats(X, "X")
    if values.ndim != 2 or not values.size:
        raise ValueError(f"X must have one row per sample and one column per feature, but its shape is {values.shape}.")
    return values


def check_finite(values: Floats, gaps_allowed: bool) -> None:
    if (bad := np.isinf(values) if gaps_allowed else ~np.isfinite(values)).any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(
            f"X holds {values[row, column]} in row {row}, column {column} (counted from 0). "
            "Fill in or drop every NaN and infinity."
        )


def check_same_order(X: Any, per_row: Mapping[str, Any]) -> None:
    """Rows are matched by position, which is surely not meant when pandas objects hold one index in two orders."""
    if not isinstance(X, pd.DataFrame):
        return
    for name, values in per_row.items():
        if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(X.index):
            continue
        if len(values) == len(X) and set(values.index) == set(X.index):
            raise ValueError(f"X and {name} have the same index in different orders. Pass {name}.loc[X.index].")


def without_missing(y: Any) -> Any:
    if isinstance(y, pd.Series | pd.DataFrame | pd.Index | ExtensionArray):
        return y.dropna()
    values = y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)
    return values[~pd.isna(values)]


def checked_targets(y: Any, n_rows: int, classes: bool) -> NDArray[Any]:
    values = np.asarray(y, dtype=object) if classes else _floats(y, "A target that is not classes")
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise ValueError(f"X has {n_rows} rows, but the shape of y is {values.shape}.")
    if classes:
        return _class_labels(values)
    if np.isinf(values).any():
        raise ValueError(f"y is infinite in row {np.argwhere(np.isinf(values))[0, 0]} (counted from 0).")
    return values


def _class_labels(labels: NDArray[Any]) -> NDArray[Any]:
    """Convert the labels to one type. scikit-learn takes numbers for classes only if they are whole and not objects."""
    if labels.ndim != 1:
        raise ValueError(f"Classes must be a single column, but y has {labels.shape[1]}.")
    missing = pd.isna(labels)
    known = np.array(labels[~missing].tolist())
    if known.dtype.kind == "f" and np.isfinite(known).all() and (known == known.round()).all():
        known = known.astype(np.int64)
    if known.dtype.kind not in "iub":
        known = known.astype(str).astype(object)
    if not missing.any():
        return known
    labels = np.full(len(labels), None)
    labels[~missing] = known
    return labels


def checked_train_size(size: Any, n_rows: int) -> float:
    is_count = isinstance(size, int | np.integer) and not isinstance(size, bool) and 0 < size < n_rows
    if not is_count and not (isinstance(size, float | np.floating) and 0 < size < 1):
        raise ValueError(
            f"train_size must be a share between 0 and 1 or a number of rows below {n_rows}, not {size!r}."
        )
    return int(size) if is_count else float(size)


def checked_fields(given: Mapping[Any, Any], n_rows: int) -> dict[str, NDArray[Any]]:
    """Return one array for each field that is not None."""
    fields: dict[str, NDArray[Any]] = {}
    for label, values in given.items():
        if values is None or label == TEST:
            continue
        if label == IDS:
            fields[label] = _vector(values, "ids", n_rows, "rows")
        elif label in (GROUPS, BATCHES):
            fields[label] = _row_labels(values, label.removeprefix("."), n_rows)
        else:
            _vector(values, f"The field {label!r}", n_rows, "rows")
            fields[str(label)] = plain_field(values)
    if given.get(TEST) is not None:
        fields[TEST] = _test_mask(given[TEST], n_rows, fields.get(GROUPS))
    return fields


def _vector(values: Any, name: str, length: int, of: str) -> NDArray[Any]:
    vector = np.asarray(values)
    if vector.shape != (length,):
        raise ValueError(f"{name} needs one entry for each of the {length} {of}, but its shape is {vector.shape}.")
    return vector


def _row_labels(given: Any, name: str, n_rows: int) -> NDArray[Any]:
    labels = _vector(given, name, n_rows, "rows")
    if (missing := pd.isna(np.asarray(given, dtype=object))).any():
        raise ValueError(f"{name} has no label for row {missing.argmax()} (counted from 0). Give every row one.")
    return np.array(labels.tolist()) if labels.dtype == object else labels  # of one type, so that they sort


def _test_mask(test: Any, n_rows: int, groups: NDArray[Any] | None) -> Mask:
    given = np.array(np.asarray(test).tolist())  # pandas may hand over booleans and numbers as objects
    if given.dtype == bool:
        mask = _vector(given, "test", n_rows, "rows")
    elif given.dtype.kind in "iu" and np.isin(given, np.arange(n_rows)).sum() == len(np.unique(given)) == given.size:
        mask = np.isin(np.arange(n_rows), given)
    else:
        raise ValueError(f"test must be a boolean mask, or distinct row numbers from 0 to {n_rows - 1}.")
    if mask.all() or not mask.any():
        raise ValueError(f"test must leave rows to train on and rows to test, but it marks {mask.sum()} of {n_rows}.")
    if groups is not None and len(shared := np.intersect1d(groups[mask], groups[~mask])):
        raise ValueError(f"The group '{shared[0]}' has rows inside and outside the test set. Keep each group whole.")
    return mask


def target_labels(y: Any) -> list[Any] | None:
    if isinstance(y, pd.DataFrame):
        return list(y.columns)
    return [y.name] if isinstance(y, pd.Series) and y.name is not None else None


def checked_axis(axis: Any, n_columns: int) -> Floats:
    positions = _vector(_floats(axis, "axis"), "axis", n_columns, "columns")
    if not np.isfinite(positions).all():
        raise ValueError("axis must hold finite numbers.")
    if (repeated := pd.Index(positions).duplicated()).any():
        raise ValueError(f"The position {positions[repeated][0]:g} is on the axis twice. Keep one of those columns.")
    return positions


def checked_names(names: Any, argument: str, length: int, of: str) -> list[str] | None:
    if names is None:
        return None
    texts = [names] if isinstance(names, str) else [str(name) for name in names]
    _vector(texts, argument, length, of)
    return texts
