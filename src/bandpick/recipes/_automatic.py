"""What `model="auto"`, `preprocessing="auto"` and `reference="tuned"` stand for."""

from collections.abc import Sequence
from dataclasses import replace
from types import NoneType
from typing import Any

from bandpick.data import Dataset
from bandpick.models import PLS, PLSDA, SNV, SavitzkyGolay, model_named
from bandpick.models.blend import LEAST_CHANNELS, BlendClassifier, BlendRegressor, TaughtRegressor
from bandpick.models.kernel import KernelClassifier, KernelRegressor
from bandpick.recipes._choice import Candidate, one_of
from bandpick.recipes._preparation import prepare
from bandpick.recipes._recipe import Recipe
from bandpick.recipes._tuning import PreprocessingChoice, Steps

# Every recipe gets these very objects, so that the recipes of one split share the corrected spectra.
_SCATTER: tuple[Steps, ...] = ((), (SNV(),))
_DERIVATIVES: tuple[Steps, ...] = ((), (SavitzkyGolay(deriv=1),), (SavitzkyGolay(deriv=2),))
_IN_THE_BLEND = (
    NoneType,
    PLS,
    PLSDA,
    KernelRegressor,
    KernelClassifier,
    TaughtRegressor,
    BlendRegressor,
    BlendClassifier,
)


def automatic_models(dataset: Dataset, metric: str) -> list[Any]:
    """The models that `model="auto"` chooses from: one, which is linear unless a curve clearly helps."""
    return [model_named("kernel", True, metric) if dataset.classes else TaughtRegressor()]


def with_automatic_preprocessing(recipes: list[Recipe], dataset: Dataset, metric: str) -> Candidate:
    """A choice among `recipes`, which differ in their models, each with and without the usual corrections."""
    corrections = _corrections(recipes[0], dataset)
    if len(corrections) == 1:
        return one_of(recipes, metric)
    options = tuple(replace(recipe, preprocessing=steps) for steps in corrections for recipe in recipes)
    return PreprocessingChoice(options, metric, caution=1.0)


def tuned_reference(blend: Recipe, own: Sequence[Recipe], metric: str) -> Candidate:
    """The blend, unless one of the study's `own` recipes of the full spectrum, of a kind that it lacks, is better."""
    return one_of([blend, *(recipe for recipe in own if type(recipe.model) not in _IN_THE_BLEND)], metric)


def _corrections(recipe: Recipe, dataset: Dataset) -> list[Steps]:
    """The usual corrections, starting with none. They need a spectrum that has no gaps."""
    if dataset.columns.are_named or recipe.gap_filler is not None:
        return [()]
    if prepare(recipe.device, dataset, 0).rows.X.shape[1] < LEAST_CHANNELS:
        return [()]
    return [(*scatter, *derivative) for scatter in _SCATTER for derivative in _DERIVATIVES]
