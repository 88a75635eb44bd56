"""The selectors and preprocessing steps that a study's arguments name."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bandpick.benchmarking import plan
from bandpick.criteria import Loss
from bandpick.data import Dataset
from bandpick.models import step_named
from bandpick.models.derived import check_kind
from bandpick.models.tuned import TunedForestClassifier, TunedForestRegressor
from bandpick.selectors import DEFAULT_METHODS, StepwiseSelection, group_labels, selector_named
from bandpick.selectors.indices import IndexSearch
from bandpick.verdict import plain

_SHORTLIST, _SEARCH_TREES = 3, 30  # a forest only has to rank a few candidates


def selectors_of(methods: Any, intervals: bool) -> list[Any]:
    """The methods as a list, with a selector in place of each name. Without `intervals`, FiPLS is no default."""
    if methods is None:
        methods = [name for name in DEFAULT_METHODS if intervals or name != "FiPLS"]
    elif isinstance(methods, tuple) and len(methods) == 2 and isinstance(methods[1], str):
        methods = methods if isinstance(methods[0], str) else [methods]  # two names, or a selector and its name
    return [selector_named(item) if isinstance(item, str) else item for item in _items(methods)]


def steps_of(preprocessing: Any) -> list[Any]:
    """The preprocessing as a list, with a transformer in place of each name."""
    items = _items([] if preprocessing is None else preprocessing)
    return [step_named(item) if isinstance(item, str) else item for item in items]


def group_labels_of(fgroups: Any, dataset: Dataset) -> list[Any]:
    """The group of each column, as a number or as text."""
    labels = group_labels(fgroups, dataset.feature_names or dataset.columns.labels.tolist())
    if len(set(labels)) < 2:
        raise ValueError("`fgroups` puts all columns in one group, so there is nothing to choose.")
    are_numbers = all(isinstance(label, int | float | np.number) for label in labels)
    return np.array(labels).tolist() if are_numbers else [str(plain(label)) for label in labels]


def group_searches(methods: Any, labels: list[Any], models: list[Any], criterion: Loss) -> dict[str, Any]:
    """Stepwise selectors that add or remove whole groups, and take their size as a number of groups."""
    given = (
        {"Forward selection": _forward_search(models, criterion)}
        if methods is None
        else plan.checked_methods(selectors_of(methods, False))
    )
    for name, selector in given.items():
        if not isinstance(selector, StepwiseSelection):
            raise ValueError(
                f"{name} chooses single columns. With `fgroups`, leave out `methods`, or give a StepwiseSelection."
            )
    return {
        name: clone(selector).set_params(fgroups=labels, k_groups=1, k_features=selector._default_size())
        for name, selector in given.items()
    }


def index_search(methods: Any, kind: str) -> dict[str, Any]:
    """The selector that searches all pairs of bands."""
    check_kind(kind)
    if methods is not None:
        raise ValueError("`indices` has its own search over all pairs of bands. Leave out `methods`.")
    return {"IndexSearch": IndexSearch(1, kind)}


def _forward_search(models: list[Any], criterion: Loss) -> StepwiseSelection:
    """A linear model ranks groups well for nearly any final model. Only a forest has a say in the search."""
    if len(models) == 1 and isinstance(models[0], TunedForestClassifier | TunedForestRegressor):
        forest = (RandomForestClassifier if criterion.for_classes else RandomForestRegressor)(_SEARCH_TREES)
        forest.set_params(max_features="sqrt")
        return StepwiseSelection(forest, scoring=criterion.scoring, cv=3, shortlist=_SHORTLIST)
    linear = LinearDiscriminantAnalysis() if criterion.for_classes else make_pipeline(StandardScaler(), Ridge())
    return StepwiseSelection(linear, scoring=criterion.scoring)


def _items(given: Any) -> list[Any]:
    items: list[Any] = []
    for item in given if isinstance(given, list | tuple) else [given]:
        items += item.replace(",", " ").split() if isinstance(item, str) else [item]
    return items
