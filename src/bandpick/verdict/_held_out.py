"""The held-out predictions of a study, in which every row is tested once per pass."""

from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bandpick._arrays import Indices, Split
from bandpick.benchmarking.records import FATAL, BenchmarkState, Fit, Task
from bandpick.criteria import Loss
from bandpick.recipes import EVENLY_SPACED, FULL_SPECTRUM, RANDOM_BANDS
from bandpick.verdict._evidence import GUESS
from bandpick.verdict._trial import Trial


class Contender(NamedTuple):
    """A method or a baseline at one size. Baselines that select nothing have none."""

    method: str
    size: int | None = None


class HeldOut:
    """The records of a study, by contender."""

    def __init__(self, state: BenchmarkState) -> None:
        self.state, case = state, next(iter(state.cases.values()))
        self.dataset, self.offered, self.splits = case.dataset, case.candidates, case.splits
        self.methods: list[str] = state.methods
        self.sizes = [size for size in state.sizes if isinstance(size, int)]

    @cached_property
    def passes(self) -> Indices:
        """The pass that each split belongs to. A pass ends when every row has been tested."""
        return (np.cumsum([len(test) for _, test in self.splits]) - 1) // len(self.dataset.X)

    @property
    def first_pass(self) -> list[Split]:
        """Splits that test each row once."""
        return [split for split, number in zip(self.splits, self.passes, strict=True) if not number]

    def selections(self, contender: Contender) -> list[tuple[int, ...]]:
        """The columns that it chose in each split where it did not fail."""
        return [fit.features for fit in self._fits(contender) if fit and fit.features]

    def predictions(self, contender: Contender) -> NDArray[Any]:
        """Its prediction for each row in each pass. One that was stopped repeats its first, and none may fail."""
        y = np.asarray(self.dataset.y)
        predicted = np.empty((self.passes[-1] + 1, *y.shape), dtype=y.dtype)
        for number, (_, test), fit in zip(self.passes, self.splits, self._fits(contender), strict=False):
            assert fit is not None
            predicted[number:, test] = fit.predicted(self.dataset)
        return predicted

    def was_tried(self, contender: Contender) -> bool:
        """Whether the study had it fitted at all."""
        return Task(self.dataset.name, *contender, 0) in self.state.keys

    def was_stopped(self, contender: Contender) -> bool:
        """Whether it had only the first pass."""
        return len(self._fits(contender)) < len(self.splits)

    @cached_property
    def contenders(self) -> list[Contender]:
        """Those that got through every split, the full spectrum and the guess first."""
        planned = [Contender(name) for name in self.state.sizeless]
        planned += [
            Contender(name, size) for size in self.sizes for name in (EVENLY_SPACED, RANDOM_BANDS, *self.methods)
        ]
        return [one for one in planned if self.was_tried(one) and all(self._fits(one))]

    @property
    def validated_on(self) -> str:
        """What the splits left out. A store of an earlier release does not say, and knew only groups and batches."""
        data = self.dataset
        declared = "batches" if data.batches is not None else "samples" if data.groups is None else "groups"
        return self.state.settings.get("validated_on", declared)

    def trial(self, criterion: Loss) -> Trial:
        """The predictions of the `contenders`."""
        predicted, y = np.array([self.predictions(one) for one in self.contenders]), np.asarray(self.dataset.y)
        if self.validated_on == "time":  # a drift makes the latest values a better guess than all of them
            predicted[GUESS] = min(predicted[GUESS], self._latest(criterion), key=partial(criterion.error, y))
        folds = np.empty(predicted.shape[1:3], dtype=np.intp)
        for run, (_, test) in enumerate(self.splits):
            folds[self.passes[run], test] = run
        return Trial(y, predicted, folds, self.dataset.design, y, self.validated_on == "time")

    def _latest(self, criterion: Loss) -> NDArray[Any]:
        """The guess from the period of the training rows that is nearest to the tested one."""
        y, period = np.asarray(self.dataset.y), np.unique(np.asarray(self.dataset.batches), return_inverse=True)[1]
        guessed = np.empty_like(y)
        for train, test in self.splits:
            distance = np.abs(period[train] - period[test[0]])
            guessed[test] = criterion.guess(y[train[distance == distance.min()]], len(test))
        return guessed[None]

    def _fits(self, contender: Contender) -> list[Fit | None]:
        tasks = (Task(self.dataset.name, *contender, run) for run in range(len(self.splits)))
        return [self.state.fit(task) for task in tasks if task in self.state.keys]


def check_verdict_possible(state: BenchmarkState) -> None:
    """Raise an error if the full spectrum or every candidate has failed in some split, so that a study stops early."""
    failures = [failure for failure in state.failures() if failure["severity"] == FATAL]
    failed = {(failure["method"], failure["features"]) for failure in failures}
    in_last_run = [task for task in state.keys if task.run == len(state.seeds) - 1]
    needed: dict[str, set[tuple[str, str | None]]] = {
        "The full spectrum": {(FULL_SPECTRUM, None)},
        "Every candidate": {(task.method, str(task.size)) for task in in_last_run if task.method in state.methods},
    }
    for subject, contenders in needed.items():
        if contenders <= failed:
            first = next(failure for failure in failures if (failure["method"], failure["features"]) in contenders)
            raise ValueError(
                f"{subject} failed in some splits, so there is no verdict. The first failure: {first['method']}, "
                f"{first['during']}: {first['type']}: {first['message']}"
            )
