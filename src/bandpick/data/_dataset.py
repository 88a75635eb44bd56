"""Spectra, their targets and all that must travel with them."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Mask, holds_classes
from bandpick.data._axis import Columns
from bandpick.data._replicates import find_replicates
from bandpick.validation import ValidationDesign


class Dataset:
    """Spectra or other features, with their targets, axis and groups.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Finite numbers; named features may also have gaps (NaN). A frame's column labels become `axis` if all are
        positions, such as 1020, `1020 nm` or `X1020`, and otherwise `feature_names`.
    y : array-like of shape (n_samples,) or (n_samples, n_targets), or None
        Quantities or classes. NaN and None mark missing values. A single column is stored as a vector.
    name : str, default="data"
        The name in tables and plots.
    train_size : float or int, default=0.8
        The share or the number of rows that a random split trains on.
    groups : array-like of shape (n_samples,), optional
        Rows with one label, such as the scans of one sample, are never on both sides of a split.
    axis : array-like of shape (n_features,), optional
        The position of each column, such as its wavelength, in any order.
    unit : str, optional
        The unit of `axis`.
    ids : array-like of shape (n_samples,), optional
        The name of each row.
    test : array-like, optional
        A fixed test set, as a boolean mask or as row numbers from 0. It is stored as a mask.
    classes : bool, optional
        Whether `y` holds classes. By default text, boolean and categorical targets do, and numbers do not.
    feature_names, target_names : sequence of str, optional
        By default, the labels of `X` and `y` where they are pandas objects. They are stored as lists.
    batches : array-like of shape (n_samples,), optional
        The year, site or instrument of each row. Validation then leaves out one batch at a time.
    notes : list of str, optional
        What a reader should know of how the data were read. The verdict and the report repeat them.
    legend : dict, optional
        For each class, its `code` and its `colour` (red, green and blue from 0 to 255, or None) on a map.

    Examples
    --------
    >>> spectra = pd.DataFrame([[0.1, 0.2], [0.3, 0.5], [0.2, 0.4]], columns=[900, 910])
    >>> dataset = Dataset(spectra, [1.5, None, 2.5], name="milk", unit="nm")
    >>> dataset.labelled()
    Dataset('milk': 2 samples x 2 features, 900 to 910 nm, 1 target)
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        name: str = "data",
        train_size: float = 0.8,
        groups: Any = None,
        axis: Any = None,
        *,
        unit: str | None = None,
        ids: Any = None,
        test: Any = None,
        classes: bool | None = None,
        feature_names: Any = None,
        target_names: Any = None,
        batches: Any = None,
        notes: Any = None,
        legend: dict[Any, dict[str, Any]] | None = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise ValueError(f"name must be a text that is not empty, not {name!r}.")
        self.name, self.legend = name, legend
        self.notes: list[str] = [notes] if isinstance(notes, str) else list(notes or [])
        self.X = _matrix(X)
        n_rows, n_columns = self.X.shape
        _check_same_order(X, y=y, groups=groups, test=test, batches=batches)
        self.classes = bool(y is not None and holds_classes(_without_missing(y)) if classes is None else classes)
        self.y = None if y is None else _targets(y, n_rows, self.classes)
        self.train_size = _train_size(train_size, n_rows)
        self.groups = None if groups is None else _row_labels(groups, "groups", n_rows)
        self.batches = None if batches is None else _row_labels(batches, "batches", n_rows)
        self.ids = None if ids is None else _vector(ids, "ids", n_rows, "rows")
        self.test = None if test is None else _test_mask(test, n_rows, self.groups)

        labelled = Columns.of_labels(X.columns) if isinstance(X, pd.DataFrame) else Columns(n_columns)
        self.unit = labelled.unit if unit is None and axis is None else unit
        axis = labelled.axis if axis is None else axis
        self.axis = None if axis is None else _axis(axis, n_columns)
        feature_names = labelled.names if feature_names is None else feature_names
        self.feature_names = _names(feature_names, "feature_names", n_columns, "columns")
        target_names = _target_labels(y) if target_names is None else target_names
        self.target_names = _names(target_names, "target_names", self._n_targets, "targets")
        _check_finite(self.X, gaps_allowed=self.columns.are_named)

    @property
    def columns(self) -> Columns:
        """What the columns of `X` are."""
        return Columns(self.X.shape[1], self.axis, self.unit, self.feature_names)

    @property
    def design(self) -> ValidationDesign:
        """Which rows belong together."""
        return ValidationDesign(len(self.X), self.groups, self.batches)

    def take(self, rows: Any) -> Self:
        """Some rows, by number or as a mask, with their targets, groups, batches and ids, and no fixed test set."""
        taken = copy.copy(self)
        for name in ("X", "y", "groups", "batches", "ids"):
            values = getattr(self, name)
            setattr(taken, name, None if values is None else values[rows])
        taken.test = None
        return taken

    def labelled(self) -> Self:
        """Return the data set without the rows that lack a target; itself, if no row does."""
        if self.y is None:
            raise ValueError(f"The data set {self.name!r} has no target.")
        missing = pd.isna(self.y).reshape(len(self.y), -1).any(axis=1)
        if missing.all():
            raise ValueError(f"Every row of the data set {self.name!r} lacks a target.")
        if not missing.any():
            return self
        kept = self.take(~missing)
        kept.y = _targets(kept.y, len(kept.X), self.classes)
        kept.test = None if self.test is None else _test_mask(self.test[~missing], len(kept.X), kept.groups)
        kept.train_size = _train_size(self.train_size, len(kept.X))
        return kept

    def likely_replicates(self) -> list[Indices]:
        """Return the sets of rows that look like scans of one sample, and that `groups` does not keep together.

        Such rows make every error look too small once a split separates them. An empty list proves nothing: scans that
        differ as much as samples do cannot be told from them.
        """
        X = self.X
        if np.isnan(X).any():
            X = np.where(np.isnan(X), pd.DataFrame(X).mean().fillna(0).to_numpy(), X)
        found = find_replicates(X, self.y, self.classes)
        return [rows for rows in found if self.groups is None or len(set(self.groups[rows])) > 1]

    def _worrying_replicates(self) -> list[Indices]:
        """Return `likely_replicates`, unless groups are given and leave too few of them to change an error."""
        found = self.likely_replicates()
        return [] if self.groups is not None and sum(map(len, found)) < 0.02 * len(self.X) else found

    @property
    def _n_targets(self) -> int:
        return 0 if self.y is None else self.y[0:1].size

    @property
    def _description(self) -> str:
        facts = [f"{len(self.X)} samples x {self.X.shape[1]} features"]
        if self.axis is not None:
            facts.append(f"{self.axis[0]:g} to {self.axis[-1]:g} {self.unit or ''}".rstrip())
        if self.target_names:
            facts.append(f"target {', '.join(self.target_names)}")
        else:
            facts.append({0: "no target", 1: "1 target"}.get(self._n_targets, f"{self._n_targets} targets"))
        if self.classes and self.y is not None:
            facts.append(f"{pd.Series(self.y).nunique()} classes")
        if self.groups is not None:
            facts.append(f"{len(set(self.groups))} groups")
        if self.batches is not None:
            facts.append(f"{len(set(self.batches))} batches")
        if self.test is not None:
            facts.append(f"{self.test.sum()} test rows")
        return f"{self.name!r}: {', '.join(facts)}"

    def __repr__(self) -> str:
        return f"Dataset({self._description})"


def _floats(values: Any, name: str) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    try:
        return np.asarray(np.where(pd.isna(array), np.nan, array) if array.dtype == object else array, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a dense array of numbers: {error}.") from None


def _matrix(X: Any) -> Floats:
    values = _floats(X, "X")
    if values.ndim != 2 or not values.size:
        raise ValueError(f"X must have one row per sample and one column per feature, but its shape is {values.shape}.")
    return values


def _check_finite(values: Floats, gaps_allowed: bool) -> None:
    if (bad := np.isinf(values) if gaps_allowed else ~np.isfinite(values)).any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(
            f"X holds {values[row, column]} in row {row}, column {column} (counted from 0). "
            "Fill in or drop every NaN and infinity."
        )


def _check_same_order(X: Any, **per_row: Any) -> None:
    """Rows are matched by position, which is surely not meant when pandas objects hold one index in two orders."""
    if not isinstance(X, pd.DataFrame):
        return
    for name, values in per_row.items():
        if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(X.index):
            continue
        if len(values) == len(X) and set(values.index) == set(X.index):
            raise ValueError(f"X and {name} have the same index in different orders. Pass {name}.loc[X.index].")


def _without_missing(y: Any) -> Any:
    if isinstance(y, pd.Series | pd.DataFrame | pd.Categorical):
        return y.dropna()
    values = np.asarray(y, dtype=getattr(y, "dtype", object))
    return values[~pd.isna(values)]


def _targets(y: Any, n_rows: int, classes: bool) -> NDArray[Any]:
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


def _train_size(size: Any, n_rows: int) -> float:
    is_count = isinstance(size, int | np.integer) and not isinstance(size, bool) and 0 < size < n_rows
    if not is_count and not (isinstance(size, float | np.floating) and 0 < size < 1):
        raise ValueError(
            f"train_size must be a share between 0 and 1 or a number of rows below {n_rows}, not {size!r}."
        )
    return int(size) if is_count else float(size)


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
    given = np.asarray(test)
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


def _target_labels(y: Any) -> list[Any] | None:
    if isinstance(y, pd.DataFrame):
        return list(y.columns)
    return [y.name] if isinstance(y, pd.Series) and y.name is not None else None


def _axis(axis: Any, n_columns: int) -> Floats:
    positions = _vector(_floats(axis, "axis"), "axis", n_columns, "columns")
    if not np.isfinite(positions).all():
        raise ValueError("axis must hold finite numbers.")
    if (repeated := pd.Index(positions).duplicated()).any():
        raise ValueError(f"The position {positions[repeated][0]:g} is on the axis twice. Keep one of those columns.")
    return positions


def _names(names: Any, argument: str, length: int, of: str) -> list[str] | None:
    if names is None:
        return None
    texts = [names] if isinstance(names, str) else [str(name) for name in names]
    _vector(texts, argument, length, of)
    return texts
