"""Size, seed and fit any selector: ours, a user's subclass, or another library's."""

import copy
import inspect
import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.feature_selection import SelectFromModel

from bandpick._arrays import Indices
from bandpick.data import Dataset
from bandpick.models.blend import Lesson
from bandpick.recipes._estimators import (
    fit_estimator,
    folds_for,
    parameters_of,
    seeded_copy,
    target_of,
)
from bandpick.scoring import NOT_SHARED, SharedWork, unshared_seconds
from bandpick.selectors import FeatureDescriptor, IntervalSelector, NestedSizes, SpectralSelector, is_built_in
from bandpick.selectors.indices import IndexSearch

SIZE_PARAMETERS = ("n_features_to_select", "k", "max_features", "k_features")

Size: TypeAlias = int | tuple[int, int] | str  # the key of a FeatureDescriptor


class Selected(NamedTuple):
    """A fitted selector, the columns that it chose, and how long that took."""

    selector: Any
    columns: Indices
    seconds: float

    def at_size(self, size: int) -> "Selected":
        """What the same search would have chosen, had it stopped at a smaller size."""
        selector = self.selector._at_size(size)
        return Selected(selector, _columns_of(selector), self.seconds)

    @property
    def indices(self) -> Any:
        """The transformer from the chosen columns to their indices, if the selector has chosen indices."""
        return self.selector.features_ if isinstance(self.selector, IndexSearch) else None

    @property
    def own_model(self) -> Any:
        """The fitted PLS model that the selector brings, with its own settings; None if it brings none."""
        is_ours = isinstance(self.selector, SpectralSelector) and self.indices is None
        return self.selector.get_best_estimator() if is_ours and wrapped_estimator(self.selector) is None else None


def n_columns(size: Size | None) -> int | None:
    """How many columns a size asks for; None if it leaves that to the method."""
    if size is None or isinstance(size, str):
        return None
    return math.prod(size) if isinstance(size, tuple) else size


def size_parameter(method: Any) -> str | None:
    """The parameter through which a selector that is no `SpectralSelector` takes its size."""
    parameters = parameters_of(method)
    if parameters.get("k_groups") is not None:
        return "k_groups"
    return next((name for name in SIZE_PARAMETERS if name in parameters), None)


def wrapped_estimator(method: Any) -> Any:
    """The estimator by which a selector scores columns, if that is not its own PLS."""
    if isinstance(method, SpectralSelector):
        return method._options()._estimator_for_subsets()
    return getattr(method, "estimator", None)


def gives_all_sizes(method: Any) -> bool:
    """Whether one search for the largest size is sure to give what a search for each smaller size would."""
    return is_built_in(method) and isinstance(method, NestedSizes) and method.has_nested_sizes


def select(
    method: Any, size: Size, rows: Dataset, seed: int, shared: SharedWork = NOT_SHARED, lesson: Lesson | None = None
) -> Selected:
    """Fit a copy of the selector `method`, so that it chooses `size` of the columns of `rows`.

    `shared` may hold the work of earlier fits to the same rows.
    """
    selector = _configured(method, size, seed)
    start = unshared_seconds()
    if isinstance(selector, SpectralSelector):
        _fit_spectral(selector, rows, shared, lesson)
    else:
        fit_estimator(selector, rows.X, rows, custom_feature_names=rows.feature_names, lesson=lesson)
    seconds = unshared_seconds() - start
    if getattr(selector, "interrupted_", False):  # a stepwise search swallows Ctrl-C, and its result is cut short
        raise KeyboardInterrupt
    return Selected(selector, _columns_of(selector), seconds)


def _configured(method: Any, size: Size, seed: int) -> Any:
    selector = seeded_copy(method, seed)
    if isinstance(selector, SpectralSelector):
        if isinstance(selector, IntervalSelector) and isinstance(size, int):
            size = (1, size) if size % 5 else (size // 5, 5)
        selector.reparameterize(FeatureDescriptor(size))
        selector.reseed(seed)
        selector.rethread(1)
    elif size != "auto":
        selector.set_params(**{str(size_parameter(selector)): n_columns(size)})
        if isinstance(selector, SelectFromModel) and selector.threshold is None:
            selector.set_params(threshold=-np.inf)  # or else max_features is only a cap
    return selector


def _fit_spectral(selector: SpectralSelector, rows: Dataset, shared: SharedWork, lesson: Lesson | None) -> None:
    """Our selectors keep groups whole by themselves, so they need other folds only for batches or for few groups."""
    options, given, groups = selector._options(), selector.cv, rows.design.inner.groups
    wanted = options.n_cv_folds if options.cv is None else options.cv
    if (folds := folds_for(wanted, rows, keeps_groups=True)) is not wanted:
        selector.cv = folds
    named, offered = inspect.signature(selector.fit).parameters, {"groups": copy.copy(groups), "lesson": lesson}
    # A user's code may change or replace the rows.
    is_trusted = is_built_in(selector) and is_built_in(options)
    X, selector._shared_work = (rows.X, shared) if is_trusted else (rows.X.copy(), NOT_SHARED)
    selector.fit(
        X, target_of(rows), **{name: value for name, value in offered.items() if name in named and value is not None}
    )
    del selector._shared_work
    selector.cv = given  # folds of these rows would not suit a later fit on others


def _columns_of(selector: Any) -> Indices:
    if not hasattr(selector, "get_support"):
        return np.unique(selector.k_feature_idx_)
    support = np.asarray(selector.get_support())
    columns = np.flatnonzero(support) if support.dtype == bool else np.unique(support)
    if not len(columns):
        raise ValueError(f"{type(selector).__name__} selected no column.")
    return columns
