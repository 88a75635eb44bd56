"""The exported form of a model that a study has validated."""

from typing import Any

from bandpick.export import ExportedModel, calibrated
from bandpick.recipes import FittedRecipe
from bandpick.verdict._held_out import Contender, HeldOut


def shipped_document(
    fit: FittedRecipe, held_out: HeldOut, contender: Contender, verdict: dict[str, Any], noise: float
) -> dict[str, Any]:
    """The document of `fit`, which `contender` stands for in the validation. A `ValueError` says why there is none."""
    document = ExportedModel.from_pipeline(fit.pipeline, fit.dataset, noise=noise).document | {"verdict": verdict}
    dataset, splits = held_out.dataset, zip(held_out.first_pass, held_out.state.seeds, strict=False)
    refits = ((fit.recipe.fit(dataset.take(train), seed), test) for (train, test), seed in splits)
    return calibrated(document, dataset, held_out.predictions(contender), refits)
