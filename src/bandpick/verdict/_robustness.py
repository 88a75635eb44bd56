"""What each tolerance of a device costs, and how well a model carries over to another instrument."""

from dataclasses import replace
from typing import Any

import numpy as np

from bandpick._arrays import Indices
from bandpick.criteria import CRITERIA, Loss
from bandpick.models.variation import TOLERANCES, ZEROED, Units
from bandpick.recipes import FittedRecipe, Memo
from bandpick.validation import N_FOLDS
from bandpick.verdict._findings import Transfer, UnitErrors
from bandpick.verdict._held_out import Contender, HeldOut
from bandpick.verdict._shipping import refitted

_LEAST_READINGS = 400  # in all splits together; fewer rows are each read by several units


def unit_errors(shipped: FittedRecipe, held_out: HeldOut, winner: Contender, criterion: Loss) -> list[UnitErrors]:
    """The errors in the first pass of splits: on an ideal device, with each tolerance alone, and with all."""
    if (units := shipped.recipe.units) is None:
        return []
    dataset, splits, y = held_out.dataset, held_out.first_pass, np.asarray(held_out.dataset.y)
    fits = [refitted(shipped, held_out, winner, run, train) for run, (train, _) in enumerate(splits)]
    tested = [np.tile(test, -(-_LEAST_READINGS // len(y))) for _, test in splits]

    def error(on: Units) -> float:
        predicted = [fit.on(on).predict(dataset.X[rows]) for fit, rows in zip(fits, tested, strict=True)]
        return criterion.error(y[np.concatenate(tested)], np.concatenate(predicted), y)

    ideal = replace(units, tolerances=dict.fromkeys(TOLERANCES, 0), noise=0)
    alone = {
        name: replace(ideal, tolerances={**ideal.tolerances, name: size})
        for name, size in units.tolerances.items()
        if size
    }
    sources = {
        "none": ideal,
        **alone,
        **({"noise": replace(ideal, noise=units.noise)} if units.noise else {}),
        "all": units,
    }
    return [
        UnitErrors(
            source=name,
            unzeroed=error(replace(on, zeroed=0)),
            zeroed=None if dataset.classes else error(replace(on, zeroed=units.zeroed or ZEROED)),
        )
        for name, on in sources.items()
    ]


def transfer(fit: FittedRecipe) -> Transfer | None:
    """How far the results of the two instruments differ, on standards that were left out of the search and the fit."""
    if (standards := fit.recipe.standards) is None:
        return None
    dataset, n_standards, memo = fit.dataset, len(standards.first), Memo()

    def both(rows: Indices, others: Any) -> list[Any]:
        refit = replace(fit.recipe, standards=others).fit(dataset, fit.prepared.seed, memo).on(None)
        return [refit.predict(spectra[rows]) for spectra in (standards.first, standards.second)]

    def difference(first: Any, second: Any) -> float:
        return CRITERIA["error_rate" if dataset.classes else "rmse"].error(first, second, np.asarray(dataset.y))

    folds = np.array_split(np.arange(n_standards), min(n_standards, N_FOLDS))
    left_out = zip(*(both(rows, standards.without(rows)) for rows in folds), strict=True)
    return Transfer(
        n_standards=n_standards,
        difference=difference(*map(np.concatenate, left_out)),
        without_standards=difference(*both(np.arange(n_standards), None)),
    )
