"""The arguments of `benchmark`, checked and brought into one form before any work starts."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from bandpick._lists import check_distinct, listed, named
from bandpick.benchmarking.results import TASK_COLUMNS, StabilityScore
from bandpick.criteria import Function, criterion_for
from bandpick.data import Dataset
from bandpick.recipes import Size
from bandpick.selectors import FeatureDescriptor, IntervalSelector


def checked_datasets(data: Any) -> list[Dataset]:
    single = isinstance(data, tuple) and len(data) > 2 and isinstance(data[2], str)
    items = [data] if single else listed(data, "data")
    if not all(isinstance(item, Dataset) or (isinstance(item, tuple | list) and len(item) == 4) for item in items):
        raise ValueError("data must hold Datasets or (X, y, name, train_size) tuples.")
    found = [item if isinstance(item, Dataset) else Dataset(*item) for item in items]
    check_distinct([dataset.name for dataset in found], "data", "Give each data set a name of its own.")
    return found


def checked_sizes(features: Any, selectors: dict[str, Any]) -> list[Size]:
    items = [features] if isinstance(features, tuple) else listed(features, "features")
    try:
        descriptors = [item if isinstance(item, FeatureDescriptor) else FeatureDescriptor(item) for item in items]
    except (TypeError, ValueError) as error:
        raise ValueError(f"features: {error}") from None
    check_distinct([str(descriptor) for descriptor in descriptors], "features", "Give each size once.")
    counts = [size.key for size in descriptors if isinstance(size.key, int)]
    for name, selector in selectors.items():
        if counts and isinstance(selector, IntervalSelector):
            raise ValueError(
                f"features: {name} selects intervals, so every size must be an (intervals, width) pair, such as "
                f"(1, {counts[0]}) for {counts[0]}. The other methods then take intervals x width columns."
            )
    return [descriptor.key for descriptor in sorted(descriptors)]


def checked_metrics(given: Any, labelled: list[Dataset]) -> list[Function]:
    if given is None:
        kinds = sorted({dataset.classes for dataset in labelled})
        return [criterion_for(None, classes).as_function() for classes in kinds]
    found: list[Function] = []
    for item in listed(given, "reg_metrics"):
        stem, function = named(item, Function.name_of)
        if not callable(function) or isinstance(function, type):
            raise TypeError(f"reg_metrics must hold functions of (y_true, y_pred), not {function!r}.")
        taken = {*TASK_COLUMNS, *(metric.name for metric in found)}
        names = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 2)))
        targets = ((np.asarray(dataset.y), dataset.classes) for dataset in labelled)
        found.append(Function.of(function, next(name for name in names if name not in taken), targets))
    return found


def checked_stability_scores(given: Any) -> list[StabilityScore]:
    """A class stands for an instance with its defaults."""
    items = [] if given is None else listed(given, "stab_metrics", may_be_empty=True)
    scores = [item() if isinstance(item, type) else item for item in items]
    for score in scores:
        if not isinstance(score, StabilityScore):
            raise TypeError(f"stab_metrics must hold stability scores, such as DengScore(), not {score!r}.")
    check_distinct([score.metric_name for score in scores], "stab_metrics", "Give each its own metric_name.")
    return scores


def checked_splitter(cv: Any) -> Any:
    if (
        cv is None
        or (isinstance(cv, Integral) and int(cv) > 1)
        or (hasattr(cv, "split") and not isinstance(cv, str | type))
    ):
        return cv
    if not isinstance(cv, Iterable) or isinstance(cv, str):
        raise TypeError(f"cv must be a splitter, a number of folds from 2 up, or (train, test) pairs, not {cv!r}.")
    return list(cv)
