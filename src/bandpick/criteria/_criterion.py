"""`Criterion`, and a function of measured and predicted values as one."""

import functools
import math
import warnings
from abc import ABC
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


class Criterion(ABC):
    """One number that says how good a model is: a study's `Loss`, a user's `Function` or scikit-learn's `Score`."""

    greater_is_better: bool


@dataclass(frozen=True)
class Function(Criterion):
    """A function of (y_true, y_pred)."""

    name: str
    function: Callable[..., Any]
    greater_is_better: bool
    for_classes: bool | None = None  # None for any target

    @classmethod
    def of(cls, function: Any, name: str, targets: Iterable[tuple[Any, bool]]) -> Self:
        """Wrap a user's function. `targets` are values to try it on, each with whether they are classes."""
        return cls(name, function, _is_greater_better(function, name, targets))

    @staticmethod
    def name_of(function: Any) -> str:
        """A usable name for any callable."""
        if isinstance(function, functools.partial) and not hasattr(function, "__name__"):
            return Function.name_of(function.func)
        return getattr(function, "__name__", type(function).__name__).strip("<>")

    def value(self, measured: Any, predicted: Any) -> float:
        value = self.function(measured.copy(), predicted.copy())
        if np.size(value) != 1:
            raise ValueError(f"A metric must return one number, not an array of shape {np.shape(value)}.")
        return float(np.asarray(value).item())


def _is_greater_better(function: Any, name: str, targets: Iterable[tuple[Any, bool]]) -> bool:
    """As the function's own `greater_is_better` says; else whether it gives good predictions more than poor ones."""
    if hasattr(function, "greater_is_better"):
        return bool(function.greater_is_better)
    for y, classes in targets:
        poor = np.random.default_rng(0).permutation(y)
        good = y.copy() if classes else y + 0.01 * (poor - y)  # not perfect, as a ratio may divide by the error
        try:
            with warnings.catch_warnings(action="ignore"):
                low, high = (float(function(y.copy(), predicted)) for predicted in (poor, good))
        except Exception:  # it will fail again where it is used, and be reported there
            continue
        return high > low and not math.isclose(high, low, abs_tol=1e-12 * (1 if classes else np.abs(y).max()))
    return name.endswith("_score")
