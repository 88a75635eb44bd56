"""Spectra, their targets and all that must travel with them."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from bandpick._arrays import Indices, Mask, holds_classes
from bandpick.data._checks import (
    check_finite,
    check_same_order,
    checked_axis,
    checked_fields,
    checked_matrix,
    checked_names,
    checked_targets,
    checked_train_size,
    target_labels,
    without_missing,
)
from bandpick.data._cleaning import cleaned
from bandpick.data._columns import Columns
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST, Role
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
    fields : DataFrame or dict of columns, optional
        Whatever else is known of each row, such as its date or place. The attribute of this name also holds the ids,
        groups, batches and test mask, labelled ``.ids``, ``.groups``, ``.batches`` and ``.test``. Columns with
        those labels have the same roles here.

    Examples
    --------
    >>> spectra = pd.DataFrame([[0.1, 0.2], [0.3, 0.5], [0.2, 0.4]], columns=[900, 910])
    >>> dataset = Dataset(spectra, [1.5, None, 2.5], name="milk", unit="nm")
    >>> dataset.labelled()
    Dataset('milk': 2 samples x 2 features, 900 to 910 nm, 1 target)
    """

    ids, groups, batches, test = Role(IDS), Role(GROUPS), Role(BATCHES), Role(TEST)
    origin: Any = None  # the scene that it was read from, if any. Stores do not keep it.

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
        fields: Any = None,
    ) -> None:
        if not isinstance(name, str) or not name:
            raise ValueError(f"name must be a text that is not empty, not {name!r}.")
        self.name, self.legend = name, legend
        self.notes: list[str] = [notes] if isinstance(notes, str) else list(notes or [])
        self.X = checked_matrix(X)
        n_rows, n_columns = self.X.shape
        fields = {} if fields is None else dict(fields)
        of_fields = {f"fields[{label!r}]": values for label, values in fields.items()}
        check_same_order(X, {"y": y, "groups": groups, "test": test, "batches": batches} | of_fields)
        self.classes = bool(y is not None and holds_classes(without_missing(y)) if classes is None else classes)
        self.y = None if y is None else checked_targets(y, n_rows, self.classes)
        self.train_size = checked_train_size(train_size, n_rows)
        roles = {IDS: ids, GROUPS: groups, BATCHES: batches, TEST: test}
        self.fields = fields | {label: values for label, values in roles.items() if values is not None}

        labelled = Columns.of_labels(X.columns) if isinstance(X, pd.DataFrame) else Columns(n_columns)
        self.unit = labelled.unit if unit is None and axis is None else unit
        axis = labelled.axis if axis is None else axis
        self.axis = None if axis is None else checked_axis(axis, n_columns)
        feature_names = labelled.names if feature_names is None else feature_names
        self.feature_names = checked_names(feature_names, "feature_names", n_columns, "columns")
        target_names = target_labels(y) if target_names is None else target_names
        self.target_names = checked_names(target_names, "target_names", self.n_targets, "targets")
        check_finite(self.X, gaps_allowed=self.columns.are_named)

    @property
    def fields(self) -> pd.DataFrame:
        """All that travels with each row, as a new frame. To change it, assign a frame."""
        return pd.DataFrame(self._fields, index=pd.RangeIndex(len(self.X)))

    @fields.setter
    def fields(self, fields: Any) -> None:
        self._fields = checked_fields(fields, len(self.X))  # arrays, which are far quicker to slice than a frame

    @property
    def columns(self) -> Columns:
        """What the columns of `X` are."""
        return Columns(self.X.shape[1], self.axis, self.unit, self.feature_names)

    @property
    def design(self) -> ValidationDesign:
        """Which rows belong together."""
        return ValidationDesign(len(self.X), self.groups, self.batches)

    def take(self, rows: Any) -> Self:
        """Some rows, by number or as a mask, with their targets and fields, and no fixed test set."""
        taken = copy.copy(self)
        taken.X, taken.y = self.X[rows], None if self.y is None else self.y[rows]
        taken._fields = {label: values[rows] for label, values in self._fields.items() if label != TEST}
        return taken

    def labelled(self) -> Self:
        """Return the data set without the rows that lack a target; itself, if no row does."""
        if self.y is None:
            raise ValueError(f"The data set {self.name!r} has no target.")
        missing = ~self.has_target
        if missing.all():
            raise ValueError(f"Every row of the data set {self.name!r} lacks a target.")
        if not missing.any():
            return self
        kept = self.take(~missing)
        kept.y = checked_targets(kept.y, len(kept.X), self.classes)
        kept.fields = {label: values[~missing] for label, values in self._fields.items()}
        kept.train_size = checked_train_size(self.train_size, len(kept.X))
        return kept

    def cleaned(self) -> Self:
        """Return a copy with gaps for marks such as -9999 and for dates that are all zero, and one spelling per class.

        Its notes say what changed. Only named features may have gaps, so a mark in a spectrum is refused.
        """
        result = copy.copy(self)
        result.X, y, notes = cleaned(self.X, self.y, self.columns, self.classes)
        if notes and not self.columns.are_named and (marks := np.isnan(result.X)).any():
            row, column = np.unravel_index(marks.argmax(), marks.shape)
            raise ValueError(
                f"Sample {row + 1 if self.ids is None else self.ids[row]} holds {self.X[row, column]:.10g} at "
                f"{self.columns.text(np.array([column]))}, which is a mark for missing data; there are {marks.sum()} "
                "in all. Fill in the true values, leave out those samples with `exclude`, or leave out those channels."
            )
        result.y = y if y is self.y else checked_targets(y, len(self.X), self.classes)
        result.notes = self.notes + notes
        return result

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

    @property
    def has_target(self) -> Mask:
        """Which rows have a value for every target."""
        return np.zeros(len(self.X), bool) if self.y is None else ~pd.isna(self.y).reshape(len(self.y), -1).any(axis=1)

    @property
    def n_targets(self) -> int:
        """The number of columns of `y`."""
        return 0 if self.y is None else self.y[0:1].size

    @property
    def description(self) -> str:
        """The name, the shape and the roles, in one line."""
        facts = [f"{len(self.X)} samples x {self.X.shape[1]} features"]
        if self.axis is not None:
            facts.append(f"{self.axis[0]:g} to {self.axis[-1]:g} {self.unit or ''}".rstrip())
        if self.target_names:
            facts.append(f"target {', '.join(self.target_names)}")
        else:
            facts.append({0: "no target", 1: "1 target"}.get(self.n_targets, f"{self.n_targets} targets"))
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
        return f"Dataset({self.description})"
