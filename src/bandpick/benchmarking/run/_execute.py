"""Run the tasks that the store lacks, and keep each record as it arrives."""

import json
import tempfile
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

from bandpick._files import write_whole
from bandpick.benchmarking.plan import Plan
from bandpick.benchmarking.records import BenchmarkState, Fit
from bandpick.benchmarking.results import DataHandler, record_of, update_stability
from bandpick.benchmarking.run._job import Job
from bandpick.benchmarking.run._progress import Progress
from bandpick.benchmarking.run._runners import Runner, choose_runner
from bandpick.benchmarking.run._running import Running
from bandpick.benchmarking.store import SUFFIX, Writer
from bandpick.criteria import Function


def execute(
    plan: Plan,
    running: Running,
    earlier: BenchmarkState | None = None,
    on_failure: Callable[[BenchmarkState], None] | None = None,
) -> BenchmarkState:
    """Complete a plan. Fits that the store or an `earlier` state holds are not repeated.

    `on_failure` is given the state so far whenever a task has failed, and may raise an error to end the run.
    """
    state = plan.new_state(running.timeout)
    job = Job(state.cases, plan.recipes, state.seeds, state.baselines, running.timeout is not None, plan.memos)
    runner = choose_runner(job, running.n_jobs, running.timeout)
    with Writer(running.store) if running.store else nullcontext() as writer:
        fits = {} if earlier is None else earlier.fits()
        _take_over(state, fits | (writer.fits(state.keys.values()) if writer else {}), plan.metrics)
        if writer:
            writer.begin(state)
        try:
            _run(state, runner, plan, writer, running, on_failure)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_keep_finished(state, writer)) from None
    _report_failures(state, running.error_log_file)
    return state


def _take_over(state: BenchmarkState, fits: Mapping[str, Fit], metrics: Sequence[Function]) -> None:
    """Earlier fits are scored afresh, so a metric that has changed leaves no stale value."""
    for task, key in state.keys.items():
        if key in fits:
            state.records[task] = record_of(task, fits[key], state.cases[task.dataset], metrics)


def _run(
    state: BenchmarkState,
    runner: Runner,
    plan: Plan,
    writer: Writer | None,
    running: Running,
    on_failure: Callable[[BenchmarkState], None] | None,
) -> None:
    def refresh_stability() -> float:
        """Keep the stability of an unfinished store current. Return when to do so next, for 2 % of the run's time."""
        start = time.monotonic()
        update_stability(state, plan.scores)
        if writer and plan.scores:
            writer.update_stability(state)
        return time.monotonic() + max(1, 50 * (time.monotonic() - start))

    missing = [task for task in state.keys if task not in state.records]
    if missing:
        due = time.monotonic() + 1
        progress = Progress(len(state.keys), len(state.records), len(state.keys) // len(state.seeds), running)
        with closing(progress), closing(runner(missing)) as arrivals:
            for ended in filter(None, arrivals):
                for task, outcome in ended:
                    state.records[task] = record_of(task, outcome, state.cases[task.dataset], plan.metrics)
                if writer:
                    writer.add(state, [task for task, _ in ended])
                    due = refresh_stability() if time.monotonic() > due else due
                progress.update(len(ended))
                if on_failure and not all(isinstance(outcome, Fit) for _, outcome in ended):
                    on_failure(state)
    refresh_stability()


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
        stacklevel=4,
    )
