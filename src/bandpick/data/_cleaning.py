"""Find what is stored like a value but means something else: marks for missing data, and misspelt classes."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Mask
from bandpick._wording import joined
from bandpick.data._classes import in_one_spelling
from bandpick.data._columns import Columns
from bandpick.data._series import series_of

_NINES = [10.0**digits - last for digits in range(3, 10) for last in (1, 0.1, 0.01)]
_INTEGER_LIMITS = [-32767, -32768, -(2**31), 1 - 2**31, *(2**bits - 1 for bits in (15, 16, 31, 32))]
_MODIS_FILLS = [-3000, -28672]
_MARKS = [-99, -99.9, -99.99, *_MODIS_FILLS, *_NINES, *(-nines for nines in _NINES), *_INTEGER_LIMITS, 1e20]
_HUGE = 1e30  # marks near the end of the range of floating-point numbers come in many spellings
_FEWEST_CHANNELS = 12  # that cannot be equal by chance
_VEGETATION_INDEX = re.compile(r"ndvi|evi|savi", re.IGNORECASE)


class Cleaned(NamedTuple):
    X: Floats
    y: Any
    notes: list[str]


def cleaned(X: Floats, y: Any, columns: Columns, classes: bool) -> Cleaned:
    """Return the features and targets with a gap for each mark, and with one spelling for each class."""
    notes = []
    if (marks := _marks(X, share_a_unit=not columns.are_named)).any():
        notes.append(_note(X[marks], "features"))
        X = np.where(marks, np.nan, X)
    if columns.are_named and (zeros := _dates_of_zeros(X, columns.names or [])).any():
        notes.append(f"{zeros.sum():,} values were taken for gaps, because all bands of their date are 0.")
        X = np.where(zeros, np.nan, X)
    if y is None:
        return Cleaned(X, y, notes)
    if pd.api.types.infer_dtype(y.ravel()) in ("string", "boolean"):
        y, merged = in_one_spelling(y)
        return Cleaned(X, y, notes + merged)
    numbers = np.where(pd.isna(y), np.nan, y).astype(float) if y.dtype == object else y
    marks = _marks(numbers.reshape(len(y), -1)).reshape(y.shape)
    if classes:
        marks &= numbers < 0  # 999 is as likely the code of a class "other"
    if marks.any():
        notes.append(_note(numbers[marks], "targets"))
        y = np.where(marks, np.nan, y.astype(object) if classes else y)
    return Cleaned(X, y, notes)


def flat_spectra(X: Floats, columns: Columns) -> Mask:
    """Find the failed scans, in which every channel holds the same value. If most rows are so, that is their nature."""
    flat = X.max(axis=1) == X.min(axis=1)
    return flat & (not columns.are_named and columns.count >= _FEWEST_CHANNELS and flat.mean() < 0.5)


def _note(marks: Floats, part: str) -> str:
    values = joined(np.unique(marks), 12, "{:.10g}".format)
    return f"Among the {part}, {values} was taken as a mark for missing data, in {len(marks):,} of the values."


def _marks(X: Floats, share_a_unit: bool = False) -> Mask:
    """Find rows of nines, limits of integer types and huge numbers, where they lie far from the other values."""
    marks = np.zeros(X.shape, dtype=bool)
    for column in np.flatnonzero(np.fmax(np.fmax.reduce(X), -np.fmin.reduce(X)) >= 99):
        values = X[:, column]
        marks[:, column] = np.isin(values, _MARKS) | (np.abs(values) >= _HUGE)
    if not marks.any():
        return marks
    others = np.where(marks, np.nan, X)
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    by_table = (low == high) | np.isnan(low) | share_a_unit  # a column with one other value says little
    low[by_table], high[by_table] = np.fmin.reduce(low), np.fmax.reduce(high)
    margin = (high - low) / 2
    return marks & ((np.where(low >= 0, 0, low - margin) > X) | (high + margin < X))


def _dates_of_zeros(X: Floats, names: list[str]) -> Mask:
    """Exports write 0 into all bands of a cloudy date. Real zeros, as of rain and snow, mostly come one by one."""
    is_zero, found = X == 0, np.zeros(X.shape, dtype=bool)
    dates: dict[float, list[int]] = {}
    for columns, times in zip(*series_of(names), strict=True) if is_zero.any() else []:
        for column, time in zip(columns, times, strict=True):
            dates.setdefault(time, []).append(column)
    n_zeros = 0
    for bands in dates.values():
        if len(bands) > 1 or _VEGETATION_INDEX.search(names[bands[0]]):
            is_void = (is_zero[:, bands] | np.isnan(X[:, bands])).all(axis=1, keepdims=True)
            found[:, bands] = is_void & is_zero[:, bands]
            n_zeros += is_zero[:, bands].sum()
    return found & (found.sum() >= 0.8 * n_zeros)
