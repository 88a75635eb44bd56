"""The verdict on the held-out predictions of a study."""

from statistics import median_high
from typing import NamedTuple, cast

import numpy as np

from bandpick.benchmarking import DataHandler
from bandpick.criteria import Loss
from bandpick.recipes import FULL_SPECTRUM, WHOLE_SENSOR
from bandpick.verdict._decision import Decision, decide
from bandpick.verdict._evidence import FULL
from bandpick.verdict._findings import Figures
from bandpick.verdict._held_out import Contender, gather
from bandpick.verdict._units import Units

_FIGURES = ("error", "error_low", "error_high", "cost", "cost_low", "cost_high")


class Judgement(NamedTuple):
    """The outcome, the best candidate, and the figures of all."""

    decision: Decision
    winner: Contender
    candidates: list[Figures]
    baselines: list[Figures]
    largest_share: float
    units: Units


def judge(results: DataHandler, criterion: Loss, margin: float, units: Units) -> Judgement:
    """Pick the best candidate, and give the figures of all."""
    contenders, evidence = gather(results, criterion)
    counts = np.array([_count(results, one, units) for one in contenders])
    competes = np.array([one.method in results.methods for one in contenders])
    decision = decide(evidence, counts * competes, margin, results.settings["random_state"])
    table = np.transpose([*evidence.errors(), *evidence.costs(FULL)])
    table[FULL, 3:] = 0.0

    candidates: list[Figures] = []
    baselines: list[Figures] = []
    for number, one in enumerate(contenders):
        row = {
            "method": one.method,
            "n_bands": int(counts[number]),
            **dict(zip(_FIGURES, table[number].tolist(), strict=True)),
        }
        if competes[number]:
            row |= {"standing": decision.standings[number], "picked": float(decision.picked[number])}
        (candidates if competes[number] else baselines).append(
            cast(Figures, row | {"size": one.size or row["n_bands"]})
        )
    for size in (descriptor.key for descriptor in results.feature_descriptors):
        failed = [method for method in results.methods if Contender(method, size) not in contenders]
        candidates += [Figures(method=method, n_bands=size, standing="failed", size=size) for method in failed]
    winner = decision.winner
    return Judgement(decision, contenders[winner], candidates, baselines, evidence.largest_share(winner), units)


def _count(results: DataHandler, contender: Contender, units: Units) -> int:
    """How many units it typically used, which need not be as many as it was asked for."""
    if contender.method in results.methods:
        selections = results.get_selection_data(None, *contender).iloc[0]
        return median_high(units.count(selection.features, contender.size) for selection in selections)
    n_columns = {FULL_SPECTRUM: results._dataset().X.shape[1], WHOLE_SENSOR: results.get_meta()["n_features"]}
    return contender.size or units.count(range(n_columns.get(contender.method, 0)), None)
