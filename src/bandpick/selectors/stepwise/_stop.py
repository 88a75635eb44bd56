"""Ready-made rules for stopping a search early. A rule is any function from the metric dict to True or False."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from bandpick.models import check_count, check_number
from bandpick.selectors.base import beats
from bandpick.selectors.stepwise._metrics import LiveMetrics, Metrics

Rule: TypeAlias = Callable[[Metrics], bool]


@dataclass(frozen=True)
class Plateau:
    """Stop when several steps in a row have gained too little on the best score before them.

    Parameters
    ----------
    tolerance : float, default=0.005
        A gain up to this value counts as too little.
    patience : int, default=3
        How many such steps in a row end the search.
    relative : bool, default=True
        Whether `tolerance` is a share of the best score's magnitude. If not, it is in the score's own unit.

    Examples
    --------
    >>> Plateau(0.01, patience=1)({1: {"avg_score": -2.0}, 2: {"avg_score": -1.99}})
    True
    """

    tolerance: float = 0.005
    patience: int = 3
    relative: bool = True

    def __post_init__(self) -> None:
        check_number("`tolerance`", self.tolerance, 0, low_allowed=True)
        check_count("`patience`", self.patience)

    def __call__(self, metrics: Metrics) -> bool:
        scores = np.array([entry["avg_score"] for entry in metrics.values()])
        if len(scores) <= self.patience:
            return False
        before = np.maximum.accumulate(scores)[-self.patience - 1 : -1]
        bars = before + self.tolerance * (np.abs(before) if self.relative else 1)
        return not any(map(beats, scores[-self.patience :], bars))

    def _reason(self) -> str:
        gain = f"{self.tolerance * 100:g}%" if self.relative else f"{self.tolerance:g}"
        steps = f"{self.patience} steps in a row" if self.patience > 1 else "a step"
        return f"{steps} gained {f'at most {gain}' if self.tolerance else 'nothing'}"


@dataclass(frozen=True)
class TargetScore:
    """Stop as soon as a subset scores `score` or more. Errors are negative scores: an RMSE of 0.2 is -0.2.

    Examples
    --------
    >>> TargetScore(0.9)({1: {"avg_score": 0.7}, 2: {"avg_score": 0.9}})
    True
    """

    score: float

    def __post_init__(self) -> None:
        if not (isinstance(self.score, Real) and np.isfinite(self.score)):
            raise ValueError(f"The target score must be a finite number, not {self.score!r}.")

    def __call__(self, metrics: Metrics) -> bool:
        return any(not beats(self.score, entry["avg_score"]) for entry in metrics.values())

    def _reason(self) -> str:
        return f"the score reached {self.score:g}"


@dataclass(frozen=True)
class TimeBudget:
    """Start no new step once this call of `fit` has run for `seconds`. The step under way is finished."""

    seconds: float

    def __post_init__(self) -> None:
        if not (isinstance(self.seconds, Real) and self.seconds >= 0):
            raise ValueError(f"The time budget must be a number of seconds, 0 or more, not {self.seconds!r}.")

    def __call__(self, metrics: Metrics) -> bool:
        if not isinstance(metrics, LiveMetrics):
            raise ValueError("TimeBudget needs a running search: pass it to the selector as custom_early_stop.")
        return metrics.seconds >= self.seconds

    def _reason(self) -> str:
        return f"the time budget of {self.seconds:g} s was spent"


@dataclass(frozen=True, init=False, repr=False)
class AnyOf:
    """Stop as soon as one of the `rules` says so.

    Examples
    --------
    >>> AnyOf(Plateau(), TargetScore(0.9))({1: {"avg_score": 0.95}})
    True
    """

    rules: tuple[Rule, ...]

    def __init__(self, *rules: Rule) -> None:
        if not rules:
            raise ValueError("AnyOf needs at least one rule, as in AnyOf(Plateau(), TimeBudget(3600)).")
        for rule in rules:
            check_rule(rule)
        object.__setattr__(self, "rules", rules)

    def __call__(self, metrics: Metrics) -> bool:
        return reason_to_stop(self, metrics) is not None

    def __repr__(self) -> str:
        return f"AnyOf({', '.join(map(repr, self.rules))})"


def check_rule(rule: object) -> None:
    if not callable(rule) or isinstance(rule, type):
        raise ValueError(
            f"A stop rule is a function of the metric dict, or an object such as Plateau(), not {rule!r}. "
            "Join several with AnyOf(first, second)."
        )


def reason_to_stop(rule: Rule, metrics: Metrics) -> str | None:
    """Why the rule says stop; None if it does not."""
    if isinstance(rule, AnyOf):
        return next(filter(None, (reason_to_stop(part, metrics) for part in rule.rules)), None)
    if not rule(metrics):
        return None
    if isinstance(rule, Plateau | TargetScore | TimeBudget):
        return rule._reason()
    name = getattr(rule, "__name__", "")
    return f"the rule {name} was met" if name.isidentifier() else "the stop rule was met"
