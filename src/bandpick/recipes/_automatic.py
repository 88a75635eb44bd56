"""What `model="auto"`, `preprocessing="auto"` and `reference="tuned"` stand for."""

from dataclasses import replace
from typing import Any

from bandpick.data import Dataset
from bandpick.models import SNV, SavitzkyGolay, model_named
from bandpick.recipes._choice import Candidate, one_of
from bandpick.recipes._preparation import prepare
from bandpick.recipes._recipe import Recipe
from bandpick.recipes._tuning import PreprocessingChoice, Steps, TunedReference

# Every recipe gets these very objects, so that the recipes of one split share the corrected spectra.
_SCATTER: tuple[Steps, ...] = ((), (SNV(),))
_DERIVATIVES: tuple[Steps, ...] = ((), (SavitzkyGolay(deriv=1),), (SavitzkyGolay(deriv=2),))
_LEAST_CHANNELS = 20  # for a derivative over 11 of them


def automatic_models(dataset: Dataset, metric: str) -> list[Any]:
    """The models that `model="auto"` chooses from.

    The kernel model makes the choice between linear and nonlinear itself, and on a few bands its linear fit is as good
    as PLS. Cross-validating the two against each other would take six times as long, for nothing.
    """
    return [model_named("kernel", dataset.classes, metric)]


def with_automatic_preprocessing(recipes: list[Recipe], dataset: Dataset, metric: str) -> Candidate:
    """A choice among `recipes`, which differ in their models, each with and without the usual corrections."""
    corrections = _corrections(recipes[0], dataset)
    if len(corrections) == 1:
        return one_of(recipes, metric)
    options = tuple(replace(recipe, preprocessing=steps) for steps in corrections for recipe in recipes)
    return PreprocessingChoice(options, metric, caution=1.0)


def tuned_reference(recipes: list[Recipe], dataset: Dataset, metric: str) -> Candidate:
    """The full spectrum with every choice that `recipes` have, and with an expert's choices too."""
    given = recipes[0].preprocessing
    own = [recipe for recipe in recipes if recipe.preprocessing == given]
    corrections = dict.fromkeys([*(recipe.preprocessing for recipe in recipes), *_corrections(recipes[0], dataset)])
    options = tuple(replace(recipe, preprocessing=steps) for steps in corrections for recipe in own)
    return TunedReference(options, metric)


def _corrections(recipe: Recipe, dataset: Dataset) -> list[Steps]:
    """The usual corrections, starting with none. They need a spectrum that has no gaps."""
    if dataset.columns.are_named or recipe.gap_filler is not None:
        return [()]
    if prepare(recipe.device, dataset, 0).rows.X.shape[1] < _LEAST_CHANNELS:
        return [()]
    return [(*scatter, *derivative) for scatter in _SCATTER for derivative in _DERIVATIVES]
