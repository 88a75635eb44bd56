"""Run the tasks that the store lacks, and keep each record as it arrives."""

import json
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from bandpick._files import write_whole
from bandpick.benchmarking.plan import Plan
from bandpick.benchmarking.records import BenchmarkState, Fit, Record, Task
from bandpick.benchmarking.results import DataHandler, record_of, update_stability
from bandpick.benchmarking.run._job import Job
from bandpick.benchmarking.run._progress import Progress
from bandpick.benchmarking.run._runners import Runner, runner_for
from bandpick.benchmarking.run._running import Running
from bandpick.benchmarking.store import SUFFIX, Writer


@contextmanager
def executing(
    whole: Plan, running: Running, n_revisited: int = 0, on_failure: Callable[[BenchmarkState], None] | None = None
) -> Iterator["Executor"]:
    """An executor for plans that take some of the sizes and the first splits of `whole`.

    They all come back to the first `n_revisited` splits. `on_failure` is given the state so far whenever a task has
    failed, and may raise an error to end the run.
    """
    job = Job(whole.cases, whole.recipes, whole.seeds, [*whole.selectors], running.timeout is not None, n_revisited)
    most_tasks = sum(map(len, whole.recipes.values())) * len(whole.sizes) * len(job.seeds)
    with ExitStack() as stack:
        stack.enter_context(job.ready())  # here too, for the copies of this process and for the work between rounds
        runner = stack.enter_context(runner_for(job, running.n_jobs, running.timeout, most_tasks))
        writer = stack.enter_context(Writer(running.store)) if running.store else None
        progress = stack.enter_context(closing(Progress(running)))
        yield (executor := Executor(runner, writer, progress, running.timeout, on_failure))
        progress.finish()
    _report_failures(executor.state, running.error_log_file)


class Executor:
    """Completes one plan after another, with the same workers, store and display. `state` is that of the latest."""

    state: BenchmarkState

    def __init__(
        self,
        runner: Runner,
        writer: Writer | None,
        progress: Progress,
        timeout: float | None,
        on_failure: Callable[[BenchmarkState], None] | None,
    ) -> None:
        self._runner, self._writer, self._progress = runner, writer, progress
        self._timeout, self._on_failure, self._ended = timeout, on_failure, dict[Task, Record]()

    def complete(self, plan: Plan, stage: str = "splits", n_ahead: int = 0) -> BenchmarkState:
        """Run the tasks that neither the store nor an earlier plan has. About `n_ahead` more will follow."""
        self.state = state = plan.new_state(self._timeout)
        state.records = {task: self._ended[task] for task in state.keys if task in self._ended}
        if self._writer:
            self._take_over(plan, self._writer)
        try:
            if missing := [task for task in state.keys if task not in state.records]:
                self._progress.plan(stage, len(state.records), len(state.keys) + n_ahead, len(state.seeds))
                self._run(plan, missing)
            self._refresh_stability(plan)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_keep_finished(state, self._writer)) from None
        self._ended |= state.records
        return state

    def _take_over(self, plan: Plan, writer: Writer) -> None:
        """Stored fits are scored afresh, so a metric that has changed leaves no stale value."""
        state = self.state
        wanted = {key: task for task, key in state.keys.items() if task not in state.records}
        for key, fit in writer.fits(wanted).items():
            state.records[wanted[key]] = record_of(wanted[key], fit, state.cases[wanted[key].dataset], plan.metrics)
        writer.begin(state)

    def _run(self, plan: Plan, tasks: list[Task]) -> None:
        state, due = self.state, time.monotonic() + 1
        with closing(self._runner(tasks, plan.sizes[-1])) as arrivals:
            for ended in filter(None, arrivals):
                for task, outcome in ended:
                    state.records[task] = record_of(task, outcome, state.cases[task.dataset], plan.metrics)
                if self._writer:
                    self._writer.add(state, [task for task, _ in ended])
                    due = self._refresh_stability(plan) if time.monotonic() > due else due
                self._progress.update(len(ended))
                if self._on_failure and not all(isinstance(outcome, Fit) for _, outcome in ended):
                    self._on_failure(state)

    def _refresh_stability(self, plan: Plan) -> float:
        """Keep the stability of an unfinished store current. Return when to do so next, for 2 % of the run's time."""
        start = time.monotonic()
        update_stability(self.state, plan.scores)
        if self._writer and plan.scores:
            self._writer.update_stability(self.state)
        return time.monotonic() + max(1, 50 * (time.monotonic() - start))


def _keep_finished(state: BenchmarkState, writer: Writer | None) -> str:
    """Make sure that all that has ended is on disk, and say how to go on."""
    done = sum(record.fit is not None for record in state.records.values())
    if not done:
        return "Interrupted before any task had finished. Repeat the call to start again."
    kept = f"Interrupted. {done} of {len(state.keys)} tasks are finished and kept in"
    if writer:
        writer.add(state, list(state.records)[-1000:])  # the last commit may have been cut short
        return f"{kept} {writer.path}. Repeat the same call or command to resume."
    path = DataHandler(state).store(tempfile.mkdtemp(prefix="bandpick-"), f"interrupted{SUFFIX}")
    return f"{kept} a temporary file. To resume, repeat the call with store={str(path)!r}."


def _report_failures(state: BenchmarkState, log: Path | None) -> None:
    if not (failures := state.failures()):
        return
    where = "`failures` of the result"
    if log is not None:
        entries = {f"error {number}": entry for number, entry in enumerate(failures, 1)}
        try:
            write_whole(log, json.dumps(entries, indent=4) + "\n")
            where = str(log)
        except OSError as error:  # not worth losing the results for
            where += f", as {log} could not be written ({error.strerror})"
    first, count = failures[0], "1 failure" if len(failures) == 1 else f"{len(failures)} failures"
    warnings.warn(
        f"The benchmark had {count}, left as NaN; see {where}. The first: {first['method']} on {first['dataset']!r}, "
        f"{first['during']}: {first['type']}: {first['message']}",
        stacklevel=5,
    )
