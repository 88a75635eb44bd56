"""The held-out predictions of a study, in which every row is tested once per pass, and the evidence in them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Indices
from bandpick.benchmarking import DataHandler
from bandpick.criteria import CRITERIA, Loss, Rate
from bandpick.data import Dataset
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, RANDOM_BANDS
from bandpick.validation import group_numbers
from bandpick.verdict._evidence import Evidence


class Contender(NamedTuple):
    """A method or a baseline at one size. Baselines that select nothing have none."""

    method: str
    size: int | None = None


def pass_of_runs(results: DataHandler) -> Indices:
    """The pass that each run belongs to. A pass ends when every row has been tested."""
    tested = np.cumsum([len(test) for _, test in results.get_splits()])
    return (tested - 1) // len(results._dataset().X)


def held_out(results: DataHandler, contender: Contender) -> NDArray[Any] | None:
    """The prediction for each row in each pass; None if any split failed."""
    found = results.get_predictions(method=contender.method, n_features=contender.size)
    if len(found) < results.n_runs:
        return None
    y, passes = np.asarray(results._dataset().y), pass_of_runs(results)
    predicted = np.empty((passes[-1] + 1, *y.shape), dtype=y.dtype)
    for split in found:
        predicted[passes[split.run], split.rows] = split.predicted
    return predicted


def check_verdict_possible(results: DataHandler) -> None:
    """Raise an error if the full spectrum or every candidate has failed in some split, so that a study stops early."""
    failures = [failure for failure in results.failures if failure["severity"] == "fatal"]
    failed = {(failure["method"], failure["features"]) for failure in failures}
    needed: dict[str, set[tuple[str, str | None]]] = {
        "The full spectrum": {(FULL_SPECTRUM, None)},
        "Every candidate": {(method, str(size)) for method in results.methods for size in results.feature_descriptors},
    }
    for subject, contenders in needed.items():
        if contenders <= failed:
            first = next(failure for failure in failures if (failure["method"], failure["features"]) in contenders)
            raise ValueError(
                f"{subject} failed in some splits, so there is no verdict. The first failure: {first['method']}, "
                f"{first['during']}: {first['type']}: {first['message']}"
            )


def gather(results: DataHandler, criterion: Loss) -> tuple[list[Contender], Evidence]:
    """The contenders that got through every split, the full spectrum and the guess first, and their evidence."""
    dataset, sized = results._dataset(), [EVENLY_SPACED, RANDOM_BANDS, *results.methods]
    planned = [Contender(name) for name in results.baselines if name not in sized]
    planned += [Contender(method, size.n_columns) for size in results.feature_descriptors for method in sized]
    complete = {one: predicted for one in planned if (predicted := held_out(results, one)) is not None}
    y = np.asarray(dataset.y)
    losses = np.array([criterion.losses(y, predicted) for predicted in complete.values()])
    units = group_numbers(dataset.groups if dataset.batches is None else dataset.batches, len(y))
    unsteady = np.array([_unsteady_share(dataset, predicted) for predicted in complete.values()])
    return list(complete), Evidence(losses, _folds(results), units, criterion, unsteady, _samples(dataset, criterion))


def _samples(dataset: Dataset, criterion: Loss) -> Indices:
    """The number of independent samples: in each class where classes count alike, and otherwise in all."""
    y, groups = np.asarray(dataset.y), group_numbers(dataset.groups, len(dataset.X))
    if isinstance(criterion, Rate) and criterion.per_class:
        return np.array([len(np.unique(groups[y == label])) for label in np.unique(y)])
    return np.array([groups.max() + 1])


def _unsteady_share(dataset: Dataset, predicted: Any) -> float:
    """How much of a model's squared error is the variance of its predictions from pass to pass."""
    if dataset.classes or len(predicted) == 1:
        return 0.0
    y, squares = np.asarray(dataset.y), CRITERIA["rmse"].losses
    variance = squares(predicted.mean(axis=0), predicted, y).mean() * len(predicted) / (len(predicted) - 1)
    return float(variance / (squares(y, predicted).mean() or 1))


def _folds(results: DataHandler) -> Indices:
    passes = pass_of_runs(results)
    folds = np.empty((passes[-1] + 1, len(results._dataset().X)), dtype=np.intp)
    for run, (_, test) in enumerate(results.get_splits()):
        folds[passes[run], test] = run
    return folds
