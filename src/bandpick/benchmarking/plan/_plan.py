"""`Plan`: which recipes are fitted on which splits at which sizes, and what their results are scored by."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import bandpick
from bandpick._fingerprint import versions
from bandpick.benchmarking.plan._keys import task_keys
from bandpick.benchmarking.plan._splits import run_seeds
from bandpick.benchmarking.records import BenchmarkState, Case, Task
from bandpick.benchmarking.results import StabilityScore
from bandpick.criteria import Function
from bandpick.recipes import EVENLY_SPACED, RANDOM_BANDS, WHOLE_SENSOR, Candidate, Size


@dataclass(frozen=True)
class Plan:
    """A benchmark or a study, before any of it has run."""

    cases: dict[str, Case]
    recipes: dict[str, dict[str, Candidate]]  # by data set, then by method or baseline
    selectors: dict[str, Any]
    sizes: Sequence[Size]
    metrics: Sequence[Function]
    scores: Sequence[StabilityScore]
    seed: int
    arguments: dict[str, Any] = field(default_factory=dict)  # any others that a reader of the results needs
    most_runs: Mapping[tuple[str, Any], int] = field(default_factory=dict)  # by method and size; others get all runs

    @property
    def seeds(self) -> list[int]:
        """One for each run."""
        return run_seeds(self.seed, max(len(case.splits) for case in self.cases.values()))

    def new_state(self, timeout: float | None) -> BenchmarkState:
        """The state in which every task is still to do."""
        seeds = self.seeds
        settings = {
            "random_state": self.seed,
            "n_runs": len(seeds),
            "features": [list(size) if isinstance(size, tuple) else size for size in self.sizes],
            "methods": {name: _shown(selector) for name, selector in self.selectors.items()},
            **{name: _shown(argument) for name, argument in self.arguments.items()},
            "timeout": timeout,
            "versions": {"bandpick": bandpick.__version__, **versions()},
        }
        if any(WHOLE_SENSOR in recipes for recipes in self.recipes.values()):
            settings["further_baselines"] = [WHOLE_SENSOR]
        directions = {metric.name: metric.greater_is_better for metric in self.metrics}
        names = [score.metric_name for score in self.scores]
        state = BenchmarkState(self.cases, [*self.selectors], [*self.sizes], seeds, directions, names, settings)
        state.keys = task_keys(self._tasks(state.sizeless), state, self.recipes)
        return state

    def _tasks(self, sizeless: list[str]) -> Iterator[Task]:
        """They go run by run, so that an unfinished study is balanced and each split is prepared once."""
        entries: list[tuple[str, Size | None]] = [(baseline, None) for baseline in sizeless]
        for size in self.sizes:
            baselines = [] if size == "auto" else [EVENLY_SPACED, RANDOM_BANDS]
            entries += [(method, size) for method in [*baselines, *self.selectors]]
        for name, case in self.cases.items():
            for run in range(len(case.splits)):
                yield from (Task(name, *entry, run) for entry in entries if run < self.most_runs.get(entry, math.inf))


def _shown(thing: Any) -> Any:
    if isinstance(thing, list | tuple):
        return [_shown(item) for item in thing] or None
    if thing is None or isinstance(thing, str | dict):
        return thing
    try:
        return " ".join(repr(thing).split())
    except (AttributeError, RuntimeError):  # scikit-learn's repr, of a constructor that does not follow its rules
        return f"{type(thing).__name__}(...)"
