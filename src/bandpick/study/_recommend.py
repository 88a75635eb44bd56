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
    sizes: Any = "auto",
    methods: Any = None,
    margin: float | None = None,
    random_state: Any = None,
    *,
    model: Any = "auto",
    max_error: Any = None,
    validation: str = "auto",
    n_runs: int | None = None,
    preprocessing: Any = None,
    fwhm: Any = None,
    noise: float | None = None,
    centres: Any = None,
    tolerances: Any = None,
    zeroed: int = 5,
    spectra: str | None = None,
    standards: Any = None,
    n_jobs: int | None = 1,
    store: str | PathLike[str] | None = None,
    timeout: float | None = None,
    verbose: bool = True,
    reference: str | None = "tuned",
    metric: str | None = None,
    select: str | None = None,
    fgroups: Any = None,
    sensor: Any = None,
    indices: str | None = None,
    exclude: Any = None,
    target_unit: str | None = None,
    product: str | None = None,
    instrument: str | None = None,
    reference_method: str | None = None,
) -> Advice:
    """Find the fewest bands that predict about as well as the full spectrum or meet a limit, or say that none do.

    Each method selects each number of bands within every split of a repeated 5-fold validation, or with whole
    batches, periods or areas left out. The best candidate is then refitted on all rows. Rows that lack a target
    are left out, and a fixed test set is used once, at the end.

    Parameters
    ----------
    dataset : Dataset
        At least 10 rows, and at least 3 groups if it has any.
    sizes : int, list of int or "auto", default="auto"
        The numbers of bands to try. "auto" goes from 1 up, as far as more bands still help.
        An interval method takes k as k / 5 intervals of 5, or else as one interval.
    methods : list of str, of selector or of (selector, name), optional
        By default our best search, and CARS as the field's practice.
    margin : float, optional
        How much worse than the full spectrum is acceptable: a share of its error, by default 0.1, or for classes a
        difference, by default 0.03.
    random_state : int or RandomState, optional
        By default the seed of `store`, or else a new one. `Advice.settings` has it.
    model : str, estimator or list of them, default="auto"
        "pls", "lda", "kernel", "blend", "svm", "forest", or any scikit-learn estimator or pipeline. A list is chosen
        from inside each training set. "auto" is taught by a blend of the full spectrum. A name with ":sqrt" after it
        fits the square root of a skewed target.
    max_error : float or mapping, optional
        The largest error that will do, in the metric's own unit; for several targets, one by each name. It replaces
        the margin, unless both are given.
    validation : {"auto", "given"}, default="auto"
        "auto" keeps the scans of a sample together, and leaves out whole batches, periods or areas where that matters.
        "given" uses only the data set's `groups` and `batches`.
    n_runs : int, optional
        The number of splits, rounded up to a multiple of 5. By default 15, and up to 35 for a close call. With
        batches, there is one split per batch instead.
    preprocessing : list of transformer or of str, or "auto", optional
        The names are "snv", "msc", "emsc", "absorbance", "baseline", "detrend", "smooth", "d1" and "d2". The last three
        take a window, as in "d1:15".
        "auto" chooses inside each training set.
    fwhm : float, array-like or "auto", optional
        Select Gaussian filters of this width, in the unit of the axis, and validate on their simulated readings.
        "auto" offers several widths.
    noise : float, optional
        The standard deviation of the noise added to each reading, in the unit of the spectra. By default it is 0.01 %
        of their size, and 0 for an ideal device.
    centres : array-like, optional
        A catalogue of filters to choose from. By default there is one at each channel.
    tolerances : mapping or 0, optional
        The standard deviations between the units of a device: of each filter's "centre" and "width", in the unit of the
        axis or as a share of the width such as "5%"; of its "gain", as a share of the reading; and of its "offset", in
        the unit of the spectra. Those left out are typical: 5 %, 5 %, 0.5 %, and 0.1 % of the size of the spectra.
        0 is an ideal device.
    zeroed : int, default=5
        How many samples of known value each unit measures to remove its bias. Units that tell classes are not zeroed.
    spectra : {"absorbance", "light"}, optional
        Whether the spectra are absorbances, or proportional to the light that filters average. By default a guess.
    standards : pair of Dataset or of path, optional
        The same few samples on the calibration's instrument and on another, paired by id or else by order. They need no
        targets. The bands and the models are then made to work on both.
    n_jobs, store, timeout, verbose
        As for `benchmark`. `Advice.load` reads the store.
    reference : {"tuned", "same"}, default="tuned"
        Whether the full spectrum chooses its own preprocessing and model inside each training set, or gets those of the
        candidates.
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
    target_unit, product, instrument, reference_method : str, optional
        For the report and the exported model, such as "%", "wheat", the spectrometer's name and "Kjeldahl".

    Returns
    -------
    Advice

    Examples
    --------
    >>> from bandpick import load_tecator
    >>> advice = recommend(load_tecator(), sizes=10, methods="exchange", max_error=1.5, random_state=0, verbose=False)
    >>> advice.outcome, len(advice.bands)
    ('select', 10)
    """
    given, running = dict(locals()), Running(n_jobs, store, timeout, verbose)
    given["random_state"] = running.seed(random_state)
    return Study(dataset, StudySpec(**{field.name: given[field.name] for field in fields(StudySpec)})).run(running)
