"""Figures of merit, and the tests of bias and slope.

`predicted` has the shape of `measured`, or a further first axis with one entry per pass of cross-validation. Passes are
never averaged into one prediction, since that would be the error of an ensemble that nobody ships. Their sums of
squares and their counts are pooled instead.
"""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from bandpick._arrays import EPSILON, Floats

_LEVEL = 0.05
_ROUNDING = 1000 * EPSILON


def merit_of(measured: Any, predicted: Any, classes: bool) -> dict[str, float]:
    """The figures of merit of one target. Those that are undefined are NaN.

    Examples
    --------
    >>> merit = merit_of([1, 2, 3], [2, 2, 5], classes=False)
    >>> merit["n"], merit["bias"], merit["sep"]
    (3, 1.0, 1.0)
    """
    if classes:
        return _class_merit(_confusion(measured, predicted)[1], len(measured))
    y, passes = _quantities(measured, predicted)
    n = len(y)
    if not n:
        return {"n": 0} | dict.fromkeys(["rmse", "bias", "sep", "slope", "r2", "rpd", "rpiq"], np.nan)
    errors = passes - y
    rmse = float(np.sqrt(np.mean(errors**2)))
    sep = float(np.sqrt(_ratio(np.sum(_centred(errors) ** 2), len(passes) * (n - 1))))
    total = float(np.sum(_centred(y) ** 2))
    return {
        "n": n,
        "rmse": rmse,
        "bias": float(errors.mean()),
        "sep": sep,
        "slope": _slope(y, passes),
        "r2": 1 - _ratio(n * rmse**2, total),
        "rpd": _ratio(np.sqrt(_ratio(total, n - 1)), sep),
        "rpiq": _ratio(np.ptp(np.percentile(y, [25, 75])), rmse) if n > 1 else np.nan,
    }


def merit_by_class(measured: Any, predicted: Any) -> list[dict[str, Any]]:
    """The recall, the precision and the number of rows of each class that was measured or predicted, sorted."""
    labels, counts = _confusion(measured, predicted)
    return [
        {
            "class": label,
            "recall": _ratio(right, members),
            "precision": _ratio(right, claimed),
            "n": round(members * len(measured) / counts.sum()),
        }
        for label, right, members, claimed in zip(labels, np.diag(counts), counts.sum(1), counts.sum(0), strict=True)
    ]


def significant_departures(measured: Any, predicted: Any, groups: Any = None) -> tuple[bool, bool]:
    """Whether the bias differs from 0, and whether the slope differs from 1, by two-sided t-tests at the 5 % level.

    These are the tests of ISO 12099. The rows of a group are not independent, so each group enters once, by its means.
    """
    y, passes = _quantities(measured, predicted)
    if groups is not None:
        means = pd.DataFrame(np.vstack([y, passes]).T).groupby(np.asarray(groups)).mean().to_numpy().T
        y, passes = means[0], means[1:]
    n = len(y)
    if n < 2:
        return False, False
    merit = merit_of(y, passes, classes=False)
    if merit["rmse"] <= _ROUNDING * np.abs(y).max():
        return False, False
    bias = _is_significant(merit["bias"], merit["sep"] / np.sqrt(n), n - 1)
    spread = _centred(passes)
    residual_variance = _ratio(np.sum((_centred(y) - merit["slope"] * spread) ** 2), n - 2)
    slope_error = np.sqrt(_ratio(residual_variance, np.sum(spread**2)))
    departure = merit["slope"] - 1
    return bias, abs(departure) > np.sqrt(EPSILON) and _is_significant(departure, slope_error, n - 2)


def limits_by_target(max_error: Any, names: list[str], classes: bool) -> dict[str, float]:
    """The argument `max_error`, checked, with a limit for each of the targets `names` in their order."""
    limits = max_error if isinstance(max_error, Mapping) else {names[0]: max_error}
    if set(limits) != set(names):
        raise ValueError(
            f"`max_error` needs one limit for each target, in its own unit, by these names: {', '.join(names)}."
        )
    if not all(isinstance(limit, Real) and 0 < float(limit) < np.inf for limit in limits.values()):
        raise ValueError(f"`max_error` must be a number above 0, not {max_error!r}.")
    if classes and (limit := limits[names[0]]) >= 1:
        raise ValueError(f"For classes, `max_error` is a share below 1: for {limit:g}%, give {limit / 100:g}.")
    return {name: limits[name] for name in names}


def _is_significant(departure: float, standard_error: float, degrees_of_freedom: int) -> bool:
    if standard_error == 0:
        return departure != 0
    return bool(2 * stdtr(degrees_of_freedom, -abs(departure) / standard_error) < _LEVEL)


def _class_merit(counts: Floats, n: int) -> dict[str, float]:
    right, members, claimed = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
    accuracy, chance = _ratio(right.sum(), counts.sum()), _ratio(members @ claimed, counts.sum() ** 2)
    present = members > 0
    return {
        "n": n,
        "accuracy": accuracy,
        "balanced_accuracy": _ratio(np.sum(right[present] / members[present]), present.sum()),
        "f1_macro": _ratio(np.sum(2 * right / (members + claimed)), len(counts)),
        "kappa": _ratio(accuracy - chance, 1 - chance),
    }


def _confusion(measured: Any, predicted: Any) -> tuple[list[Any], Floats]:
    """The classes, and how often each (in rows) was predicted as each (in columns), over all passes."""
    y = np.asarray(measured, dtype=object)
    passes = _passes(y, np.asarray(predicted, dtype=object))
    codes, labels = pd.factorize(np.concatenate([y, passes.ravel()]), sort=True)
    counts = np.zeros((len(labels), len(labels)))
    np.add.at(counts, (np.tile(codes[: len(y)], len(passes)), codes[len(y) :]), 1)
    return labels.tolist(), counts


def _quantities(measured: Any, predicted: Any) -> tuple[Floats, Floats]:
    y = np.asarray(measured, dtype=float)
    return y, _passes(y, np.asarray(predicted, dtype=float))


def _passes(measured: Any, predicted: Any) -> Any:
    if measured.ndim != 1 or predicted.ndim not in (1, 2) or predicted.shape[-1] != len(measured):
        raise ValueError(f"Predictions of shape {predicted.shape} do not go with one target of shape {measured.shape}.")
    return np.atleast_2d(predicted)


def _slope(y: Floats, passes: Floats) -> float:
    spread = _centred(passes)
    return _ratio(np.sum(spread * _centred(y)), np.sum(spread**2))


def _centred(values: Floats) -> Floats:
    """Deviations from the mean of each pass. A constant gives exact zeros, whatever the rounding of its mean."""
    shifted = values - values[..., :1]
    return shifted - shifted.mean(axis=-1, keepdims=True)


def _ratio(numerator: Any, denominator: Any) -> float:
    return float(numerator / denominator) if denominator > 0 else np.nan
