"""The selectors, transformers and models that a user's arguments stand for. Whatever cannot work is refused here."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from bandpick._lists import check_distinct, listed, named
from bandpick.criteria import Loss
from bandpick.data import Dataset
from bandpick.models import SquareRootTarget, model_named, model_names, step_named
from bandpick.recipes import _automatic
from bandpick.recipes._baselines import BASELINES
from bandpick.recipes._estimators import check_target_count
from bandpick.recipes._selection import SIZE_PARAMETERS, size_parameter
from bandpick.selectors import SpectralSelector, selector_named

_OF_ROOT = ":sqrt"


def selectors_of(given: Any) -> dict[str, Any]:
    """The selectors by name, from names, instances, and pairs of an instance and a name."""
    items = [selector_named(item) if isinstance(item, str) else item for item in listed(given, "methods")]
    pairs = [named(item, lambda method: type(method).__name__) for item in items]
    for name, method in pairs:
        if isinstance(method, type):
            raise TypeError(f"methods must hold instances: write {method.__name__}(), not {method.__name__}.")
        if not hasattr(method, "get_support") and not hasattr(method, "k_features"):
            raise TypeError(f"methods must hold selectors or (selector, name) pairs, not {method!r}.")
        if not isinstance(method, SpectralSelector) and size_parameter(method) is None:
            raise TypeError(f"methods: {name} cannot be given a size. It needs one of {', '.join(SIZE_PARAMETERS)}.")
        if name in BASELINES:
            raise ValueError(f"methods: {name!r} is the name of a baseline. Choose another.")
    check_distinct([name for name, _ in pairs], "methods", 'Name them, as in [(CARS(), "first"), (CARS(), "second")].')
    return dict(pairs)


def steps_of(given: Any, argument: str) -> list[Any]:
    """The transformers, one by one, so that the columns can be followed through each."""
    if given is None or (isinstance(given, str) and given == "passthrough"):
        return []
    if isinstance(given, str):
        return [step_named(given)]
    if isinstance(given, Pipeline):
        given = [step for _, step in given.steps]
    if isinstance(given, list | tuple):
        return [step for item in given for step in steps_of(item, argument)]
    if isinstance(given, type) or not (hasattr(given, "fit") and hasattr(given, "transform")):
        raise TypeError(f"{argument} must be a transformer such as SNV(), a list of them or a Pipeline, not {given!r}.")
    return [given]


def models_of(model: Any, dataset: Dataset, criterion: Loss) -> list[Any]:
    """The estimators that a `model` argument stands for. None stays None, which is the selector's own PLS."""
    if model is None:
        return [None]
    items = list(model) if isinstance(model, list | tuple) else [model]
    if not items:
        raise ValueError(f"model is an empty list. {_valid_models(dataset)}")
    models = [estimator for item in items for estimator in _estimators(item, dataset, criterion)]
    check_target_count(models, dataset)
    return models


def _estimators(item: Any, dataset: Dataset, criterion: Loss) -> list[Any]:
    if isinstance(item, str):
        name = item.strip().lower()
        if "," in name:
            return models_of(name.split(","), dataset, criterion)
        if name.endswith(_OF_ROOT) and not dataset.classes:
            return [*map(SquareRootTarget, _estimators(name.removesuffix(_OF_ROOT), dataset, criterion))]
        if name == "auto":
            return _automatic.automatic_models(dataset, criterion.key)
        if name in model_names(dataset.classes):
            return [model_named(name, dataset.classes, criterion.key)]
        if name in model_names(not dataset.classes):
            raise ValueError(_wrong_kind(repr(item), dataset))
        raise ValueError(f"There is no model {item!r}. {_valid_models(dataset)}")
    if isinstance(item, type):
        raise TypeError(f"model must be an instance: write {item.__name__}(), not {item.__name__}.")
    if not (hasattr(item, "fit") and hasattr(item, "predict")):
        raise TypeError(f"model needs the methods fit and predict, which {item!r} lacks. {_valid_models(dataset)}")
    if hasattr(item, "__sklearn_tags__") and (is_regressor if dataset.classes else is_classifier)(item):
        raise ValueError(_wrong_kind(type(item).__name__, dataset))
    return [item]


def _wrong_kind(name: str, dataset: Dataset) -> str:
    if dataset.classes:
        return f"The model {name} predicts a quantity, but the target holds classes. {_valid_models(dataset)}"
    whole = (np.asarray(dataset.y) % 1 == 0).all()
    remedy = " If its numbers are class labels, say so with `classes`." if whole else ""
    return f"The model {name} is a classifier, but the target is a quantity.{remedy} {_valid_models(dataset)}"


def _valid_models(dataset: Dataset) -> str:
    kind, estimator = ("classes", "classifier") if dataset.classes else ("a quantity", "regressor")
    names = ", ".join([*model_names(dataset.classes), "auto"])
    return f"For {kind}, `model` may be {names}, a scikit-learn {estimator}, or a list of these."
