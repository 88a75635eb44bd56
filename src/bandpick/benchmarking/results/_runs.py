"""What the rankings, the summary and the plots share: the runs of one data set."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.benchmarking.records import Cell, Stability, Task
from bandpick.benchmarking.results._tables import Tables


class Runs:
    """The tasks of one data set, baselines included."""

    def __init__(self, result: Tables, dataset: str) -> None:
        self._state, self.dataset = result._state, dataset
        self.splits = self._state.cases[dataset].splits
        self.count = len(self.splits)

    def tasks(self, method: str, size: Any) -> list[Task]:
        return [self._state.task(self.dataset, method, size, run) for run in range(self.count)]

    def are_planned(self, method: str, size: Any) -> bool:
        return self.tasks(method, size)[0] in self._state.keys

    def values(self, metric: str, method: str, size: Any) -> Floats:
        """The score of each run; NaN where the task failed or is still to come."""
        scores = np.array([self._state.score(task, metric) for task in self.tasks(method, size)])
        return np.where(np.isfinite(scores), scores, np.nan)

    def seconds(self, method: str, size: Any) -> Floats:
        return np.array([fit.seconds if fit else np.nan for fit in map(self._state.fit, self.tasks(method, size))])

    def selections(self, method: str, size: Any) -> list[Any]:
        """The columns that each successful run chose."""
        return [fit.features for fit in map(self._state.fit, self.tasks(method, size)) if fit]

    def stability(self, metric: str, method: str, size: Any) -> Stability:
        return self._state.stability_of(Cell(self.dataset, method, size, metric))

    def metrics(self) -> list[str]:
        """The metrics that apply: in a benchmark of both classes and quantities, each data set has its own."""
        names = list(self._state.greater_is_better)
        tasks = [task for task in self._state.records if task.dataset == self.dataset]
        return [name for name in names if any(not np.isnan(self._state.score(task, name)) for task in tasks)] or names

    def has_one_test_set(self) -> bool:
        """Whether all runs test on the same rows, so that their spread says nothing about other samples."""
        return len({np.sort(test).tobytes() for _, test in self.splits}) == 1


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def mean(values: Floats) -> float:
    """The mean of the runs that have a value; NaN, without a warning, if none has."""
    return float(known(values).mean()) if known(values).size else np.nan
