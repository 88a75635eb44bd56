"""Running one task. A job holds all that tasks need, so that it travels to each worker once."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from bandpick._arrays import Floats
from bandpick.benchmarking.records import WHILE_RUNNING, Case, Fit, Outcome, Task, describe
from bandpick.data import Dataset
from bandpick.recipes import Candidate, FittedRecipe, Memo, during, stage_of

# Each item holds the tasks that have ended since the last one. It is empty when a runner is only waiting.
Arrivals: TypeAlias = Generator[list[tuple[Task, Outcome]], None, None]


class _Sides(NamedTuple):
    """The two sides of one split, and what its tasks share."""

    split: tuple[str, int]
    train: Dataset
    test: Floats
    memo: Memo


@dataclass
class Job:
    """The data, splits and recipes of a benchmark. `run` is a pure function of the task."""

    cases: dict[str, Case]
    recipes: dict[str, dict[str, Candidate]]  # by data set, then by method or baseline
    seeds: list[int]
    baselines: list[str]
    has_timeout: bool
    memos: dict[tuple[str, int], Memo] = field(default_factory=dict)
    _latest: _Sides | None = field(default=None, init=False)

    @contextmanager
    def ready(self) -> Iterator[None]:
        """Prepare this process, so that no task is charged for importing numba. One thread makes sums reproducible."""
        from bandpick.engine import warm_up

        if self.has_timeout:  # a timeout counts real time, so nothing may be left to compile within a task
            warm_up()
        with threadpool_limits(1):
            yield

    def run(self, task: Task) -> Outcome:
        sides, recipe = self._sides(task), self.recipes[task.dataset][task.method].with_size(task.size)
        try:
            fitted = recipe.fit(sides.train, self.seeds[task.run], sides.memo)
            features = None if task.size is None else _features(fitted, self.cases[task.dataset].candidates)
            predictions = json.dumps(fitted.predict(sides.test).tolist(), separators=(",", ":"))
        except (Exception, SystemExit) as error:
            return describe(error, stage_of(error, WHILE_RUNNING))
        seconds = fitted.model_seconds if task.method in self.baselines else fitted.selected.seconds
        return Fit(features, predictions, seconds)

    def _sides(self, task: Task) -> _Sides:
        """Only the latest split is kept, since the tasks of a split follow each other."""
        if (latest := self._latest) is None or latest.split != (task.dataset, task.run):
            case = self.cases[task.dataset]
            train, test = case.splits[task.run]
            split, memo = (task.dataset, task.run), self.memos.get((task.dataset, task.run), {})
            latest = self._latest = _Sides(split, case.dataset.take(train), case.dataset.X[test], memo)
        return latest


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
