"""`benchmark`: plan the tasks, run those that the store lacks, and keep each record as it arrives."""

import json
import os
import secrets
import tempfile
import time
import warnings
from collections.abc import Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from bandpick.benchmarking import _arguments, _plan
from bandpick.benchmarking._handler import DataHandler
from bandpick.benchmarking._job import Job
from bandpick.benchmarking._metrics import Metric, is_greater_better, record_of, update_stability
from bandpick.benchmarking._records import Ledger, n_columns
from bandpick.benchmarking._runners import Runner, choose_runner
from bandpick.benchmarking._splits import run_seeds
from bandpick.benchmarking._stability import StabilityScore
from bandpick.benchmarking._store import SUFFIX, Writer, store_path, stored_seed


def benchmark(
    data: Any,
    features: Any,
    methods: Any,
    n_runs: int = 10,
    reg_metrics: Any = None,
    random_state: Any = None,
    stab_metrics: Any = None,
    n_jobs: int | None = 1,
    error_log_file: str | os.PathLike[str] | None = "error_log.txt",
    verbose: bool = True,
    *,
    preprocessing: Any = None,
    device: Any = None,
    cv: Any = None,
    store: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
) -> DataHandler:
    """Compare selectors, and four baselines, on the same splits into training and test rows.

    Preprocessing, selection and model see only the training rows. A task that fails costs only its own cell. Wherever
    a list is expected, a single item will do.

    Parameters
    ----------
    data : list of Dataset or of (X, y, name, train_size)
    features : list of int, (int, int) or "auto"
        The sizes. A tuple is (intervals, width), and every size must be one if any method selects intervals.
    methods : list of selector or of (selector, name)
        bandpick's selectors, their subclasses, or any that take one of `n_features_to_select`, `k`, `max_features` and
        `k_features`. They are copied, not changed.
    n_runs : int, default=10
        The number of random splits.
    reg_metrics : list of callable or of (callable, name), optional
        Functions of (y_true, y_pred). By default `mean_squared_error`, and `accuracy_score` for classes.
    random_state : int or RandomState, optional
        Decides the splits and the methods' seeds. By default the seed of `store`, or else a new one.
    stab_metrics : list of StabilityScore, optional
    n_jobs : int, default=1
        The number of processes; -1 is one a core. It never changes a result. Under
        `joblib.parallel_config(backend="dask")` the whole cluster is used instead.
    error_log_file : path or None, default="error_log.txt"
        Where the failures go, as JSON, if there are any.
    verbose : bool, default=True
        Whether to show a progress bar.
    preprocessing : transformer, list of them or Pipeline, optional
    device : transformer, list of them or Pipeline, optional
        A simulated instrument, such as a `FilterBank`, applied before `preprocessing`. The full-spectrum baseline
        does without it.
    cv : int, splitter or list of (train, test), optional
        The splits, one a run, in place of `n_runs` random ones.
    store : path, optional
        A file that keeps each task as it ends. A later call does only the tasks that it lacks.
    timeout : float, optional
        The seconds after which a task is stopped and logged as failed.

    Returns
    -------
    DataHandler

    Examples
    --------
    >>> from bandpick import MCUVE, VIP, load_tecator
    >>> result = benchmark(load_tecator(), [5, 10], [VIP(), MCUVE()], n_runs=3, random_state=0, verbose=False)
    >>> result.get_regression_data().shape
    (2, 6)
    """
    _arguments.check_numbers(n_runs, n_jobs, timeout)
    given, selectors = _arguments.datasets(data), _arguments.methods(methods)
    sizes, cv, seed = _arguments.sizes(features, selectors), _arguments.splitter(cv), _arguments.seed(random_state)
    labelled = {dataset.name: dataset.labelled() for dataset in given}
    metrics, scores = _arguments.metrics(reg_metrics, [*labelled.values()]), _arguments.stability_scores(stab_metrics)
    device, preprocessing = _arguments.steps(device, "device"), _arguments.steps(preprocessing, "preprocessing")
    log = _arguments.log_path(error_log_file)
    path = None if store is None else store_path(store).absolute()
    if path is not None and path == log:
        raise ValueError("error_log_file and store must be two files.")
    if seed is None and (path is None or (seed := stored_seed(path)) is None):
        seed = secrets.randbelow(2**31)

    cases, routes = {}, {}
    for dataset in given:
        name, steps = dataset.name, [*device, *preprocessing]
        cases[name], routes[name] = _plan.lay_out(dataset, labelled[name], sizes, steps, cv, n_runs, seed)
        _plan.warn_about(cases[name])
    splits = {name: case.splits for name, case in cases.items()}
    seeds = run_seeds(seed, max(map(len, splits.values())))
    job = Job(labelled, splits, routes, seeds, selectors, device, preprocessing)
    runner = choose_runner(job, n_jobs, timeout)
    directions = {metric.name: is_greater_better(metric) for metric in metrics}
    settings = _plan.settings(job, sizes, cv, seed, timeout)
    ledger = Ledger(cases, [*selectors], sizes, seeds, directions, [score.metric_name for score in scores], settings)
    ledger.keys = _plan.task_keys(ledger, job)

    with Writer(path) if path else nullcontext() as writer:
        if writer:
            _resume(ledger, metrics, writer)
        try:
            _run(ledger, runner, metrics, scores, writer, verbose)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(_keep_finished(ledger, writer)) from None
    _report_failures(ledger, log)
    _report_other_sizes(ledger)
    return DataHandler(ledger, path)


def _resume(ledger: Ledger, metrics: Sequence[Metric], writer: Writer) -> None:
    """Take over the stored fits. They are scored afresh, so a metric that has changed leaves no stale value."""
    fits = writer.fits(ledger.keys.values())
    for task, key in ledger.keys.items():
        if key in fits:
            ledger.records[task] = record_of(task, fits[key], ledger.cases[task.dataset], metrics)
    writer.begin(ledger)


def _run(
    ledger: Ledger,
    runner: Runner,
    metrics: Sequence[Metric],
    scores: Sequence[StabilityScore],
    writer: Writer | None,
    verbose: bool,
) -> None:
    def refresh_stability() -> float:
        """Returns when it is due again: an unfinished store shows stability too, for a fiftieth of the time."""
        start = time.monotonic()
        update_stability(ledger, scores)
        if writer and scores:
            writer.update_stability(ledger)
        return time.monotonic() + max(1, 50 * (time.monotonic() - start))

    missing = [task for task in ledger.keys if task not in ledger.records]
    if missing:
        due = time.monotonic() + 1
        progress = tqdm(
            total=len(ledger.keys), initial=len(ledger.records), unit="task", disable=not verbose, smoothing=0
        )
        with progress, closing(runner(missing)) as arrivals:
            for ended in filter(None, arrivals):
                for task, outcome in ended:
                    ledger.records[task] = record_of(task, outcome, ledger.cases[task.dataset], metrics)
                if writer:
                    writer.add(ledger, [task for task, _ in ended])
                    due = refresh_stability() if time.monotonic() > due else due
                progress.update(len(ended))
    refresh_stability()


def _keep_finished(ledger: Ledger, writer: Writer | None) -> str:
    """Make sure that all that has ended is on disk, and say how to go on."""
    done = sum(record.fit is not None for record in ledger.records.values())
    if not done:
        return "Interrupted before any task had finished. Repeat the call to start again."
    kept = f"Interrupted. {done} of {len(ledger.keys)} tasks are finished and kept in"
    if writer:
        writer.add(ledger, list(ledger.records)[-1000:])  # the last commit may have been cut short
        return f"{kept} {writer.path}. Repeat the same call or command to resume."
    path = DataHandler(ledger).store(tempfile.mkdtemp(prefix="bandpick-"), f"interrupted{SUFFIX}")
    return f"{kept} a temporary file. To resume, repeat the call with store={str(path)!r}."


def _report_failures(ledger: Ledger, log: Path | None) -> None:
    if not (failures := ledger.failures()):
        return
    where = "`failures` of the result"
    if log is not None:
        entries = {f"error {number}": entry for number, entry in enumerate(failures, 1)}
        try:
            log.write_text(json.dumps(entries, indent=4) + "\n", encoding="utf-8")
            where = str(log)
        except OSError as error:  # not worth losing the results for
            where += f", as {log} could not be written ({error.strerror})"
    first, count = failures[0], "1 failure" if len(failures) == 1 else f"{len(failures)} failures"
    warnings.warn(
        f"The benchmark had {count}, left as NaN; see {where}. The first: {first['method']} on {first['dataset']!r}, "
        f"{first['during']}: {first['type']}: {first['message']}",
        stacklevel=3,
    )


def _report_other_sizes(ledger: Ledger) -> None:
    """A selector may ignore its size, stop early or add whole groups, which tilts the comparison."""
    for task in ledger.keys:
        fit, asked = ledger.fit(task), n_columns(task.size)
        if fit and fit.features and asked and len(fit.features) != asked:
            warnings.warn(
                f"{task.method} selected {len(fit.features)} columns when asked for {asked}. "
                "The column n_selected of to_frame() has the count of every task.",
                stacklevel=3,
            )
            return
