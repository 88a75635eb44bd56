"""Bring together the judgement on the splits and the facts about the model that is shipped."""

from typing import Any

import numpy as np

from bandpick._labels import plain
from bandpick.criteria import CRITERIA, Loss
from bandpick.data import Dataset
from bandpick.recipes import FULL_SPECTRUM, FittedRecipe
from bandpick.verdict._bands import band_rows
from bandpick.verdict._findings import Findings, PairScores, TestSet
from bandpick.verdict._held_out import Contender
from bandpick.verdict._judge import Judgement
from bandpick.verdict._outliers import residual_outliers
from bandpick.verdict._review import review
from bandpick.verdict._shipping import shipped_document

_MOST_PAIR_COLUMNS = 240  # the map of all pairs is thinned to what a figure can show


def conclude(
    judgement: Judgement,
    shipped: FittedRecipe,
    reference: FittedRecipe,
    test: Dataset | None,
    settings: dict[str, Any],
    notes: list[str],
) -> Findings:
    """The findings. `shipped` and `reference` are the best candidate and the full spectrum, fitted on all rows."""
    held_out, criterion, winner = judgement.held_out, CRITERIA[settings["metric"]], judgement.winner
    dataset, indices = held_out.dataset, _indices(shipped)
    bands = band_rows(shipped, held_out.selections(winner), judgement.selectable.labels)
    n_bands = len(indices.get("pairs", bands))
    validation, full_spectrum = (held_out.predictions(one) for one in (winner, Contender(FULL_SPECTRUM)))
    tested = None if test is None else (test, shipped.predict(test.X))
    calibration = shipped.predict(dataset.X)
    candidates = [row.copy() for row in judgement.candidates]
    next(row for row in candidates if (row["method"], row["size"]) == winner)["n_bands"] = n_bands
    return Findings(
        settings=settings,
        notes=notes,
        outcome=judgement.decision.outcome,
        method=winner.method,
        size=winner.size or 0,
        error=judgement.decision.error,
        error_interval=list(judgement.decision.error_interval),
        candidates=candidates,
        baselines=judgement.baselines,
        largest_share=judgement.largest_share,
        n_bands=n_bands,
        bands=bands,
        columns=shipped.columns.tolist(),
        n_inputs=len(shipped.needs[0]),
        channels=shipped.needs[1].tolist(),
        model_name=shipped.name,
        reference_name=reference.name,
        n_components=shipped.n_components,
        naive_error=criterion.error(dataset.y, shipped.cross_validate(held_out.first_pass)),
        **indices,
        **_test(tested, reference, criterion),
        **_export(shipped, judgement, settings),
        **review(dataset, criterion, shipped.complete_spectra, calibration, validation, full_spectrum, tested),
    )


def _indices(shipped: FittedRecipe) -> dict[str, Any]:
    if shipped.selected.indices is None:
        return {}
    search, origins = shipped.selected.selector, shipped.prepared.origins
    spread = np.linspace(0, len(origins) - 1, min(len(origins), _MOST_PAIR_COLUMNS)).round().astype(int)
    shown = np.union1d(spread, search.pairs_)
    scores = np.round(search.scores_[np.ix_(shown, shown)].astype(float), 3).tolist()
    return {
        "pairs": origins[search.pairs_].tolist(),
        "pair_scores": PairScores(columns=origins[shown].tolist(), scores=scores),
    }


def _test(tested: tuple[Dataset, Any] | None, reference: FittedRecipe, criterion: Loss) -> dict[str, Any]:
    if tested is None:
        return {"test_error": None, "full_test_error": None}
    (test, predicted), population = tested, np.asarray(reference.dataset.y)
    ids = [plain(name) for name in np.asarray(test.ids)]
    return {
        "test_error": criterion.error(test.y, predicted, population),
        "full_test_error": criterion.error(test.y, reference.predict(test.X), population),
        "test": TestSet(
            ids=ids,
            measured=np.asarray(test.y).tolist(),
            predicted=predicted.tolist(),
            batches=None if test.batches is None else [plain(batch) for batch in test.batches],
            outliers=residual_outliers(test.y, predicted[None], test.classes)[0].tolist(),
        ),
    }


def _export(shipped: FittedRecipe, judgement: Judgement, settings: dict[str, Any]) -> dict[str, Any]:
    decision = judgement.decision
    verdict = {
        "outcome": decision.outcome,
        "metric": settings["metric"],
        "error": decision.error,
        "error_interval": list(decision.error_interval),
    }
    try:
        document = shipped_document(shipped, judgement.held_out, judgement.winner, verdict, settings["noise"])
    except ValueError as error:
        return {"model": None, "unexportable": str(error)}
    return {"model": document, "unexportable": None}
