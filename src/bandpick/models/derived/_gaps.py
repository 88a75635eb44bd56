"""Fill the gaps that clouds leave in a time series."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from bandpick._arrays import Floats, Indices
from bandpick.data import series_of

_WORSE = 2  # times the mean's squared error. Unlike the mean, a somewhat worse guess still tells samples apart.
_ENOUGH_ROWS = 1000  # to compare two ways of filling


class GapFiller(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill each missing value (NaN) by linear interpolation in time, within its own row and band.

    A gap before the first or after the last value of a series takes the nearest value. Where a whole series is missing,
    or a column that is in no series, the column's mean in the training rows is used.

    Parameters
    ----------
    series : list of lists of int
        For each band, its columns in order of time.
    times : list of lists of float
        For each band, the increasing times of those columns, in any unit.
    only_if_better : bool, default=False
        Whether a column gets its mean instead if that comes clearly closer to its known values than interpolation
        does, as where its neighbours are months away.

    Attributes
    ----------
    fallback_ : ndarray of shape (n_features,)
        The training means. A column without any value has the mean of its interpolated values, or else 0.

    Examples
    --------
    >>> filler = GapFiller.for_columns(["ndvi_doy010", "ndvi_doy020", "ndvi_doy050"])
    >>> filler.fit_transform([[0.2, np.nan, 0.6], [np.nan, 0.4, 0.5]])
    array([[0.2, 0.3, 0.6],
           [0.4, 0.4, 0.5]])
    """

    def __init__(
        self, series: Sequence[Sequence[int]] = (), times: Sequence[Sequence[float]] = (), only_if_better: bool = False
    ) -> None:
        self.series = series
        self.times = times
        self.only_if_better = only_if_better

    @classmethod
    def for_columns(cls, names: Sequence[Any], fgroups: Sequence[Any] | None = None) -> Self:
        """The filler for features with names such as `ndvi_t05`, `B04_2017-02-16`, `20170216_B04` or `red_doy097`.

        Columns whose names differ only in the date form a series. If no name holds a date, the labels in `fgroups`, one
        per column, are tried instead.
        """
        return cls(*series_of(list(names), None if fgroups is None else list(fgroups)))

    def take(self, columns: Any) -> Self:
        """The unfitted filler for `X[:, columns]`, which interpolates between these columns alone."""
        columns = np.flatnonzero(columns) if np.asarray(columns).dtype == bool else columns
        place = {int(column): position for position, column in enumerate(columns)}
        series, times = [], []
        for members, when in zip(self.series, self.times, strict=True):
            kept = [step for step, column in enumerate(members) if column in place]
            if len(kept) > 1:
                series.append([place[members[step]] for step in kept])
                times.append([when[step] for step in kept])
        return type(self)(series, times, self.only_if_better)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the mean of each column."""
        values = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        self._check_series(values.shape[1])
        self.series_, self.times_ = (
            self._worth_interpolating(values) if self.only_if_better else (self.series, self.times)
        )
        never_seen = np.isnan(values).all(axis=0)
        if never_seen.any():
            values = np.where(never_seen, self._interpolated(values), values)
        self.fallback_ = np.nansum(values, axis=0) / np.maximum(np.count_nonzero(~np.isnan(values), axis=0), 1)
        return self

    def transform(self, X: Any) -> Floats:
        """A copy of `X` without gaps."""
        check_is_fitted(self)
        filled = self._interpolated(
            validate_data(self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan")
        )
        np.copyto(filled, self.fallback_, where=np.isnan(filled))
        return filled

    def _interpolated(self, values: Floats) -> Floats:
        filled = values.copy()
        rows = np.flatnonzero(np.isnan(values).any(axis=1))
        for columns, times in zip(self.series_, self.times_, strict=True):
            cells = np.ix_(rows, np.asarray(columns, dtype=np.intp))
            filled[cells] = _between(values[cells], np.asarray(times, dtype=float), *_nearest_known(values[cells]))
        return filled

    def _worth_interpolating(self, values: Floats) -> tuple[list[list[int]], list[list[float]]]:
        """Take the column that interpolation suits least out of its series, until it suits all that remain."""
        series, times, values = [], [], values[:: len(values) // _ENOUGH_ROWS + 1]
        for members, when in zip(self.series, self.times, strict=True):
            kept, at = list(members), list(when)
            while (
                len(kept) > 1 and (ratios := _error_ratios(values[:, kept], np.array(at, dtype=float))).max() > _WORSE
            ):
                del kept[ratios.argmax()], at[ratios.argmax()]
            if len(kept) > 1:
                series.append(kept)
                times.append(at)
        return series, times

    def _check_series(self, n_columns: int) -> None:
        if [np.shape(columns) for columns in self.series] != [np.shape(times) for times in self.times]:
            raise ValueError("times must hold one list per series, with one time for each column of that series.")
        members = [column for columns in self.series for column in columns]
        if len(set(members)) < len(members) or not set(members) <= set(range(n_columns)):
            raise ValueError(f"series must hold column numbers from 0 to {n_columns - 1}, each at most once.")
        if not all(np.isfinite(times).all() and (np.diff(times) > 0).all() for times in self.times):
            raise ValueError("The times of each series must be finite and increase. Put its columns in order of time.")

    def _as_steps(self) -> list[dict[str, Any]]:
        check_is_fitted(self)
        series = [[int(column) for column in columns] for columns in self.series_]
        times = [[float(time) for time in times] for times in self.times_]
        return [{"step": "fill", "series": series, "times": times, "fallback": self.fallback_.tolist()}]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _error_ratios(values: Floats, times: Floats) -> Floats:
    """For each column of a series, the squared error of interpolating its known values, over that of their mean."""
    before, after = _nearest_known(values)
    before = np.pad(before[:, :-1], ((0, 0), (1, 0)), constant_values=-1)
    after = np.pad(after[:, 1:], ((0, 0), (0, 1)), constant_values=len(times))
    tested = ~np.isnan(values) & ((before >= 0) | (after < len(times)))
    means = np.where(tested, values, 0).sum(axis=0) / np.maximum(tested.sum(axis=0), 1)
    guesses = _between(values, times, before, after), means
    own, of_mean = (np.where(tested, guess - values, 0) ** 2 for guess in guesses)
    return np.divide(own.sum(axis=0), of_mean.sum(axis=0), out=np.ones(len(times)), where=of_mean.any(axis=0))


def _nearest_known(values: Floats) -> tuple[Indices, Indices]:
    """For each cell, the last column up to it that has a value, or -1; and the first from it on, or one too many."""
    known, steps = ~np.isnan(values), np.arange(values.shape[1])
    before = np.maximum.accumulate(np.where(known, steps, -1), axis=1)
    return before, np.minimum.accumulate(np.where(known, steps, len(steps))[:, ::-1], axis=1)[:, ::-1]


def _between(values: Floats, times: Floats, before: Indices, after: Indices) -> Floats:
    """Interpolate each cell of one series between two columns of its row. A row without any value stays NaN."""
    last = len(times) - 1
    before, after = (
        np.where(before < 0, after, before).clip(0, last),
        np.where(after > last, before, after).clip(0, last),
    )
    span = times[after] - times[before]
    share = np.divide(times - times[before], span, out=np.zeros_like(span), where=span > 0)
    start, end = np.take_along_axis(values, before, axis=1), np.take_along_axis(values, after, axis=1)
    return start + share * (end - start)
