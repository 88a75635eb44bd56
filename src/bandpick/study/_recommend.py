"""`recommend`: a study in one call."""

from dataclasses import fields
from os import PathLike
from typing import Any

from bandpick.benchmarking.run import Running
from bandpick.data import Dataset
from bandpick.study._advice import Advice
from bandpick.study._spec import StudySpec
from bandpick.study._study import Study


def recommend(
    dataset: Dataset,
    sizes: Any = None,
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
    select: str | None = None,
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
    select : {"dates", "bands", "both", "earliest", "columns"}, optional
        What to select of a time series: whole dates, which is the default unless `methods` are named; whole bands;
        some bands on some dates; the first dates of the season; or single columns.
    fgroups : list, mapping, callable or str, optional
        The group of each column, such as its date, or a regular expression whose match in a column's name is its
        group. Whole groups are then selected, and `sizes` count them.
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
    given, running = dict(locals()), Running(n_jobs, store, timeout, verbose)
    given["random_state"] = running.seed(random_state)
    return Study(dataset, StudySpec(**{field.name: given[field.name] for field in fields(StudySpec)})).run(running)
