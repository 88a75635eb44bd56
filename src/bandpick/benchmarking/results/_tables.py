"""The results of a benchmark, as tables."""

import copy
import math
import os
from collections.abc import Callable, Iterable
from itertools import product
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._aliases import aliases
from bandpick._arrays import Indices, Split
from bandpick.benchmarking.records import BenchmarkState, Cell, Stability, Task
from bandpick.benchmarking.results._choose import choose_one, pick
from bandpick.data import Dataset, write_csv
from bandpick.selectors import FeatureDescriptor

TASK_COLUMNS = (
    *("dataset", "method", "baseline", "n_features", "run", "seed", "n_train", "n_test"),
    *("status", "seconds", "n_selected", "features", "error"),
)


class Selection:
    """The columns that one run chose.

    Attributes
    ----------
    features : list of int
        Ascending indices into `DataHandler.get_meta(dataset)["x"]`. Empty if the run failed or has not run yet.
    """

    @aliases(selected_features="features")
    def __init__(self, features: Iterable[int] | None = None) -> None:
        self.features = [] if features is None else list(features)

    def is_valid(self) -> bool:
        """Whether the run succeeded."""
        return bool(self.features)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Selection) and self.features == other.features

    def __hash__(self) -> int:
        return hash(tuple(self.features))

    def __repr__(self) -> str:
        return str(self.features) if self.features else "invalid"


class Prediction(NamedTuple):
    """What one task predicted for its test rows, which index `DataHandler.get_meta(dataset)["y"]`."""

    dataset: str
    method: str
    n_features: FeatureDescriptor | None
    run: int
    rows: Indices
    predicted: Any


class Tables:
    """The records of a benchmark as tables. `DataHandler` adds the printed summary and the store."""

    def __init__(self, state: BenchmarkState) -> None:
        self._state = state
        self.datasets = list(state.cases)
        self.methods = list(state.methods)
        self.baselines = state.baselines
        self.feature_descriptors = [FeatureDescriptor(size) for size in state.sizes]
        self.reg_metrics = list(state.greater_is_better)
        self.stab_metrics = list(state.stability_metrics)
        self.n_runs = len(state.seeds)
        self.greater_is_better = dict(state.greater_is_better)
        self.settings = copy.deepcopy(state.settings)

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The entries of the error log."""
        return self._state.failures()

    def get_regression_data(
        self,
        dataset: Any = None,
        method: Any = None,
        n_features: Any = None,
        reg_metric: Any = None,
        sample: Any = None,
    ) -> pd.DataFrame:
        """The test scores: one row per method, and the column levels dataset, n_features, regression_metric and run."""
        return self._scores(pick(method, self.methods, "method"), dataset, n_features, reg_metric, sample)

    def get_baseline_data(
        self,
        dataset: Any = None,
        baseline: Any = None,
        n_features: Any = None,
        reg_metric: Any = None,
        sample: Any = None,
    ) -> pd.DataFrame:
        """Like `get_regression_data`, with one row per baseline. Those that have no size are repeated at every size."""
        return self._scores(pick(baseline, self.baselines, "baseline"), dataset, n_features, reg_metric, sample)

    def get_stability_data(
        self,
        dataset: Any = None,
        method: Any = None,
        n_features: Any = None,
        stab_metric: Any = None,
        *,
        item: str = "value",
    ) -> pd.DataFrame:
        """The stability: one row per method, and the column levels dataset, n_features and stability_metric.

        `item` is "value", "chance" (what random selections score), or "low" or "high" (the ends of an interval).
        """
        (item,) = pick([item], Stability._fields, "item")

        def value(*cell: Any) -> float:
            return getattr(self._state.stability_of(Cell(*cell)), item)

        metrics = pick(stab_metric, self.stab_metrics, "stab_metric")
        return self._wide(value, pick(method, self.methods, "method"), dataset, n_features, stability_metric=metrics)

    def get_measurement_data(
        self, dataset: Any = None, method: Any = None, n_features: Any = None, sample: Any = None
    ) -> pd.DataFrame:
        """The seconds of each selector's `fit`: one row per method, and the levels dataset, n_features and run."""

        def value(*task: Any) -> float:
            return fit.seconds if (fit := self._state.fit(Task(*task))) else math.nan

        return self._wide(value, pick(method, self.methods, "method"), dataset, n_features, run=self._runs(sample))

    def get_selection_data(
        self, dataset: Any = None, method: Any = None, n_features: Any = None, sample: Any = None
    ) -> pd.DataFrame:
        """A `Selection` in each cell: one row per method, and the column levels dataset, n_features and run."""

        def value(*task: Any) -> Selection:
            return Selection(fit.features if (fit := self._state.fit(Task(*task))) else None)

        return self._wide(value, pick(method, self.methods, "method"), dataset, n_features, run=self._runs(sample))

    def get_predictions(
        self, dataset: Any = None, method: Any = None, n_features: Any = None, sample: Any = None
    ) -> list[Prediction]:
        """The test predictions of the methods and baselines, as a named tuple for each task that succeeded.

        Its fields are `dataset`, `method`, `n_features`, `run`, `rows` and `predicted`.
        """
        datasets, runs = pick(dataset, self.datasets, "dataset"), set(self._runs(sample))
        methods = pick(method, self.methods + self.baselines, "method")
        sizes = {None: None} | {size.key: size for size in pick(n_features, self.feature_descriptors, "n_features")}
        found = []
        for task in self._state.keys:
            wanted = task.method in methods and task.size in sizes and task.run in runs and task.dataset in datasets
            if wanted and (fit := self._state.fit(task)):
                case = self._state.cases[task.dataset]
                rows, predicted = case.splits[task.run][1].copy(), fit.predicted(case.dataset)
                found.append(Prediction(task.dataset, task.method, sizes[task.size], task.run, rows, predicted))
        return found

    def get_splits(self, dataset: str | None = None) -> list[Split]:
        """The training and test rows of each run."""
        return [(train.copy(), test.copy()) for train, test in self._state.cases[self._one(dataset)].splits]

    def get_meta(self, dataset: str | None = None) -> dict[str, Any]:
        """A data set, without the rows that lack a target.

        "x", "n_features", "axis" and "feature_names" describe the columns that selections index: the given ones, unless
        a transformer makes new ones. "raw_x", "raw_axis" and "raw_feature_names" always describe the given ones. The
        other keys are "y", "n_samples", "unit", "groups", "batches", "ids", "classes", "target_names", "n_dropped",
        and "rows", which says where each row stood in the given data.
        """
        return self._state.meta(self._one(dataset))

    def to_frame(self, baselines: bool = False) -> pd.DataFrame:
        """The long form: one row per task, with its status, time, selection, error and one column per metric.

        Parameters
        ----------
        baselines : bool, default=False
            Whether the baselines' tasks are rows too.
        """
        state, rows = self._state, []
        sizes = {None: None} | {size.key: size for size in self.feature_descriptors}
        for task in state.keys:
            if (is_baseline := task.method in self.baselines) and not baselines:
                continue
            train, test = state.cases[task.dataset].splits[task.run]
            fit, _, errors = state.records.get(task, (None, {}, []))
            features = fit.features if fit else None
            where = (task.dataset, task.method, is_baseline, sizes[task.size], task.run, state.seeds[task.run])
            status = "done" if fit else "failed" if errors else "pending"
            result = (status, fit.seconds if fit else math.nan, len(features) if features else math.nan, features)
            error = "; ".join(f"{error['type']}: {error['message']}" for error in errors) or None
            scores = [state.score(task, metric) for metric in self.reg_metrics]
            rows.append((*where, len(train), len(test), *result, *scores, error))
        return pd.DataFrame(rows, columns=[*TASK_COLUMNS[:-1], *self.reg_metrics, TASK_COLUMNS[-1]])

    def to_csv(self, path: str | os.PathLike[str] | IO[str]) -> None:
        """Write `to_frame(baselines=True)` as CSV, with the selected bands' positions or names in a column `bands`."""
        frame = self.to_frame(baselines=True)
        labels = {name: _band_labels(case.candidates) for name, case in self._state.cases.items()}
        chosen = [(labels[name], features or ()) for name, features in zip(frame.dataset, frame.features, strict=True)]
        bands = ["; ".join(names[column] for column in features) for names, features in chosen]
        frame.insert(frame.columns.get_loc("features") + 1, "bands", bands, allow_duplicates=True)
        frame["features"] = ["; ".join(map(str, features)) for _, features in chosen]
        frame["n_selected"] = frame["n_selected"].astype("Int64")
        write_csv(frame, path)

    def _one(self, dataset: str | None) -> str:
        return choose_one("dataset", dataset, self.datasets)

    def _runs(self, sample: Any) -> list[int]:
        return pick(sample, range(self.n_runs), "sample")

    def _scores(self, methods: list[str], dataset: Any, n_features: Any, reg_metric: Any, sample: Any) -> pd.DataFrame:
        def value(dataset: str, method: str, size: Any, metric: str, run: int) -> float:
            return self._state.score(self._state.task(dataset, method, size, run), metric)

        metrics = pick(reg_metric, self.reg_metrics, "reg_metric")
        return self._wide(value, methods, dataset, n_features, regression_metric=metrics, run=self._runs(sample))

    def _wide(
        self, value: Callable[..., Any], methods: list[str], dataset: Any, n_features: Any, **inner: list[Any]
    ) -> pd.DataFrame:
        """A frame whose cells are `value(dataset, method, size, *inner levels)`."""
        datasets = pick(dataset, self.datasets, "dataset")
        sizes = pick(n_features, self.feature_descriptors, "n_features")
        cells = list(product(datasets, [size.key for size in sizes], *inner.values()))
        values = np.array([[value(name, method, *rest) for name, *rest in cells] for method in methods])
        # Levels in the order of the columns, so that pandas finds the index sorted.
        levels = [datasets, pd.Index(sizes, dtype=object), *inner.values()]
        codes = np.indices([len(level) for level in levels]).reshape(len(levels), -1)
        columns = pd.MultiIndex(levels, codes, names=["dataset", "n_features", *inner])
        return pd.DataFrame(values.reshape(len(methods), len(cells)), index=methods, columns=columns)


def _band_labels(candidates: Dataset) -> list[str]:
    if candidates.axis is not None:
        return [f"{position:.10g}" for position in candidates.axis]
    return candidates.feature_names or [str(column) for column in range(candidates.X.shape[1])]
