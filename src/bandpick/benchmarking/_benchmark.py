"""`benchmark`: check the arguments, plan the tasks and run them."""

import os
import warnings
from numbers import Integral
from typing import Any

from bandpick.benchmarking import plan
from bandpick.benchmarking.records import BenchmarkState
from bandpick.benchmarking.results import DataHandler
from bandpick.benchmarking.run import Running, executing
from bandpick.criteria import criterion_for
from bandpick.models import check_count
from bandpick.recipes import Lineup, Size, models_of, n_columns, selectors_of, size_parameter, steps_of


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
    model: Any = None,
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
        `k_features`. Sizes count groups for a stepwise selector with `k_groups`. They are copied, not changed.
    n_runs : int, default=10
        The number of random splits.
    reg_metrics : list of callable or of (callable, name), optional
        Functions of (y_true, y_pred). By default `mean_squared_error`, and `accuracy_score` for classes.
    random_state : int or RandomState, optional
        Decides the splits and the methods' seeds. By default the seed of `store`, or else a new one.
    stab_metrics : list of StabilityScore, optional
    n_jobs : int, default=1
        The number of processes; -1 is one per core. It never changes a result. Under
        `joblib.parallel_config(backend="dask")` the whole cluster is used instead.
    error_log_file : path or None, default="error_log.txt"
        Where the failures go, as JSON, if there are any.
    verbose : bool, default=True
        Whether to show the progress.
    preprocessing : transformer, list of them or Pipeline, optional
    device : transformer, list of them or Pipeline, optional
        A simulated instrument, such as a `FilterBank`, applied before `preprocessing`. The full-spectrum baseline
        does without it.
    cv : int, splitter or list of (train, test), optional
        The splits, one per run, in place of `n_runs` random ones. By default, a data set with batches leaves out one
        batch at a time. Unless you give a splitter, a list or a fixed test set, the scans of one sample are found and
        kept together, as by `recommend`.
    store : path, optional
        A file that keeps each task as it ends. A later call does only the tasks that it lacks.
    timeout : float, optional
        The seconds after which a task is stopped and logged as failed.
    model : str, estimator or list of them, optional
        The model that judges the columns of every method and baseline, as for `recommend`. By default it is PLS.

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
    running = Running(n_jobs, store, timeout, verbose, error_log_file)
    given, selectors, n_runs = plan.checked_datasets(data), selectors_of(methods), check_count("n_runs", n_runs)
    sizes, cv, seed = plan.checked_sizes(features, selectors), plan.checked_splitter(cv), running.seed(random_state)
    metrics = plan.checked_metrics(reg_metrics, [dataset.labelled() for dataset in given])
    scores = plan.checked_stability_scores(stab_metrics)
    device, preprocessing = steps_of(device, "device"), steps_of(preprocessing, "preprocessing")

    cases, recipes = {}, {}
    for dataset in given:
        has_own_splits = dataset.test is not None or not (cv is None or isinstance(cv, Integral))
        whole = dataset if has_own_splits else plan.with_scans_together(dataset)
        try:
            splits = plan.outer_splits(whole, cv, n_runs, seed)
            case, offered = plan.case_of(whole, [*device, *preprocessing], splits, seed)
            _check_room(sizes, len(offered), whole.X.shape[1])
        except ValueError as error:
            raise ValueError(f"The data set {whole.name!r} cannot be benchmarked. {error}") from error
        if has_own_splits:
            plan.warn_of_replicates(case)
        criterion = criterion_for(None, whole.classes)
        lineup = Lineup(
            case.dataset, criterion, models_of(model, case.dataset, criterion), (*device,), (*preprocessing,)
        )
        cases[whole.name], recipes[whole.name] = case, lineup.recipes(selectors)
    splitter = f"{len(cv)} given splits" if isinstance(cv, list) else cv
    arguments = {"preprocessing": preprocessing, "device": device, "model": model, "cv": splitter}
    whole_plan = plan.Plan(cases, recipes, selectors, sizes, metrics, scores, seed, arguments)
    with executing(whole_plan, running) as executor:
        state = executor.complete(whole_plan)
    _report_other_sizes(state, [name for name, method in selectors.items() if size_parameter(method) == "k_groups"])
    return DataHandler(state)


def _check_room(sizes: list[Size], available: int, n_raw: int) -> None:
    for size in sizes:
        if (n_columns(size) or 0) > available:
            after = " after preprocessing" if available != n_raw else ""
            raise ValueError(f"features holds {size}, but it has only {available} columns{after}.")


def _report_other_sizes(state: BenchmarkState, counting_groups: list[str]) -> None:
    """A selector may ignore its size, stop early or add whole groups, which tilts the comparison."""
    for task in state.keys:
        fit, asked = state.fit(task), n_columns(task.size)
        if fit and fit.features and asked and len(fit.features) != asked and task.method not in counting_groups:
            warnings.warn(
                f"{task.method} selected {len(fit.features)} columns when asked for {asked}. "
                "The column n_selected of to_frame() has the count of every task.",
                stacklevel=3,
            )
            return
