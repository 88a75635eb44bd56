"""The picking rule, and what it can promise of its pick."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from bandpick._arrays import Floats, Indices, Mask
from bandpick.criteria import CRITERIA
from bandpick.selectable import Bands
from bandpick.verdict._evidence import FULL, GUESS, TAIL, Estimate, Evidence
from bandpick.verdict._picking import pick, replay
from bandpick.verdict._requirement import Demand, Requirement
from bandpick.verdict._trial import Trial

_LOST_RECALL = 0.15  # of one class; a wider margin allows more
_PLAIN_SIGNAL = 2 / 3  # of the guess's error; a few batches may be too few to prove even this
_POOR_CHANCE, _FAIR_CHANCE = 0.25, 0.5  # of the best candidate, and of the full spectrum
_SEED_SHARE = 0.3  # of a standard error: the least that another pass is taken to move a figure


@dataclass(frozen=True)
class Decision:
    """The verdict. Arrays have an entry for each model of the trial."""

    outcome: str
    winner: int
    errors: Estimate  # on new samples; those of candidates allow for the picking
    standings: list[str]
    picked: Floats
    chance: float
    full_chance: float
    growth: float  # by what factor more samples would probably settle whether the winner passes
    is_close: bool  # whether other splits could change the outcome
    is_contradicted: bool = False  # by the test set


def decide(
    trial: Trial, requirement: Requirement, demands: list[Demand], sizes: Indices, seed: int, is_behind: Mask
) -> Decision:
    """Pick among the models with a positive entry in `sizes`, their number of bands.

    The others are baselines. A candidate that `is_behind` was stopped early, and is never picked.
    """
    evidence, competes = demands[0].evidence, sizes > 0
    loses_class = np.zeros_like(competes)
    if evidence.classes:
        loses_class = trial.loses_a_class(max(_LOST_RECALL, requirement.margin or 0))
    is_barred = loses_class | is_behind
    allowance, picked = replay(demands, loses_class, is_behind, sizes, seed)

    def allowed(evidence: Evidence) -> Floats:
        loss = evidence.mean_loss()
        return np.where(competes, np.minimum(loss + allowance, 1) if evidence.classes else loss * allowance, loss)

    # A limit is a promise about the error that the verdict quotes, and that allows for the picking.
    excess = [demand.excess(allowed if demand.reference is None else Evidence.mean_loss) for demand in demands]
    has_skill, within = excess[0].high < 0, np.all([one.high <= 0 for one in excess[1:]], axis=0)
    beyond = np.any([one.low > 0 for one in excess[1:]], axis=0)
    passes = has_skill & within & ~is_barred
    winner = int(pick(evidence.mean_loss(), passes, sizes, is_barred))
    is_ruled_out = beyond | is_barred
    if requirement.max_error is not None and passes[FULL]:  # then the full spectrum is the safe answer
        is_ruled_out |= ~_within_limits(demands, excess)
    chances = np.array([demand.chance(allowed, refitted=True) for demand in demands])
    hardest = int(chances[:, winner].argmin())
    chance, full_chance = float(chances[hardest, winner]) * (not loses_class[winner]), _full_chance(demands)
    if not _has_signal(trial, evidence, competes):
        outcome = "no_signal"
    elif passes[winner]:
        outcome = "select"
    elif is_ruled_out[competes].all():
        outcome = "out_of_reach" if beyond[FULL] else "keep_full_spectrum"
    elif chance < _POOR_CHANCE and full_chance > _FAIR_CHANCE:
        outcome = "keep_full_spectrum"
    else:
        outcome = "inconclusive"

    words = [
        "within margin" if requirement.max_error is None else "within limit",
        "worse",
        "loses a class",
        "outdone",
        "no skill",
    ]
    standings = np.select([passes, beyond, loses_class, is_behind, within], words, "unclear").tolist()
    # The allowance is itself uncertain, so it raises only the upper end.
    loss, low = allowed(evidence), evidence.on_new_samples().low
    if outcome == "no_signal":  # then all differences are luck, and nothing is to be expected of the luckiest
        loss[winner] = max(loss[winner], np.median(loss[competes]), loss[GUESS])
        low[winner] = low[[winner, GUESS]].min()
    errors = evidence.on_new_samples(loss)._replace(low=low)
    return Decision(
        outcome,
        winner,
        errors,
        standings,
        picked,
        chance=chance,
        full_chance=full_chance,
        growth=_growth(*(float(end[winner]) for end in excess[hardest])),
        is_close=outcome != "no_signal" and _is_close(demands, excess, competes & ~is_barred),
    )


def recommends_full(outcome: str, selectable: Bands) -> bool:
    """Whether the model to use is that of the full spectrum. A device cannot measure one."""
    return outcome in ("keep_full_spectrum", "out_of_reach") and not selectable.device.is_simulated


def after_test(decision: Decision, validation: list[Demand], test: list[Demand]) -> Decision:
    """The decision once the full spectrum, the guess and the winner, in that order, have predicted a test set.

    A test set contradicts a promise if it breaks it, and by more than its own chance variation explains.
    """

    def broken_by(validated: int, tested: int) -> list[tuple[Demand, Estimate]]:
        return [
            (demand, found)
            for demand, promised in zip(test, validation, strict=True)
            if (found := demand.excess()).value[tested] > 0 and found.low[tested] > promised.excess().value[validated]
        ]

    if decision.outcome in ("no_signal", "out_of_reach"):
        return decision
    if broken_by(decision.winner, -1):
        decision = replace(decision, chance=min(decision.chance, *(float(demand.chance()[-1]) for demand in test)))
    validated, tested = (FULL, FULL) if decision.outcome == "keep_full_spectrum" else (decision.winner, -1)
    if not (broken := broken_by(validated, tested)):
        return decision
    outcome = "inconclusive" if decision.outcome == "select" else decision.outcome
    if any(found.low[tested] > 0 for demand, found in broken if demand.reference != GUESS):
        is_full_beyond = any(demand.excess().low[FULL] > 0 for demand in test[1:])
        outcome = "out_of_reach" if is_full_beyond else "keep_full_spectrum"
    return replace(
        decision,
        outcome=outcome,
        full_chance=min(decision.full_chance, _full_chance(test)),
        is_close=False,
        is_contradicted=True,
    )


def _full_chance(demands: list[Demand]) -> float:
    return min(float(demand.chance()[FULL]) for demand in demands if demand.reference != FULL)


def _within_limits(demands: list[Demand], excess: list[Estimate]) -> Mask:
    return np.all(
        [one.high <= 0 for demand, one in zip(demands, excess, strict=True) if demand.reference is None], axis=0
    )


def _has_signal(trial: Trial, evidence: Evidence, competes: Mask) -> bool:
    """Whether any model beats the guess. The full spectrum gets half the risk of a false yes; the rest share half."""
    views = [evidence]
    if evidence.classes:  # where one class is common, a model that finds the others may lower the error rate little
        views.append(trial._replace(predicted=trial.predicted[: GUESS + 1]).evidence(CRITERIA["balanced_error"]))
    errors = evidence.errors().value
    return bool(
        any(view.costs(GUESS, tail=TAIL / 2).high[FULL] < 0 for view in views)
        or (evidence.costs(GUESS, tail=TAIL / 2 / competes.sum()).high[competes] < 0).any()
        or errors[FULL] < _PLAIN_SIGNAL * errors[GUESS]
        or (not evidence.classes and trial.follows_the_target(TAIL / 2))
    )


def _growth(value: float, low: float, high: float) -> float:
    """An interval shrinks with the root of the number of samples. It must get shorter than the true excess.

    That excess is uncertain too, so its median size is taken, which is never 0.
    """
    reach = max(high - value if value < 0 else value - low, 1e-12)
    spread = reach / stats.norm.isf(TAIL)
    return max(1.25, float(reach / stats.foldnorm.median(min(abs(value) / spread, 10), scale=spread)) ** 2)


def _is_close(demands: list[Demand], excess: list[Estimate], competes: Mask) -> bool:
    """Whether the candidate that is nearest to passing is within two standard errors of the splits' own chance."""
    if not competes.any():
        return False
    highs = np.array([one.high for one in excess])
    model = np.flatnonzero(competes)[highs.max(axis=0)[competes].argmin()]
    hardest = int(highs[:, model].argmax())
    by_pass = demands[hardest].excess(lambda evidence: evidence.loss_by_pass).value[:, model]
    least = _SEED_SHARE * (highs[hardest, model] - excess[hardest].value[model]) / stats.norm.isf(TAIL)
    spread = max(by_pass.std(ddof=1) if len(by_pass) > 1 else 0, least)
    return bool(abs(highs[hardest, model]) < 2 * spread / math.sqrt(len(by_pass)))
