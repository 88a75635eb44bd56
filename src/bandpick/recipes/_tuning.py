"""The choice of preprocessing, which is narrowed down by a model that validates itself cheaply."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.pipeline import Pipeline

from bandpick._arrays import Floats
from bandpick.data import Dataset
from bandpick.models import SelfValidated, model_named
from bandpick.recipes._choice import Choice, one_of
from bandpick.recipes._recipe import FittedRecipe, Memo, Recipe
from bandpick.validation import clear_winner

Steps: TypeAlias = tuple[Any, ...]

CLEAR_GAIN = 0.2  # of the squared error, so about a tenth of the RMSE


@dataclass(frozen=True, eq=False)
class PreprocessingChoice(Choice):
    """Take the preprocessing that suits all columns best, if it clearly beats the first there and on its own bands.

    The options are each model with each preprocessing, and ridge regression judges the latter. Selecting after each
    would take several times as long, and the best of so many selections is often the one that has fitted most noise.
    """

    def fit(self, dataset: Dataset, seed: int, memo: Memo | None = None) -> FittedRecipe:
        """The best option, fitted on all rows of `dataset`."""
        memo = {} if memo is None else memo
        by_steps: dict[Steps, list[Recipe]] = {}
        for option in self.options:
            by_steps.setdefault(option.preprocessing, []).append(option)
        options = list(by_steps.values())
        # With one object for the model, all the methods and sizes of a split share its fits to all columns.
        ridge: Any = memo.setdefault("ridge", model_named("kernel", dataset.classes, self.metric))
        ridges = [replace(first, model=ridge.set_params(max_landmarks=0)) for first, *_ in options]

        def winner(recipes: list[Recipe], least_gain: float = 0.0) -> int:
            losses = np.array([_losses(recipe.fit(dataset, seed, memo).model) for recipe in recipes])
            return clear_winner(losses, dataset.design.inner.units, self.caution, least_gain)

        best = winner([replace(recipe, selector=None) for recipe in ridges], CLEAR_GAIN)
        if best:  # a correction needs more channels than the bands themselves, so the bands must gain from it too
            best *= winner([ridges[0], ridges[best]])
        return one_of(options[best], self.metric).fit(dataset, seed, memo)


def _losses(model: SelfValidated | Pipeline) -> Floats:
    return (model[-1] if isinstance(model, Pipeline) else model).held_out_losses_
