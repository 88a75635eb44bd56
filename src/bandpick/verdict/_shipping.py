"""The exported form of a model that a study has validated."""

from dataclasses import replace
from functools import partial
from typing import Any

from bandpick._arrays import Indices
from bandpick.export import ExportedModel, calibrated, with_smoothing
from bandpick.recipes import FittedRecipe, GivenColumns
from bandpick.verdict._held_out import Contender, HeldOut


def shipped_document(
    fit: FittedRecipe, held_out: HeldOut, contender: Contender, verdict: dict[str, Any]
) -> dict[str, Any]:
    """The document of `fit`, which `contender` stands for in the validation. A `ValueError` says why there is none."""
    dataset, splits, refit = held_out.dataset, held_out.first_pass, partial(refitted, fit, held_out, contender)
    document = ExportedModel.from_pipeline(fit.pipeline, fit.dataset, varied=fit.varied_inputs).document | {
        "verdict": verdict
    }
    refits = ((refit(run, train), test) for run, (train, test) in enumerate(splits))
    document = calibrated(document, dataset, held_out.predictions(contender), refits)
    is_unused = fit.recipe.selector is None and verdict["outcome"] in ("select", "inconclusive")
    return document if is_unused else with_smoothing(document, fit.dataset, splits, refit)


def refitted(fit: FittedRecipe, held_out: HeldOut, contender: Contender, run: int, rows: Indices) -> FittedRecipe:
    """The recipe of one split, fitted on some rows.

    What the split has chosen is not searched again, unless the records' column numbers alone do not say what that was.
    """
    recipe, prepared = fit.recipe, fit.prepared
    is_recorded = fit.selected.indices is None and len(prepared.origins) == prepared.offered.X.shape[1]
    if recipe.selector is not None and is_recorded:
        recipe = replace(
            recipe, selector=GivenColumns(held_out.selections(contender)[run]), size=None, searched_size=None
        )
    return recipe.fit(held_out.dataset.take(rows), held_out.state.seeds[run])
