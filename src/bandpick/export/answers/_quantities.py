"""The last steps of a model of quantities: the zero of a unit, the floor at 0, and the prediction interval.

The interval is a conformal one on scaled residuals (Lei et al. 2018): a curve gives the typical error at each
prediction, and a quantile of the held-out errors over that curve says how many typical errors the interval reaches.
"""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from bandpick._arrays import Floats, Indices
from bandpick.export._graph import PREDICTION
from bandpick.export.answers._editing import ESTIMATE, changed, renamed, settings_of, step
from bandpick.validation import ValidationDesign

LEVEL = 0.95
_LEVELS = (0.5, 0.6, 0.68, 0.75, 0.8, 0.85, 0.9, 0.925, LEVEL, 0.975, 0.99, 0.995, 0.999)
_KNOTS = 6
_PRIOR_SAMPLES = 8  # at each knot, the overall error weighs as much as this many samples


def with_zero(document: dict[str, Any], n_targets: int, never_negative: Any) -> dict[str, Any]:
    """Return the document with the parameter "zero" subtracted from its prediction, and the marked targets floored."""
    one = np.eye(n_targets)
    steps = [
        *renamed(document["steps"], PREDICTION, ESTIMATE),
        step("linear", [ESTIMATE, "zero"], "zeroed", coefficients=np.hstack([one, 0 - one]), intercepts=0 * one[0]),
        step("floor", ["zeroed"], PREDICTION, columns=np.flatnonzero(never_negative)),
    ]
    return document | {"parameters": document["parameters"] | {"zero": [0.0] * n_targets}, "steps": steps}


def with_intervals(
    document: dict[str, Any], measured: Floats, predicted: Floats, design: ValidationDesign, growth: float = 1.0
) -> dict[str, Any]:
    """Return the document with the outputs "low" and "high".

    `predicted` holds held-out predictions, as passes x rows x targets. Their errors are multiplied by `growth`.
    """
    errors = growth * (predicted - measured)
    found = (_calibrated(*pair, design) for pair in zip(predicted.T, errors.T, strict=True))
    knots, typical, factors = map(np.array, zip(*found, strict=True))
    reach, one = factors[:, _LEVELS.index(LEVEL), None], np.eye(len(knots))
    floors = settings_of(document, PREDICTION)["columns"]
    steps = [
        step("curves", [PREDICTION], "reach", knots=knots, values=typical * reach),
        step("linear", [PREDICTION, "reach"], "below", coefficients=np.hstack([one, 0 - one]), intercepts=0 * one[0]),
        step("floor", ["below"], "low", columns=floors),
        step("linear", [PREDICTION, "reach"], "high", coefficients=np.hstack([one, one]), intercepts=0 * one[0]),
    ]
    intervals = {
        "level": LEVEL,
        "levels": list(_LEVELS),
        "factors": factors.tolist(),
        "rmse": np.sqrt(np.mean(errors**2, axis=(0, 1))).tolist(),
        "n_samples": int(design.samples.max()) + 1,
    }
    outputs = [*document["outputs"], "low", "high"]
    return document | {"steps": document["steps"] + steps, "outputs": outputs, "intervals": intervals}


def at_level(document: dict[str, Any], level: float) -> dict[str, Any]:
    """Return the document with intervals that hold this share of the true values."""
    if not (intervals := document.get("intervals")):
        raise ValueError(
            "This model has no prediction intervals. A model of quantities gets them from a study, or from `adapt`."
        )
    levels = intervals["levels"]
    if not levels[0] <= level <= levels[-1]:
        raise ValueError(f"`level` must be a share from {levels[0]} to {levels[-1]}, not {level!r}.")
    new, old = np.transpose([np.interp([level, intervals["level"]], levels, row) for row in intervals["factors"]])
    values = settings_of(document, "reach")["values"] * (new / old)[:, None]
    return changed(document, "reach", values=values) | {"intervals": intervals | {"level": float(level)}}


def _calibrated(predicted: Floats, errors: Floats, design: ValidationDesign) -> tuple[Floats, Floats, Floats]:
    """Return the knots of one target, the typical error at each, and the factor for each level, from rows x passes."""
    n_samples = int(design.samples.max()) + 1
    knots, typical = _typical_errors(predicted.ravel(), np.abs(errors).ravel(), n_samples)
    scaled = errors / np.maximum(np.interp(predicted, knots, typical), np.finfo(float).tiny)
    # n samples show levels up to n / (n + 1). Student's t extends them, and allows for few independent units.
    levels, freedom = np.array(_LEVELS), _freedom(scaled, design.units, n_samples)
    shown = np.minimum(levels, n_samples / (n_samples + 1))
    seen = np.quantile(np.abs(scaled), np.minimum(shown * (n_samples + 1) / n_samples, 1), method="inverted_cdf")
    factors = seen * stdtrit(freedom, (1 + levels) / 2) / stdtrit(n_samples, (1 + shown) / 2)
    return knots, typical, np.maximum(factors, 1e-9)


def _typical_errors(predicted: Floats, sizes: Floats, n_samples: int) -> tuple[Floats, Floats]:
    """Smooth the sizes of the errors over the ranks of the predictions, with triangular weights."""
    order = predicted.argsort()
    weights = np.maximum(1 - np.abs(np.linspace(0, _KNOTS - 1, len(order)) - np.arange(_KNOTS)[:, None]), 1e-12)
    weights *= n_samples / len(order)
    totals = weights.sum(axis=1)
    typical = (weights @ sizes[order] + _PRIOR_SAMPLES * sizes.mean()) / (totals + _PRIOR_SAMPLES)
    return np.sort(weights @ predicted[order] / totals), typical


def _freedom(errors: Floats, units: Indices, n_samples: int) -> float:
    """Satterthwaite's degrees of freedom: the part of the error that a unit's rows share is seen only once."""
    counts, own = np.bincount(units), errors.mean(axis=1)
    shared = counts @ (np.bincount(units, own) / counts) ** 2 / (own @ own or 1)
    return min(len(counts) / max(float(shared) ** 2, 1e-9), n_samples)
