"""Running one task. A job holds all that tasks need, so that it travels to each worker once."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from bandpick._arrays import Floats
from bandpick.benchmarking.records import WHILE_RUNNING, Case, Fit, Outcome, SplitName, Task, describe
from bandpick.data import Dataset
from bandpick.recipes import Candidate, FittedRecipe, Memo, Size, during, stage_of
from bandpick.scoring import SharedWork

# Each item holds the tasks that have ended since the last one. It is empty when a runner is only waiting.
Arrivals: TypeAlias = Generator[list[tuple[Task, Outcome]], None, None]
# Up to so many values in the data, a revisited split keeps all of its work, or else its rows and its blend.
_KEEPS_ALL, _KEEPS_BLEND = 1_000_000, 25_000_000


class _Sides(NamedTuple):
    """The two sides of one split, and what its tasks share."""

    train: Dataset
    test: Floats
    memo: Memo


@dataclass
class Job:
    """The data, splits and recipes of a benchmark. `run` is a pure function of the task."""

    cases: dict[str, Case]
    recipes: dict[str, dict[str, Candidate]]  # by data set, then by method or baseline
    seeds: list[int]
    methods: list[str]  # the other recipes are baselines
    has_timeout: bool
    n_revisited: int  # how many of the first splits later rounds come back to
    _kept: dict[SplitName, _Sides] = field(default_factory=dict, init=False)

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Prepare this process, so that no task is charged for importing numba. One thread makes sums reproducible."""
        from bandpick.engine import warm_up

        if self.has_timeout:  # a timeout counts real time, so nothing may be left to compile within a task
            warm_up()
        with threadpool_limits(1):
            yield

    def run(self, task: Task, largest: Size) -> Outcome:
        """`largest` is the largest size that is planned so far, and changes no result."""
        sides, recipe = self._sides(task), self.recipes[task.dataset][task.method].with_size(task.size, largest)
        try:
            fitted = recipe.fit(sides.train, self.seeds[task.run], sides.memo)
            features = None if task.size is None else _features(fitted, self.cases[task.dataset].candidates)
            predictions = json.dumps(fitted.predict(sides.test).tolist(), separators=(",", ":"))
        except (Exception, SystemExit) as error:
            return describe(error, stage_of(error, WHILE_RUNNING))
        seconds = fitted.selected.seconds if task.method in self.methods else fitted.model_seconds
        return Fit(features, predictions, seconds)

    def _sides(self, task: Task) -> _Sides:
        """The tasks of a split follow each other, so only the latest split is kept, beside those that are revisited."""
        kept, case = self._kept, self.cases[task.dataset]
        if (sides := kept.get(task.split)) is None:
            n_kept = self.n_revisited * (task.run < self.n_revisited and case.dataset.X.size <= _KEEPS_BLEND)
            self._kept = kept = {split: one for split, one in [*kept.items()] if split[1] < n_kept}
            train, test = case.splits[task.run]
            sides = kept[task.split] = _Sides(case.dataset.take(train), case.dataset.X[test], {})
        for other in [*kept.values()]:
            if other is not sides and case.dataset.X.size > _KEEPS_ALL:
                other.memo.pop(SharedWork, None)
        return sides


def _features(fitted: FittedRecipe, planned: Dataset) -> tuple[int, ...]:
    """The chosen columns, which must be numbered alike in all splits."""
    offered, maker = fitted.prepared.offered.columns, fitted.prepared.maker
    if offered.count != planned.columns.count or not np.array_equal(offered.labels, planned.columns.labels):
        with during("Preprocessing"):
            raise ValueError(
                f"{type(maker).__name__} makes other columns on this split than on all rows, so selections cannot be "
                "compared. Fix the number of its columns."
            )
    return tuple(np.sort(fitted.columns).tolist())
