"""Faults of a data set that show before any model is fitted, in sentences that name the samples and the channels."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Mask
from bandpick._wording import joined
from bandpick.data import Dataset
from bandpick.verdict._odd_values import far_values, spikes
from bandpick.verdict._review import target_names

_MOST_LISTED = 6
_FEWEST_CHANNELS = 12  # for neighbours to say what a channel should hold
_FEWEST_ROWS = 5
_FAR_REFERENCE, _FAR_FEATURE = 1.5, 8  # in ranges of the other values

_clauses = partial(joined, most=_MOST_LISTED, marks=("; ", "; and "))  # which may hold lists themselves


def screen(dataset: Dataset) -> list[str]:
    """Sentences on spikes, values far from all others and classes that are too small; none for clean data.

    Examples
    --------
    >>> screen(Dataset(np.eye(4), ["oak", "oak", "oak", "ash"]))[0][:80]
    "Some classes are too small to be both learnt and validated: 'ash' has 1 member ("
    """
    notes = [] if dataset.origin else list(_feature_notes(dataset))  # among a scene's pixels, a few are always odd
    if dataset.y is not None:
        notes += _class_notes(dataset) if dataset.classes else _reference_notes(dataset)
    return notes


def _feature_notes(dataset: Dataset) -> Iterator[str]:
    X, columns = dataset.X, dataset.columns
    parts = "features" if columns.are_named else "channels"
    remedy = f"or leave out those samples or {parts}."
    if len(X) < _FEWEST_ROWS:
        return
    if columns.are_named or columns.count < _FEWEST_CHANNELS:
        far = np.column_stack([far_values(column, _FAR_FEATURE) for column in X.T])
    else:
        order = np.argsort(columns.labels)
        spiked = spikes(X[:, order])[:, np.argsort(order)]
        if spiked.any():
            yield f"There are spikes in the spectra: {_cells(dataset, spiked)}. Correct them, {remedy}"
            X = np.where(spiked, np.nan, X)
        highest, lowest = np.fmax.reduce(X, axis=1), np.fmin.reduce(X, axis=1)
        far = _beyond_all_spectra(X, highest, lowest)
    if far.any():
        yield f"Some values lie far outside all others: {_cells(dataset, far)}. Check their unit and digits, {remedy}"


def _beyond_all_spectra(X: Floats, highest: Floats, lowest: Floats) -> Mask:
    """One sample may have a band that no other has, so its values are compared with the range of whole spectra."""
    usual = ~(far_values(highest, _FAR_FEATURE) | far_values(lowest, _FAR_FEATURE))
    low, high = np.fmin.reduce(lowest[usual]), np.fmax.reduce(highest[usual])
    return np.abs(X - (low + high) / 2) > (_FAR_FEATURE + 0.5) * (high - low)


def _reference_notes(dataset: Dataset) -> Iterator[str]:
    Y = np.asarray(dataset.y).reshape(len(dataset.X), -1)
    for name, y in zip(target_names(dataset), Y.T, strict=True):
        subject = f"reference values of {name}" if dataset.target_names or Y.shape[1] > 1 else "reference values"
        if (far := far_values(y, _FAR_REFERENCE)).any():
            others = y[~far]
            yield (
                f"Some {subject} lie far outside the others, which run from {np.nanmin(others):g} to "
                f"{np.nanmax(others):g}: {_values(dataset, y, far)}. Check their unit and decimal point, or leave out "
                "those samples."
            )


def _class_notes(dataset: Dataset) -> Iterator[str]:
    y = np.asarray(dataset.y)
    rows, samples = defaultdict(list), defaultdict(set)
    for row in np.flatnonzero(~pd.isna(y)):
        rows[str(y[row])].append(row)
        samples[str(y[row])].add(row if dataset.groups is None else dataset.groups[row])

    def members(label: str) -> str:
        count = len(samples[label])
        noun = ("member" if dataset.groups is None else "group") + "s" * (count > 1)
        if len(rows[label]) > _MOST_LISTED:
            return f"{_short(label)!r} has {count} {noun} ({len(rows[label])} rows)"
        return f"{_short(label)!r} has {count} {noun} ({joined(_sample(dataset, int(row)) for row in rows[label])})"

    if small := [label for label in rows if len(samples[label]) <= 2]:
        yield (
            f"Some classes are too small to be both learnt and validated: {_clauses(small, words=members)}. Add "
            "samples of such a class, merge it with a similar one, or leave out its samples."
        )


def _cells(dataset: Dataset, cells: Mask) -> str:
    """Cells by sample, after the columns in which most samples are affected."""
    common = (cells.mean(axis=0) > 0.5) & (cells.sum(axis=0) > _MOST_LISTED)
    parts = [f"most samples {_channels(dataset, common)}"] if common.any() else []
    if len(rows := np.flatnonzero((cells & ~common).any(axis=1))):
        parts.append(
            _clauses(rows, words=lambda row: f"{_sample(dataset, row)} {_channels(dataset, cells[row] & ~common)}")
        )
    return "; ".join(parts)


def _channels(dataset: Dataset, marked: Mask) -> str:
    columns, places = dataset.columns, np.flatnonzero(marked)
    if not columns.are_labelled:
        return f"in column{'s' * (len(places) > 1)} {joined(places + 1, _MOST_LISTED)}"
    if len(text := columns.text(places)) > 60:
        text = f"{_short(columns.text(places[:1]))} and {len(places) - 1} more" if len(places) > 1 else _short(text)
    return f"{'in' if columns.are_named else 'at'} {text}"


def _values(dataset: Dataset, y: Floats, marked: Mask) -> str:
    return _clauses(np.flatnonzero(marked), words=lambda row: f"{_sample(dataset, row)} has {y[row]:.7g}")


def _sample(dataset: Dataset, row: int) -> str:
    """By its id, or else by its row number from 1."""
    name = None if dataset.ids is None else dataset.ids[row]
    return f"row {row + 1}" if pd.isna(name) or name == "" else f"sample {_short(str(name))}"


def _short(text: str) -> str:
    return text if len(text) <= 40 else f"{text[:20]}...{text[-17:]}"
