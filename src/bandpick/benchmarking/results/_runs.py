"""What the rankings, the summary and the plots share: the caller's choice of names, and the runs behind each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.benchmarking.records import pick
from bandpick.benchmarking.results._tables import Tables


def choose_one(argument: str, given: Any, known: Sequence[Any]) -> Any:
    """The item of `known` that was given, or the only one there is."""
    chosen = choose_many(argument, given, known)
    if len(chosen) > 1:
        raise ValueError(f"Give {argument} as one of: {', '.join(map(str, known))}.")
    return chosen[0]


def choose_many(argument: str, given: Any, known: Sequence[Any]) -> list[Any]:
    """The items of `known` that were given, all for None, and at least one."""
    if chosen := pick(given, known, argument):
        return chosen
    raise ValueError(f"{argument} is empty." if known else f"The results have no {argument}: give benchmark() one.")


class Runs:
    """The tasks of one data set, baselines included."""

    def __init__(self, result: Tables, dataset: str) -> None:
        tasks = result.to_frame(baselines=True)
        self.tasks = tasks[tasks["dataset"] == dataset]
        self.count = int(self.tasks["run"].max()) + 1
        self._result, self.dataset = result, dataset
        self._rows: dict[tuple[str, Any], list[int]] = {}
        for row, cell in enumerate(zip(self.tasks["method"], self.tasks["n_features"], strict=True)):
            self._rows.setdefault(cell, []).append(row)

    def rows(self, method: str, size: Any) -> list[int]:
        """Positions in `tasks`. A baseline that has no size is the same at every size."""
        return self._rows.get((method, size)) or self._rows.get((method, None), [])

    def values(self, column: str, method: str, size: Any) -> Floats:
        """A metric or the seconds of each run; NaN where the task failed or is still to come."""
        rows = self.rows(method, size)
        found = self.tasks[column].to_numpy(dtype=float, na_value=np.nan)[rows]
        usable = np.isfinite(found) & (self.tasks["status"].to_numpy()[rows] == "done")
        values = np.full(self.count, np.nan)
        values[self.tasks["run"].to_numpy()[rows]] = np.where(usable, found, np.nan)
        return values

    def selections(self, method: str, size: Any) -> list[tuple[int, ...]]:
        """The columns that each successful run chose."""
        tasks = self.tasks.iloc[self.rows(method, size)]
        return tasks.loc[tasks["status"] == "done", "features"].tolist()

    def metrics(self) -> list[str]:
        """The metrics that apply: in a benchmark of both classes and quantities, each data set has its own."""
        names = self._result.reg_metrics
        return [name for name in names if self.tasks[name].notna().any()] or list(names)

    def has_one_test_set(self) -> bool:
        """Whether all runs test on the same rows, so that their spread says nothing about other samples."""
        return len({np.sort(test).tobytes() for _, test in self._result.get_splits(self.dataset)}) == 1


def stability(result: Tables, dataset: str, metric: str, method: str, size: Any, item: str = "value") -> float:
    """One stability score, or its "chance", "low" or "high"."""
    return float(result.get_stability_data(dataset, method, size, metric, item=item).iloc[0, 0])


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def mean(values: Floats) -> float:
    """The mean of the runs that have a value; NaN, without a warning, if none has."""
    return float(known(values).mean()) if known(values).size else np.nan
