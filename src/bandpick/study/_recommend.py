"""`recommend`: list the recipes, validate them, pick one by a fixed rule, and fit it on all rows."""

import warnings
from os import PathLike
from typing import Any

from threadpoolctl import threadpool_limits

from bandpick.benchmarking import plan
from bandpick.benchmarking.store import store_path
from bandpick.criteria import Loss, criterion_for
from bandpick.data import Dataset
from bandpick.models import check_number
from bandpick.recipes import FULL_SPECTRUM
from bandpick.study._advice import Advice
from bandpick.study._design import design_study, metric_notes
from bandpick.study._rows import divide
from bandpick.study._second_opinion import second_opinion
from bandpick.study._validation import N_FOLDS, validate
from bandpick.verdict import conclude, screen

_USUAL_SIZES = (5, 10, 20)


def recommend(
    dataset: Dataset,
    sizes: Any = _USUAL_SIZES,
    methods: Any = None,
    margin: float = 0.1,
    random_state: Any = None,
    *,
    n_runs: int = 15,
    preprocessing: Any = None,
    fwhm: Any = None,
    noise: float = 0.0,
    centres: Any = None,
    n_jobs: int | None = 1,
    store: str | PathLike[str] | None = None,
    timeout: float | None = None,
    verbose: bool = True,
    model: Any = None,
    reference: str | None = None,
    metric: str | None = None,
    fgroups: Any = None,
    sensor: Any = None,
    indices: str | None = None,
    exclude: Any = None,
) -> Advice:
    """Find the fewest bands that predict about as well as the full spectrum, or say that there are none.

    Each method selects each number of bands within every split of a repeated 5-fold validation, or with one batch left
    out at a time if the data set has batches. The best candidate is then refitted on all rows. Rows that lack a target
    are left out, and a fixed test set is used once, at the end.

    Parameters
    ----------
    dataset : Dataset
        At least 10 rows, and at least 3 groups if it has any.
    sizes : int, list of int or "auto", default=(5, 10, 20)
        The numbers of bands to try. "auto" goes from 1 up, as far as more bands still help, and is the default with
        `fgroups`, `sensor` and `indices`. An interval method takes k as k / 5 intervals of 5, or else as one interval.
    methods : list of str, of selector or of (selector, name), optional
        By default Exchange, CARS, MCUVE, VIP and, unless the columns are named features, FiPLS.
    margin : float, default=0.1
        How much worse than the full spectrum is acceptable: a share of its error, or for classes a difference.
    random_state : int or RandomState, optional
        By default the seed of `store`, or else a new one. `Advice.settings` has it.
    n_runs : int, default=15
        The number of splits, rounded up to a multiple of 5. With batches, there is one split per batch instead.
    preprocessing : list of transformer or of str, or "auto", optional
        The names are "snv", "msc", "detrend", "smooth", "d1" and "d2". The last three take a window, as in "d1:15".
        "auto" chooses inside each training set.
    fwhm : float, array-like or "auto", optional
        Select Gaussian filters of this width, in the unit of the axis, and validate on their simulated readings.
        "auto" offers several widths.
    noise : float, default=0.0
        The standard deviation of the noise added to each reading, in the unit of the spectra.
    centres : array-like, optional
        A catalogue of filters to choose from. By default there is one at each channel.
    n_jobs, store, timeout, verbose
        As for `benchmark`. `Advice.load` reads the store.
    model : str, estimator or list of them, optional
        "pls", "lda", "kernel", "svm", "forest", or any scikit-learn estimator or pipeline. A list is chosen from inside
        each training set, and "auto" is the kernel model, which stays linear unless a curve clearly helps. By default,
        the model is PLS.
    reference : {"same", "tuned"}, optional
        Whether the full spectrum gets the candidates' preprocessing and model, or also chooses its own preprocessing,
        scaling and components inside each training set. By default it is "tuned" only with `model="auto"`.
    metric : {"rmse", "mae", "error_rate", "balanced_error", "f1_macro"}, optional
        By default the RMSE, or the error rate for classes. F1 is reported as 1 - F1.
    fgroups : list, mapping or callable, optional
        The group of each column, such as its date. Whole groups are then selected, and `sizes` count them.
    sensor : str, DataFrame or path, optional
        A name in `SENSORS`, or a table of response curves. The candidates are subsets of its bands.
    indices : {"ndi", "ratio"}, optional
        Select normalised differences or ratios of two bands. `sizes` then count indices.
    exclude : list, optional
        The ids of rows to leave out; row numbers from 1 if the data set has no ids.

    Returns
    -------
    Advice

    Examples
    --------
    >>> from bandpick import load_tecator
    >>> advice = recommend(load_tecator(), sizes=10, methods="exchange", margin=0.3, random_state=0, verbose=False)
    >>> advice.outcome, len(advice.bands)
    ('select', 10)
    """
    plan.check_numbers(n_runs, n_jobs, timeout)
    rows = divide(dataset, exclude)
    criterion = criterion_for(metric, dataset.classes)
    margin = _margin(margin, criterion)
    parts = {"methods": methods, "preprocessing": preprocessing, "fwhm": fwhm, "noise": noise, "centres": centres}
    design = design_study(
        rows, criterion, **parts, model=model, reference=reference, fgroups=fgroups, sensor=sensor, indices=indices
    )
    if sizes is _USUAL_SIZES and any(option is not None for option in (fgroups, sensor, indices)):
        sizes = "auto"
    path = None if store is None else store_path(store).absolute()
    seed = plan.seed_for(plan.checked_seed(random_state), path)
    for fault in (faults := screen(rows.kept)):
        warnings.warn(fault, stacklevel=2)

    running: dict[str, Any] = {"n_jobs": n_jobs, "timeout": timeout, "verbose": verbose}
    results, judgement, size_notes = validate(design, sizes, margin, n_runs, seed, path, **running)
    settings = {
        "sizes": [size.key for size in results.feature_descriptors],
        "methods": results.methods,
        "margin": margin,
        "random_state": seed,
        "n_runs": results.n_runs,
        "n_folds": N_FOLDS if rows.studied.batches is None else results.n_runs,
        **design.settings,
        "versions": results.settings["versions"],
    }
    notes = [*faults, *rows.notes, *size_notes, *design.notes, *metric_notes(rows.studied, metric)]
    method, size = judgement.winner
    recipes = design.recipes(size or 1)
    with threadpool_limits(1):  # as in the splits, so that the number of cores changes no choice
        shipped = recipes[method].with_size(size).fit(rows.studied, seed)
        full_spectrum = recipes[FULL_SPECTRUM].fit(rows.studied, seed)
        notes += second_opinion(design.lineup, shipped, full_spectrum, judgement.decision.outcome, seed)
        findings = conclude(results, judgement, shipped, full_spectrum, rows.test, settings, notes)
    results._annotate({"advice": findings.stored()})
    return Advice(results, shipped.pipeline)


def _margin(margin: Any, criterion: Loss) -> float:
    margin = check_number("margin", margin, 0, low_allowed=True)
    if margin > 1 or (criterion.for_classes and margin == 1):
        raise ValueError(f"margin is a share of at most 1, not a percentage: for {margin:g}%, give {margin / 100:g}.")
    return margin
