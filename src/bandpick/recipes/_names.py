"""Models and preprocessing steps in words."""

from collections.abc import Sequence
from typing import Any

from sklearn.pipeline import Pipeline

from bandpick.models import PLS, PLSDA, Described, SavitzkyGolay, SquareRootTarget


def model_words(model: Any) -> str:
    """Such as "PLS with 7 components". A model that tunes itself says what it has become in its `description_`."""
    if model is None:
        return "PLS"
    if isinstance(model, Pipeline):
        return model_words(model[-1])
    if isinstance(model, SquareRootTarget):
        return f"{model_words(getattr(model, 'model_', model.model))} of the target's square root"
    if isinstance(model, PLS | PLSDA):
        count = getattr(model, "n_components_", None)
        name = ("PLS-DA" if isinstance(model, PLSDA) else "PLS") + ("" if model.scale else " on unscaled columns")
        return name if count is None else f"{name} with {count} component{'s' * (count != 1)}"
    return model.description_ if isinstance(model, Described) else type(model).__name__


def steps_words(steps: Sequence[Any]) -> str:
    """Such as ", after SNV and a first derivative over 11 channels"; nothing if there are no steps."""
    return f", after {' and '.join(map(_step_words, steps))}" if steps else ""


def _step_words(step: Any) -> str:
    if not isinstance(step, SavitzkyGolay):
        return type(step).__name__
    kinds = {0: "smoothing", 1: "a first derivative", 2: "a second derivative"}
    return f"{kinds.get(step.deriv, f'a derivative of order {step.deriv}')} over {step.window_length} channels"
