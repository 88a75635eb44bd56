"""What a benchmark is made of, as plain data: tasks, their records, and the state that holds them."""

import json
import math
import traceback
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Indices, Split
from bandpick.data import Dataset
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, NO_MODEL, RANDOM_BANDS, Size

FATAL = "fatal"
METRIC_ERROR = "metric error"
WHILE_RUNNING = "Running of Task"  # all that is known of when a worker was lost

Error: TypeAlias = dict[str, str]
SplitName: TypeAlias = tuple[str, int]  # the data set and the run


class WorkerDied(RuntimeError):
    """The process that ran a task ended before the task did."""


class Task(NamedTuple):
    """One method or baseline, at one size, on one split."""

    dataset: str
    method: str
    size: Size | None
    run: int

    @property
    def split(self) -> SplitName:
        return self.dataset, self.run


class Fit(NamedTuple):
    """What a task gives when it succeeds. No metric enters it, so a new metric needs no refit."""

    features: tuple[int, ...] | None
    predictions: str  # JSON, parsed on demand: it is most of a store, and few readers want it
    seconds: float

    def predicted(self, dataset: Dataset) -> NDArray[Any]:
        """The predictions, with the shape and the kind of labels of the data set's targets."""
        return np.array(json.loads(self.predictions), dtype=np.asarray(dataset.y).dtype)


Outcome: TypeAlias = Fit | Error


class Record(NamedTuple):
    """A task that has ended: its fit (None if it failed), its scores by metric, and whatever went wrong."""

    fit: Fit | None
    scores: dict[str, float]
    errors: list[Error]


class Stability(NamedTuple):
    """All that a benchmark keeps of one score for one method and size. What is not known is NaN."""

    value: float = math.nan
    chance: float = math.nan
    low: float = math.nan
    high: float = math.nan


class Cell(NamedTuple):
    """What a stability score is computed for."""

    dataset: str
    method: str
    size: Size
    metric: str


@dataclass(frozen=True)
class Case:
    """A data set as a benchmark uses it."""

    dataset: Dataset  # the rows that have a target
    candidates: Dataset  # the columns that selections index; `dataset` itself, unless a transformer makes new ones
    rows: Indices  # where those rows stood in the data as given
    n_dropped: int
    splits: list[Split]


@dataclass
class BenchmarkState:
    """Everything that is known about a benchmark. The store is this on disk, and the DataHandler a view of it."""

    cases: dict[str, Case]
    methods: list[str]
    sizes: list[Size]
    seeds: list[int]
    greater_is_better: dict[str, bool]
    stability_metrics: list[str]
    settings: dict[str, Any]
    keys: dict[Task, str] = field(default_factory=dict)  # of every task that is planned, in the order of the plan
    records: dict[Task, Record] = field(default_factory=dict)
    stability: dict[Cell, tuple[Stability, Error | None]] = field(default_factory=dict)
    annotation: dict[str, Any] = field(default_factory=dict)

    @property
    def sizeless(self) -> list[str]:
        """The baselines that select nothing, and so have one task per split."""
        return [FULL_SPECTRUM, NO_MODEL, *self.settings.get("further_baselines", [])]

    @property
    def baselines(self) -> list[str]:
        return [FULL_SPECTRUM, EVENLY_SPACED, RANDOM_BANDS, *self.sizeless[1:]]

    def task(self, dataset: str, method: str, size: Size | None, run: int) -> Task:
        """A baseline that has no size is the same at every size."""
        return Task(dataset, method, None if method in self.sizeless else size, run)

    def fit(self, task: Task) -> Fit | None:
        record = self.records.get(task)
        return None if record is None else record.fit

    def fits(self) -> dict[str, Fit]:
        """The fits of the tasks that succeeded, by their keys."""
        return {self.keys[task]: record.fit for task, record in self.records.items() if record.fit}

    def score(self, task: Task, metric: str) -> float:
        record = self.records.get(task)
        return math.nan if record is None else record.scores.get(metric, math.nan)

    def stability_of(self, cell: Cell) -> Stability:
        return self.stability[cell][0] if cell in self.stability else Stability()

    def meta(self, name: str) -> dict[str, Any]:
        case = self.cases[name]
        dataset, candidates = case.dataset, case.candidates
        return {
            "x": candidates.X,
            "y": dataset.y,
            "n_samples": len(dataset.X),
            "n_features": candidates.X.shape[1],
            "axis": candidates.axis,
            "feature_names": candidates.feature_names,
            "raw_x": dataset.X,
            "raw_axis": dataset.axis,
            "raw_feature_names": dataset.feature_names,
            **{
                fact: getattr(dataset, fact) for fact in ("unit", "groups", "batches", "ids", "classes", "target_names")
            },
            "rows": case.rows,
            "n_dropped": case.n_dropped,
        }

    def failures(self) -> list[dict[str, Any]]:
        """The entries of the error log: those of the tasks in the order of the plan, then those of stability."""
        entries = []
        for task in self.keys:
            if record := self.records.get(task):
                entries += [_entry(task, error, task.run, str(self.seeds[task.run])) for error in record.errors]
        return entries + [_entry(cell, error, None, None) for cell, (_, error) in self.stability.items() if error]


def _entry(where: Task | Cell, error: Error, run: int | None, seed: str | None) -> dict[str, Any]:
    features = None if where.size is None else str(where.size)
    place = {"features": features, "run": run, "seed": seed, "method": where.method}
    return {"dataset": where.dataset, "severity": error["severity"], **place, **error}


def describe(error: BaseException, during: str, severity: str = FATAL) -> Error:
    """An exception as text, which crosses processes and enters the store whatever its class."""
    return {
        "severity": severity,
        "during": during,
        "type": type(error).__name__,
        "message": str(error),
        "trace": "".join(traceback.format_exception(error)),
    }
