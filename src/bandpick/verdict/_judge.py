"""The verdict on the held-out predictions of a study."""

from statistics import median_high
from typing import NamedTuple, cast

import numpy as np
from scipy import stats

from bandpick._arrays import Indices
from bandpick.criteria import CRITERIA, Loss
from bandpick.recipes import FULL_SPECTRUM, WHOLE_SENSOR
from bandpick.selectable import Bands
from bandpick.verdict._decision import Decision, decide
from bandpick.verdict._evidence import FULL
from bandpick.verdict._findings import Figures
from bandpick.verdict._held_out import Contender, HeldOut
from bandpick.verdict._requirement import Demand, Requirement

_FIGURES = ("error", "error_low", "error_high", "cost", "cost_low", "cost_high")


class Judgement(NamedTuple):
    """The outcome, the best candidate, and the figures of all."""

    decision: Decision
    winner: Contender
    candidates: list[Figures]
    baselines: list[Figures]
    largest_share: float
    held_out: HeldOut
    selectable: Bands
    requirement: Requirement
    demands: list[Demand]


def judge(held_out: HeldOut, criterion: Loss, requirement: Requirement, selectable: Bands) -> Judgement:
    """Pick the best candidate, and give the figures of all."""
    contenders, trial = held_out.contenders, held_out.trial(criterion)
    demands, counts = requirement.demands(trial, criterion), _counts(held_out, selectable)
    competes = np.array([one.method in held_out.methods for one in contenders])
    is_behind = np.array([held_out.was_stopped(one) for one in contenders])
    evidence, seed = demands[0].evidence, held_out.state.settings["random_state"]
    decision = decide(trial, requirement, demands, counts * competes, seed, is_behind)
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
    for size in held_out.sizes:
        tried = [method for method in held_out.methods if held_out.was_tried(Contender(method, size))]
        failed = [method for method in tried if Contender(method, size) not in contenders]
        candidates += [Figures(method=method, n_bands=size, standing="failed", size=size) for method in failed]
    winner = decision.winner
    return Judgement(
        decision,
        contenders[winner],
        candidates,
        baselines,
        evidence.largest_share(winner),
        held_out,
        selectable,
        requirement,
        demands,
    )


def left_behind(held_out: HeldOut, criterion: Loss, selectable: Bands, standard_errors: float) -> list[Contender]:
    """Those that need no further splits, whatever the requirement.

    They are the baselines with a size, and each candidate that another with no more bands beats by more than so many
    `standard_errors`.
    """
    contenders, trial = held_out.contenders, held_out.trial(criterion)
    counts = _counts(held_out, selectable)
    leaders = np.flatnonzero([one.method in held_out.methods for one in contenders]).tolist()
    # A leader that gains on the common classes and loses a rare one must not put out a candidate that keeps it.
    views = [trial.evidence(one) for one in (criterion, *[CRITERIA["balanced_error"]] * criterion.for_classes)]
    is_beaten = np.zeros(len(contenders), dtype=bool)
    for leader in leaders:
        is_worse = views[0].costs(leader, tail=stats.norm.sf(standard_errors)).low > 0
        is_beaten |= is_worse & (views[-1].costs(leader).value > 0) & (counts >= counts[leader])
    is_beaten |= [one.method not in held_out.methods for one in contenders]
    return [one for one, beaten in zip(contenders, is_beaten, strict=True) if beaten and one.size]


def _counts(held_out: HeldOut, selectable: Bands) -> Indices:
    """How many bands or groups each contender typically used, which need not be as many as it was asked for."""
    n_columns = {FULL_SPECTRUM: held_out.dataset.X.shape[1], WHOLE_SENSOR: held_out.offered.X.shape[1]}

    def count(one: Contender) -> int:
        if one.method in held_out.methods:
            return median_high(selectable.count(columns, one.size) for columns in held_out.selections(one))
        return one.size or selectable.count(range(n_columns.get(one.method, 0)), None)

    return np.array([count(one) for one in held_out.contenders])
