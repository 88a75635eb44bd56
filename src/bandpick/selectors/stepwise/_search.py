"""The one stepwise loop: forward, backward or floating (Pudil, Novovičová and Kittler 1994), over units of columns."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.scoring import NO_COLUMNS, Scorer
from bandpick.selectors.base import beats, best


class Step(NamedTuple):
    """The result of adding or removing one unit."""

    unit: int | None  # the unit that moved; None for the subset that the search starts from
    added: bool
    chosen: Indices  # the units that are in afterwards, ascending
    merit: float
    fold_scores: Floats


class NothingScored(ValueError):
    """Every candidate of a step failed."""


def columns_of(units: Sequence[Indices] | Indices, chosen: Indices, fixed: Indices = NO_COLUMNS) -> Indices:
    """The fixed columns and those of the chosen units, ascending."""
    return np.unique(np.concatenate([fixed, *(units[unit] for unit in chosen)]))


def search(
    scorer: Scorer,
    units: Sequence[Indices] | Indices,
    *,
    forward: bool = True,
    floating: bool = False,
    fixed: Indices = NO_COLUMNS,
    movable: Callable[[Indices], Mask | bool] = lambda chosen: True,
    replay: Sequence[Step] = (),
) -> Iterator[Step]:
    """Yield steps until no unit may move. Nothing is scored before it is asked for.

    `units` holds the columns of each unit, and `fixed` the columns that are always in. A search that starts with
    columns, as a backward one does, first yields its start. Before each move in the search's own direction,
    `movable(chosen)` says which units may make it. `replay` holds the first steps of the same search, which are
    yielded again without scoring. Of tied units the earliest is added, or kept.
    """
    inside = np.full(len(units), not forward)
    recorded = deque(replay)

    def move(allowed: Mask | bool, *, add: bool) -> Step | None:
        chosen = np.flatnonzero(inside)
        candidates = np.flatnonzero(allowed & ~inside) if add else np.flatnonzero(allowed & inside)[::-1]
        if not len(candidates) or (not add and len(chosen) == 1 and not len(fixed)):
            return None
        if recorded:
            return recorded.popleft()
        offered = units[candidates] if isinstance(units, np.ndarray) else [units[unit] for unit in candidates]
        merit, fold_scores = scorer.judge(columns_of(units, chosen, fixed), offered, remove=not add)  # type: ignore[arg-type]
        winner = best(merit)
        unit = int(candidates[winner])
        after = np.union1d(chosen, [unit]) if add else chosen[chosen != unit]
        return Step(unit, add, after, float(merit[winner]), fold_scores[winner].copy())

    if not forward or len(fixed):
        yield recorded.popleft() if recorded else _start(scorer, units, np.flatnonzero(inside), fixed)
    records: dict[int, float] = {}  # the best merit so far for each number of units
    while step := move(movable(np.flatnonzero(inside)), add=forward):
        if np.isnan(step.merit):
            raise NothingScored("No candidate of a step could be scored.")
        others = np.arange(len(units)) != step.unit
        while True:
            inside[step.unit] = step.added
            records[len(step.chosen)] = max(step.merit, records.get(len(step.chosen), -np.inf))
            yield step
            if not floating or np.count_nonzero(inside == forward) <= 2:
                break
            if recorded and recorded[0].added == forward:  # going back was tried here, and lost
                break
            back = move(others, add=not forward)
            if not (back and beats(back.merit, step.merit) and beats(back.merit, records[len(back.chosen)])):
                break
            step = back


def _start(scorer: Scorer, units: Sequence[Indices] | Indices, chosen: Indices, fixed: Indices) -> Step:
    merit, fold_scores = scorer.judge(columns_of(units, chosen, fixed), [NO_COLUMNS])
    return Step(None, True, chosen, float(merit[0]), fold_scores[0])
