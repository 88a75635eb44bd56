"""From fits to figures: the metrics of each task, and the stability of each method's selections."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context

from bandpick.benchmarking.records import (
    METRIC_ERROR,
    BenchmarkState,
    Case,
    Cell,
    Fit,
    Outcome,
    Record,
    Stability,
    Task,
    describe,
)
from bandpick.benchmarking.results._stability import StabilityScore, measure_stability
from bandpick.criteria import Function
from bandpick.selectors import FeatureDescriptor


def record_of(task: Task, outcome: Outcome, case: Case, metrics: Sequence[Function]) -> Record:
    if not isinstance(outcome, Fit):
        return Record(None, {}, [outcome])
    measured, predicted = np.asarray(case.dataset.y)[case.splits[task.run][1]], outcome.predicted(case.dataset)
    record = Record(outcome, {}, [])
    with config_context(assume_finite=True):  # both were checked
        for metric in metrics:
            try:
                if metric.for_classes in (None, case.dataset.classes):
                    record.scores[metric.name] = metric.value(measured, predicted)
            except Exception as error:
                record.errors.append(describe(error, f"Evaluation of {metric.name}", METRIC_ERROR))
    return record


def update_stability(state: BenchmarkState, scores: Sequence[StabilityScore]) -> None:
    """Score the selections that have been made so far."""
    for name, case in state.cases.items() if scores else ():
        for size in state.sizes:
            for method in state.methods:
                fits = (state.fit(Task(name, method, size, run)) for run in range(len(case.splits)))
                selections = [np.array(fit.features) for fit in fits if fit]
                for score in scores:
                    cell = Cell(name, method, size, score.metric_name)
                    try:
                        stability = measure_stability(score, state.meta(name), selections, FeatureDescriptor(size))
                        state.stability[cell] = (stability, None)
                    except Exception as error:
                        during = f"Evaluation of {score.metric_name}"
                        state.stability[cell] = (Stability(), describe(error, during, METRIC_ERROR))
