"""The criteria that a study can be judged by. Each is an error: the lower, the better.

Each gives every row a loss, and the error follows from the mean of the losses. So one set of statistics serves
them all, and only the scale on which errors are compared differs between quantities and classes.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick.criteria._criterion import Criterion, Function


@dataclass(frozen=True)
class Loss(Criterion):
    """The loss of each row, how losses pool into an error, and how two errors compare."""

    key: str  # the value of `metric`
    name: str
    scoring: str  # scikit-learn's name for the same criterion as a score
    function_name: str  # and as a function, under which a benchmark lists it
    guess_name: str  # the best that can be done without the spectra, in words
    for_classes: ClassVar[bool]
    greater_is_better = per_class = False

    @abstractmethod
    def losses(self, measured: NDArray[Any], predicted: NDArray[Any], population: Any = None) -> Floats:
        """The loss of each row. `predicted` may have a first axis of passes. Several targets count in their standard
        deviations over `population`, which is by default `measured`."""

    @abstractmethod
    def pool(self, mean_loss: Any) -> Any:
        """The error that a mean loss stands for."""

    @abstractmethod
    def scaled(self, mean_loss: Any) -> Any:
        """A mean loss on the scale where errors are compared by their difference, and intervals are symmetric."""

    @abstractmethod
    def cost(self, error: Any, reference: Any) -> Any:
        """How much worse `error` is than `reference`: a share for quantities, a difference for classes."""

    @abstractmethod
    def limit(self, reference: float, margin: float) -> float:
        """The error whose cost against `reference` is `margin`."""

    @abstractmethod
    def guess(self, y: NDArray[Any], n_rows: int) -> NDArray[Any]:
        """The best predictions for `n_rows` new rows that the targets `y` alone allow."""

    @abstractmethod
    def error_text(self, error: float) -> str:
        """An error, rounded for reading."""

    def error(self, measured: Any, predicted: Any, population: Any = None) -> float:
        """The error of some predictions."""
        return float(self.pool(self.losses(np.asarray(measured), np.asarray(predicted), population).mean()))

    def as_function(self) -> Function:
        """The same criterion with the values of scikit-learn's function, whose checks cost a millisecond a call."""
        return Function(self.function_name, self._function, self.for_classes, self.for_classes)

    @abstractmethod
    def _function(self, measured: Any, predicted: Any) -> float: ...

    def cost_text(self, cost: float, sign: str = "") -> str:
        """A cost or a margin, with its unit."""
        number = f"{100 * cost:{sign}.{0 if abs(cost) >= 0.995 else 1}f}".removesuffix(".0")
        return f"{number} percentage points" if self.for_classes else f"{number}%"


@dataclass(frozen=True)
class PowerMean(Loss):
    """For quantities: the `power`-th root of the mean of |error| to that power. Errors are compared by their ratio."""

    power: int
    best_constant: Callable[..., Any]
    for_classes = False

    def losses(self, measured: NDArray[Any], predicted: NDArray[Any], population: Any = None) -> Floats:
        population = measured if population is None else population
        losses = np.abs(predicted - measured) ** self.power
        if population.ndim == 1:
            return losses
        return (losses / population.var(axis=0, ddof=1) ** (self.power / 2)).mean(axis=-1)

    def pool(self, mean_loss: Any) -> Any:
        return mean_loss ** (1 / self.power)

    def scaled(self, mean_loss: Any) -> Any:
        return np.log(mean_loss) / self.power

    def _function(self, measured: Any, predicted: Any) -> float:
        return np.mean(np.abs(measured - predicted) ** self.power)

    def cost(self, error: Any, reference: Any) -> Any:
        return error / reference - 1

    def limit(self, reference: float, margin: float) -> float:
        return reference * (1 + margin)

    def guess(self, y: NDArray[Any], n_rows: int) -> NDArray[Any]:
        return np.array([self.best_constant(y, axis=0)] * n_rows)

    def error_text(self, error: float) -> str:
        return f"{error:.0f}" if 99.95 <= error < 1e9 else f"{error:#.3g}"


@dataclass(frozen=True)
class Rate(Loss):
    """For classes: a share between 0 and 1. Errors are compared by their difference.

    A rate that averages over the classes is no plain mean over the rows. A row's loss is then the rate plus the row's
    influence on it. These losses average to the rate, and their spread gives its variance by the delta method.
    """

    row_losses: Callable[[Indices, Indices], Floats]  # of the measured and the predicted classes, numbered from 0
    guessed_classes: Callable[[Indices, int], Indices]  # from the training rows' count of each class
    per_class: bool  # whether each class counts alike, and not each row
    for_classes = True

    def losses(self, measured: NDArray[Any], predicted: NDArray[Any], population: Any = None) -> Floats:
        codes = pd.factorize(np.append(measured, predicted))[0]  # classes that are only predicted come last
        repeated = np.broadcast_to(codes[: len(measured)], predicted.shape).ravel()
        return self.row_losses(repeated, codes[len(measured) :]).reshape(predicted.shape)

    def pool(self, mean_loss: Any) -> Any:
        return np.clip(mean_loss, 0, 1)

    def scaled(self, mean_loss: Any) -> Any:
        return mean_loss

    def _function(self, measured: Any, predicted: Any) -> float:
        return 1 - self.error(measured, predicted)

    def cost(self, error: Any, reference: Any) -> Any:
        return error - reference

    def limit(self, reference: float, margin: float) -> float:
        return reference + margin

    def guess(self, y: NDArray[Any], n_rows: int) -> NDArray[Any]:
        classes, counts = np.unique(y, return_counts=True)
        return classes[self.guessed_classes(counts, n_rows)]

    def error_text(self, error: float) -> str:
        return f"{error:.1%}"


def _wrong(measured: Indices, predicted: Indices) -> Floats:
    return (measured != predicted).astype(float)


def _balanced_wrong(measured: Indices, predicted: Indices) -> Floats:
    wrong, counts = _wrong(measured, predicted), np.bincount(measured)
    rates = np.bincount(measured, wrong) / counts
    return rates.mean() + (wrong - rates[measured]) * len(measured) / (len(counts) * counts[measured])


def _f1_shortfall(measured: Indices, predicted: Indices) -> Floats:
    """1 - F1, averaged over the classes that are measured or predicted. A class's F1 is 2 hits / mentions."""
    n_classes, hit = max(measured.max(), predicted.max()) + 1, measured == predicted
    mentions = np.bincount(measured, minlength=n_classes) + np.bincount(predicted, minlength=n_classes)
    f1 = 2 * np.bincount(measured, hit, n_classes) / mentions
    influence = (2 * hit - f1[measured]) / mentions[measured] - f1[predicted] / mentions[predicted]
    return 1 - f1.mean() - influence * len(measured) / n_classes


def _commonest(counts: Indices, n_rows: int) -> Indices:
    return np.full(n_rows, counts.argmax())


def _in_proportion(counts: Indices, n_rows: int) -> Indices:
    """Always predicting one class has a lower F1 than guessing at random, so pure noise would seem to beat it."""
    return np.random.default_rng([n_rows, *counts]).choice(len(counts), n_rows, p=counts / counts.sum())


# The first of each kind is the default.
CRITERIA: dict[str, Loss] = {
    criterion.key: criterion
    for criterion in (
        PowerMean("rmse", "RMSE", "neg_mean_squared_error", "mean_squared_error", "predicting the mean", 2, np.mean),
        PowerMean(
            "mae", "MAE", "neg_mean_absolute_error", "mean_absolute_error", "predicting the median", 1, np.median
        ),
        Rate(
            "error_rate",
            "error rate",
            "accuracy",
            "accuracy_score",
            "always predicting the commonest class",
            _wrong,
            _commonest,
            per_class=False,
        ),
        Rate(
            "balanced_error",
            "balanced error",
            "balanced_accuracy",
            "balanced_accuracy_score",
            "always predicting one class",
            _balanced_wrong,
            _commonest,
            per_class=True,
        ),
        Rate(
            "f1_macro",
            "1 - F1",
            "f1_macro",
            "f1_macro",
            "guessing classes at random",
            _f1_shortfall,
            _in_proportion,
            per_class=True,
        ),
    )
}


def criterion_for(metric: Any, classes: bool) -> Loss:
    """The criterion that a `metric` argument names, or the default for this kind of target."""
    valid = [key for key, criterion in CRITERIA.items() if criterion.for_classes == classes]
    if metric is None:
        return CRITERIA[valid[0]]
    key = metric.lower() if isinstance(metric, str) else None
    if key in valid:
        return CRITERIA[key]
    kind = "classes" if classes else "a quantity"
    fault = f"The metric {metric!r} does not fit the target" if key in CRITERIA else f"There is no metric {metric!r}"
    remedy = " If its numbers are class labels, say so with `classes`." if key in CRITERIA and not classes else ""
    raise ValueError(f"{fault}. For {kind}, `metric` may be {', '.join(valid)}.{remedy}")
