"""The statistics that people add to a table, and the precision to which they are saved."""

from collections.abc import Iterator

import numpy as np

from bandpick._arrays import Floats

Statistics = Iterator[tuple[Floats, Floats]]  # each with how far it moves if the values move by 1

_MOST_FOR_QUANTILES = 5000


def usual_statistics(values: Floats) -> Statistics:
    """Yield the statistics of each column. The count, the mean and the standard deviation come first."""
    known = ~np.isnan(values)
    count, total = known.sum(axis=0).astype(float), values.sum(axis=0, where=known)
    mean, one = total / count, np.ones(len(count))
    squares = ((values - mean) ** 2).sum(axis=0, where=known)
    yield from [(count, 0 * one), (mean, one)]
    for deviation in (np.sqrt(squares / (count - 1)), np.sqrt(squares / count)):
        yield from [(deviation, one), (deviation**2, 2 * deviation), (deviation / np.sqrt(count), one)]
        yield from [(scale * deviation / mean, scale / np.abs(mean)) for scale in (1, 100)]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    yield from [(low, one), (high, one), (high - low, 2 * one), (total, np.sqrt(count))]
    yield from _quantiles(values, [0.25, 0.5, 0.75])


def all_statistics(values: Floats) -> Statistics:
    """Yield the usual statistics, and then control limits, percentiles and the geometric mean."""
    yield from (usual := list(usual_statistics(values)))
    (count, _), (mean, one), (deviation, _) = usual[:3]
    for times in (1, 1.96, 2, 3):
        yield from [(mean + sign * times * deviation, (1 + times) * one) for sign in (1, -1)]
    yield from _quantiles(values, [0.01, 0.025, 0.05, 0.1, 0.9, 0.95, 0.975, 0.99])
    yield np.exp(np.nansum(np.log(values), axis=0) / count), one


def _quantiles(values: Floats, shares: list[float]) -> Statistics:
    """NumPy's `nanquantile` loops over the columns in Python, which is too slow to repeat for each guess."""
    if len(values) > _MOST_FOR_QUANTILES:
        return
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])
    last = np.maximum(np.count_nonzero(~np.isnan(values), axis=0) - 1, 0)
    for rank in np.outer(shares, last):
        below, above = (ordered[side(rank).astype(int), columns] for side in (np.floor, np.ceil))
        yield below + (above - below) * (rank % 1), np.ones(len(columns))


def rounding_of(rows: Floats) -> Floats:
    """Return half a unit of each value's last digit. The value 0.5 among values such as 0.123 counts as 0.500."""
    scaled = np.abs(rows)[..., None] * 10.0 ** np.arange(20)
    is_whole = np.abs(scaled - np.rint(scaled)) <= 1e-13 * scaled
    decimals = np.where(is_whole.any(axis=-1), is_whole.argmax(axis=-1), 20)
    usual = np.sort(decimals, axis=1)[:, [rows.shape[1] // 4]]
    return 0.5 * 10.0 ** -np.maximum(decimals, usual)
