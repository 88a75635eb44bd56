"""Bring together the judgement on the splits and the facts about the model that is shipped."""

from dataclasses import replace
from typing import Any

import numpy as np

from bandpick._labels import plain
from bandpick.criteria import CRITERIA, Loss
from bandpick.data import Dataset
from bandpick.recipes import FULL_SPECTRUM, FittedRecipe
from bandpick.validation import ValidationDesign
from bandpick.verdict._bands import band_rows
from bandpick.verdict._decision import Decision, after_test, recommends_full
from bandpick.verdict._evidence import FULL
from bandpick.verdict._findings import Findings, PairScores, TestSet
from bandpick.verdict._held_out import Contender
from bandpick.verdict._judge import Judgement
from bandpick.verdict._outliers import residual_outliers
from bandpick.verdict._review import merits, review
from bandpick.verdict._robustness import transfer, unit_errors
from bandpick.verdict._shipping import shipped_document
from bandpick.verdict._trial import Trial

_MOST_PAIR_COLUMNS = 240  # the map of all pairs is thinned to what a figure can show
_LEAST_TESTED = 5  # samples, for a test set to have a say
_CARRIED = ("metric", "max_error", "target_unit", "product", "instrument", "reference_method")


def conclude(
    judgement: Judgement,
    shipped: FittedRecipe,
    reference: FittedRecipe,
    test: Dataset | None,
    settings: dict[str, Any],
    reasons: list[str],
    notes: list[str],
) -> Findings:
    """The findings. `shipped` and `reference` are the best candidate and the full spectrum, fitted on all rows."""
    held_out, criterion, winner = judgement.held_out, CRITERIA[settings["metric"]], judgement.winner
    dataset, indices, decision = held_out.dataset, _indices(shipped), judgement.decision
    bands = band_rows(shipped, held_out.selections(winner), judgement.selectable.labels)
    n_bands = len(indices.get("pairs", bands))
    validation, full_spectrum = (held_out.predictions(one) for one in (winner, Contender(FULL_SPECTRUM)))
    tested, full_tested = (None if test is None else (test, fit.predict(test.X)) for fit in (shipped, reference))
    if tested and full_tested:
        decision = _after_test(judgement, criterion, tested, full_tested[1])
    candidates = [row.copy() for row in judgement.candidates]
    next(row for row in candidates if (row["method"], row["size"]) == winner)["n_bands"] = n_bands
    (error, *interval), (_, *full_interval) = np.transpose(decision.errors)[[decision.winner, FULL]].tolist()
    full_merits = merits(dataset, reference.predict(dataset.X), full_spectrum, full_tested)
    calibration, is_full = shipped.predict(dataset.X), recommends_full(decision.outcome, judgement.selectable)
    findings = Findings(
        settings=settings,
        reasons=reasons,
        notes=notes,
        outcome=decision.outcome,
        method=winner.method,
        size=winner.size or 0,
        error=error,
        error_interval=interval,
        full_error_interval=full_interval,
        chance=decision.chance,
        full_chance=decision.full_chance,
        samples_needed=_samples_needed(decision, dataset),
        is_close_call=decision.is_close,
        is_contradicted=decision.is_contradicted,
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
        full_merit=full_merits["merit"],
        full_merit_by_batch=full_merits["merit_by_batch"],
        unit_errors=unit_errors(shipped, held_out, winner, criterion),
        transfer=transfer(reference if is_full else shipped),
        **indices,
        **_test(tested, full_tested, criterion, dataset, is_full),
        **review(dataset, criterion, shipped.complete_spectra, calibration, validation, full_spectrum, tested, is_full),
    )
    return findings if decision.outcome == "no_signal" else _with_models(findings, judgement, shipped, reference)


def _after_test(judgement: Judgement, criterion: Loss, tested: tuple[Dataset, Any], full: Any) -> Decision:
    (test, own), held_out = tested, judgement.held_out
    design, trained = ValidationDesign(len(test.X), test.groups), np.asarray(held_out.dataset.y)
    if design.n_samples < _LEAST_TESTED:
        return judgement.decision
    predicted = np.array([full, criterion.guess(trained, len(test.X)), own])[:, None]
    trial = Trial(np.asarray(test.y), predicted, np.zeros((1, len(test.X)), dtype=np.intp), design, trained)
    return after_test(judgement.decision, judgement.demands, judgement.requirement.demands(trial, criterion))


def _samples_needed(decision: Decision, dataset: Dataset) -> int | None:
    """In all, to two digits."""
    if decision.outcome != "inconclusive" or decision.is_contradicted:
        return None
    return int(float(f"{decision.growth * dataset.design.n_samples:.2g}"))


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


def _test(
    tested: tuple[Dataset, Any] | None,
    full_tested: tuple[Dataset, Any] | None,
    criterion: Loss,
    studied: Dataset,
    is_full: bool,
) -> dict[str, Any]:
    if tested is None or full_tested is None:
        return {}
    (test, predicted), full, population = tested, full_tested[1], np.asarray(studied.y)
    return {
        "test_error": criterion.error(test.y, predicted, population),
        "full_test_error": criterion.error(test.y, full, population),
        "test": TestSet(
            ids=[plain(name) for name in np.asarray(test.ids)],
            measured=np.asarray(test.y).tolist(),
            predicted=predicted.tolist(),
            full_spectrum=full.tolist(),
            batches=None if test.batches is None else [plain(batch) for batch in test.batches],
            outliers=residual_outliers(test.y, (full if is_full else predicted)[None], test.classes)[0].tolist(),
        ),
    }


def _with_models(found: Findings, judgement: Judgement, shipped: FittedRecipe, reference: FittedRecipe) -> Findings:
    """Both models are exported, each with the verdict and its own error."""
    held_out, settings = judgement.held_out, found.settings
    verdict = {"outcome": found.outcome, "validated_on": held_out.validated_on, "checksum": found.checksum}
    verdict |= {name: settings[name] for name in _CARRIED}
    models = {
        "model": (shipped, judgement.winner, found.error, found.error_interval),
        "full_model": (
            reference,
            Contender(FULL_SPECTRUM),
            found.baselines[FULL]["error"],
            found.full_error_interval,
        ),
    }
    fields: dict[str, Any] = {}
    for name, (fit, contender, error, interval) in models.items():
        try:
            own = verdict | {
                "error": error,
                "error_interval": interval,
                "role": "candidate" if fit is shipped else "full",
            }
            own |= {name: settings[name] for name in ("tolerances", "zeroed") if fit.recipe.units}
            fields[name] = shipped_document(fit, held_out, contender, own)
        except ValueError as cause:
            fields.setdefault("unexportable", str(cause))
    return replace(found, **fields)
