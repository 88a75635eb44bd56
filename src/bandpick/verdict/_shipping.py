"""The exported form of a model that a study has validated."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from bandpick._arrays import Indices
from bandpick.export import ExportedModel, calibrated
from bandpick.recipes import FittedRecipe, GivenColumns
from bandpick.verdict._held_out import Contender, HeldOut


def shipped_document(
    fit: FittedRecipe, held_out: HeldOut, contender: Contender, verdict: dict[str, Any], noise: float
) -> dict[str, Any]:
    """The document of `fit`, which `contender` stands for in the validation. A `ValueError` says why there is none."""
    document = ExportedModel.from_pipeline(fit.pipeline, fit.dataset, noise=noise).document | {"verdict": verdict}
    return calibrated(document, held_out.dataset, held_out.predictions(contender), _refits(fit, held_out, contender))


def _refits(fit: FittedRecipe, held_out: HeldOut, contender: Contender) -> Iterator[tuple[FittedRecipe, Indices]]:
    """The recipe fitted on each split of the first pass, with the rows to test it on.

    What a split has chosen is not searched again, unless the records' column numbers alone do not say what that was.
    """
    recipe, prepared, chosen = fit.recipe, fit.prepared, held_out.selections(contender)
    is_recorded = fit.selected.indices is None and len(prepared.origins) == prepared.offered.X.shape[1]
    for run, (train, test) in enumerate(held_out.first_pass):
        if recipe.selector is not None and is_recorded:
            recipe = replace(recipe, selector=GivenColumns(chosen[run]), size=None, searched_size=None)
        yield recipe.fit(held_out.dataset.take(train), held_out.state.seeds[run]), test
