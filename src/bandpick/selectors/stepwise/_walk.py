"""One search from start to end: it records the steps, asks when to stop, saves and reports."""

import sys
import time
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
from sklearn.exceptions import FitFailedWarning

from bandpick._arrays import Indices
from bandpick.scoring import RefitScorer, Scorer
from bandpick.selectors.base import beats
from bandpick.selectors.stepwise._checkpoint import Checkpoint
from bandpick.selectors.stepwise._metrics import LiveMetrics, Metrics, with_spread
from bandpick.selectors.stepwise._search import NothingScored, Step, search
from bandpick.selectors.stepwise._size import SizeRange
from bandpick.selectors.stepwise._stop import Rule, reason_to_stop

_REACHED = "it reached the last size asked for"


class Walk:
    """The state of one `fit`. It holds neither the data nor the stop rule, so a fitted selector can keep it."""

    def __init__(self, size: SizeRange, *, forward: bool, floating: bool, verbose: bool) -> None:
        self.size, self._layout = size, size.layout
        self._forward, self._floating, self._verbose = forward, floating, verbose
        self._metrics: Metrics = {}
        self._errors_at: dict[int, dict[tuple[int, ...], str]] = {}  # those so far, at each number of units
        self.steps: list[Step] = []  # those that have a score
        self.failures: dict[Hashable, str] = {}
        self.stop_reason = "no candidate was left"
        self.stopped_early = self.interrupted = False

    def run(self, scorer: Scorer, general: RefitScorer, rule: Rule | None, checkpoint: Checkpoint | None) -> None:
        """Search with `scorer`, which leaves the fitting of the estimator, and so all failures, to `general`."""
        started = time.monotonic()

        def goes_on(chosen: Indices) -> bool:
            self._errors_at[len(chosen)] = dict(general.errors)
            return self._goes_on(chosen, rule, time.monotonic() - started)

        steps = search(
            scorer,
            self._layout.units,
            forward=self._forward,
            floating=self._floating,
            fixed=self._layout.fixed,
            movable=goes_on,
            replay=checkpoint.steps if checkpoint else (),
        )
        general.errors |= checkpoint.errors if checkpoint else {}
        try:
            for count, step in enumerate(steps):
                if not np.isnan(step.merit):
                    self._record(step)
                    self._announce(step)
                if checkpoint and count >= len(checkpoint.steps):
                    checkpoint.add(step, general.errors)
        except KeyboardInterrupt:
            if not self.steps:
                raise
            self.interrupted = True
            self._stop_early("it was interrupted")
            resume = " Fit again to resume from the checkpoint." if checkpoint else ""
            warnings.warn(f"The search was interrupted; its {len(self.steps)} step(s) are kept.{resume}", stacklevel=4)
        except NothingScored as error:
            if not any(map(self.size.admits, self.steps)):
                raise ValueError(f"{error} {_why(general)}") from None
            self._stop_early("no further candidate could be scored")
        if not self.steps:
            raise ValueError(f"The subset that was asked for could not be scored. {_why(general)}")
        self._report_failures(general.errors)

    def cut_at(self, size: SizeRange) -> "Walk":
        """What a search for fewer groups would have recorded, if this one went straight forward."""
        walk = Walk(size, forward=True, floating=False, verbose=False)
        for step in self.steps:
            if len(step.chosen) <= size.high:
                walk._record(step)
        walk.stop_reason, walk.failures = _REACHED, self._by_label(self._errors_at[size.high])
        return walk

    def metrics(self) -> Metrics:
        """The best subset of each number of columns, in the direction of the search. The entries are copies."""
        return {k: dict(self._metrics[k]) for k in sorted(self._metrics, reverse=not self._forward)}

    def subset(self, step: Step) -> dict[str, Any]:
        columns = tuple(self._layout.columns(step.chosen).tolist())
        names = tuple(self._layout.names[column] for column in columns)
        return {"feature_idx": columns, "feature_names": names, "cv_scores": step.fold_scores, "avg_score": step.merit}

    def labels_in_order(self, kept: Step) -> tuple[Hashable, ...]:
        """The kept units, in the order in which they last came in."""
        came_in = {}
        for count, step in enumerate(self.steps):
            came_in[step.unit] = count
            if step is kept:
                break
        order = sorted(kept.chosen.tolist(), key=lambda unit: came_in.get(unit, -1))
        return tuple(self._layout.labels[unit] for unit in order)

    def _record(self, step: Step) -> None:
        entry = with_spread(self.subset(step))
        k = len(entry["feature_idx"])
        if k not in self._metrics or beats(step.merit, self._metrics[k]["avg_score"]):
            self._metrics[k] = entry
        self.steps.append(step)

    def _announce(self, step: Step) -> None:
        k = len(self._layout.columns(step.chosen))
        move = "start" if step.unit is None else f"{'+' if step.added else '-'} {self._layout.labels[step.unit]}"
        goal = self.size.high if self._forward else self.size.low
        count = f"{k}  Groups: {len(step.chosen)}" if self.size.in_groups else k
        self._say(f"Features: {count}/{goal}  score {step.merit:.6g}  {move}")

    def _goes_on(self, chosen: Indices, rule: Rule | None, seconds: float) -> bool:
        reason = None
        if rule is not None and self.steps:
            live = LiveMetrics(self.metrics())
            live.seconds = seconds
            reason = reason_to_stop(rule, live)
        if self.size.is_reached(chosen, forward=self._forward):
            self.stop_reason = _REACHED
            return False
        if reason:
            self._stop_early(reason)
        return not reason

    def _stop_early(self, reason: str) -> None:
        self.stop_reason, self.stopped_early = reason, True
        self._say(f"Stopping early: {reason}.")

    def _say(self, line: str) -> None:
        if self._verbose:
            print(line, file=sys.stderr, flush=True)

    def _by_label(self, errors: dict[tuple[int, ...], str]) -> dict[Hashable, str]:
        labels = {
            tuple(unit.tolist()): label for unit, label in zip(self._layout.units, self._layout.labels, strict=True)
        }
        return {labels.get(columns): reason for columns, reason in errors.items()}

    def _report_failures(self, errors: dict[tuple[int, ...], str]) -> None:
        if not errors:
            return
        self.failures = self._by_label(errors)
        label, reason = next(iter(self.failures.items()))
        warnings.warn(
            f"{len(self.failures)} candidate(s) could not be scored and were passed over; failures_ lists them. "
            f"The first was {'the starting subset' if label is None else repr(label)}: {reason}",
            FitFailedWarning,
            stacklevel=5,
        )


def _why(general: RefitScorer) -> str:
    return f"The last reason: {next(reversed(general.errors.values()))}"
