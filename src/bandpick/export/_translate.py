"""From fitted estimators to entries of steps, and which estimators have no such translation."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import Pipeline

from bandpick.export._scikit_learn import MODELS, SETTINGS, TRANSFORMERS, Entries, holds_rows, library_name
from bandpick.models import FilterBank, is_exportable

_MOST_GRID_POINTS = 500  # that are looked at before a fit


def unexportable(steps_and_models: Iterable[Any], *, allow_rows: bool = False) -> list[str]:
    """Return the names of those steps and estimators, fitted or not, that an exported model has no place for.

    Pipelines and grid searches are looked into.
    """
    names = (_obstacle(part, allow_rows) for item in steps_and_models for part in parts(item))
    return list(dict.fromkeys(name for name in names if name))


def parts(estimator: Any) -> Iterator[Any]:
    """Yield the estimators inside nested pipelines, in order.

    A fitted search stands for its best estimator, and a grid search that is not fitted for all that it will try.
    """
    if estimator is None or (isinstance(estimator, str) and estimator == "passthrough"):
        return
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from parts(step)
    elif library_name(estimator) and hasattr(estimator, "best_estimator_"):
        yield from parts(estimator.best_estimator_)
    elif type(estimator) is GridSearchCV and estimator.refit:
        for settings in islice(ParameterGrid(estimator.param_grid), _MOST_GRID_POINTS):
            yield from parts(clone(estimator.estimator).set_params(**clone(settings, safe=False)))
    else:
        yield estimator


def entries(fitted: Any, *, predicts: bool, allow_rows: bool = False) -> Entries:
    """Return what a fitted estimator's `predict`, or else its `transform`, computes.

    An `Exportable` says so in `_as_steps`, whose list holds entries or fitted scikit-learn estimators.
    """
    if _is_selector(fitted) and not predicts:
        chosen = np.flatnonzero(fitted.get_support()) if hasattr(fitted, "get_support") else fitted.k_feature_idx_
        return [{"step": "take", "columns": list(chosen)}]
    if is_exportable(fitted) and hasattr(fitted, "predict" if predicts else "transform"):
        return _spelt_out(fitted._as_steps(), allow_rows)
    if holds_rows(fitted) and not allow_rows:
        raise ValueError(
            f"{type(fitted).__name__} cannot be exported: its support vectors are training rows, which anyone with the "
            'file could read. Use the model "svm" or "kernel", which hold no row. If the rows may be handed on, call '
            "ExportedModel.from_pipeline with allow_rows=True."
        )
    translate = (MODELS if predicts else TRANSFORMERS).get(library_name(fitted))
    if translate is None:
        place = "as the last step, which must be a model" if predicts else "at this place in the pipeline"
        raise ValueError(f"{type(fitted).__name__} cannot be exported {place}.")
    return translate(fitted)


def _spelt_out(items: list[Any], allow_rows: bool) -> Entries:
    found: Entries = []
    for item in items:
        if not isinstance(item, dict):
            found += entries(item, predicts=hasattr(item, "predict"), allow_rows=allow_rows)
        elif "branches" in item:
            found.append(item | {"branches": [_spelt_out(branch, allow_rows) for branch in item["branches"]]})
        else:
            found.append(item)
    return found


def _obstacle(estimator: Any, allow_rows: bool) -> str | None:
    if is_exportable(estimator) or _is_selector(estimator) or isinstance(estimator, FilterBank):
        return None
    name = type(estimator).__name__
    if library_name(estimator) not in MODELS | TRANSFORMERS:
        return name
    for parameter, value in estimator.get_params(deep=False).items():
        if parameter in SETTINGS and value not in SETTINGS[parameter]:
            return f"{name}({parameter}={getattr(value, '__name__', value)!r})"
    return f"{name} with training rows as support vectors" if holds_rows(estimator) and not allow_rows else None


def _is_selector(estimator: Any) -> bool:
    return any(hasattr(estimator, name) for name in ("get_support", "k_feature_idx_", "k_features"))
