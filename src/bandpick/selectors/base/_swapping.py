"""Forward selection and then swaps on a ridge fit, from starts all along the axis."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices, Mask, middles
from bandpick.models import check_count
from bandpick.scoring import EngineScorer, GrowingFits, RidgeFits, RidgeProblem
from bandpick.selectors.base._size_rules import LONGEST_AUTOMATIC_CHAIN, extended_bic
from bandpick.selectors.base._ties import TOLERANCE, best, first_best, ranked

_MOST_ANCHORS = 1000
_MOST_GAINS = 4_000_000  # the most values held in memory at a time
_CACHED_GAINS = 200_000  # the fastest batch size, unless the starts must share each pass over the spectra
_PATIENCE = 3  # the search for the best size ends after this many sizes without improvement


class Rules(NamedTuple):
    """The constraints on a subset."""

    keep: Indices
    places: Indices  # for each of the scorer's columns, its number in the data
    spacing: int

    def crowded(self, subsets: Indices) -> Mask:
        """Which columns are too near to each member, along a new last axis."""
        return np.abs(self.places - self.places[subsets][..., None]) < self.spacing

    def free(self) -> Mask:
        """Which columns may join the kept ones."""
        return np.asarray(~self.crowded(self.keep).any(axis=0))

    def packed(self, size: int) -> Indices:
        """The kept columns and then the first that fit, up to `size` in all. No other order fits more."""
        subset, free = list(self.keep), self.free()
        while len(subset) < size and free.any():
            subset.append(free.argmax())
            free &= ~self.crowded(subset[-1])
        return np.array(subset, dtype=np.intp)

    def evenly_spaced(self, size: int) -> Indices:
        """The kept columns and then the middles of equal stretches of the others, up to `size` in all."""
        free, count = np.flatnonzero(self.free())[:: self.spacing], size - len(self.keep)
        return self.packed(size) if count > len(free) else np.append(self.keep, free[middles(count, len(free))])


def rules_for(seen: Mask, given: Any, min_spacing: Any, size: int | None) -> Rules:
    """The checked arguments `keep` and `min_spacing`, for a search among the `seen` columns."""
    places, spacing = np.flatnonzero(seen), check_count("min_spacing", min_spacing)
    keep = np.unique([] if given is None else given)
    if len(keep) and (keep.dtype.kind not in "iu" or not np.isin(keep, places).all()):
        raise ValueError(
            f"keep must hold column numbers from 0 to {len(seen) - 1}, none of them masked or constant, not {given!r}."
        )
    if size and len(keep) > size:
        raise ValueError(f"keep holds {len(keep)} columns, but only {size} are to be selected. Select more.")
    if (np.diff(keep) < spacing).any():
        raise ValueError(f"Some columns in keep are nearer to each other than min_spacing={spacing}.")
    rules = Rules(places.searchsorted(keep), places, spacing)
    if size and (room := len(rules.packed(size))) < size:
        raise ValueError(f"Only {room} columns fit with min_spacing={spacing}, not {size}. Lower one of the two.")
    return rules


class Optima(NamedTuple):
    """The subsets of one size that searches have ended in, the error of the fit to each, and which one to take."""

    subsets: Indices
    rmse: Floats
    winner: int


def best_size(
    search: Callable[[int], Optima], scorer: EngineScorer, rules: Rules, size: int | None, progress: Callable[..., Any]
) -> tuple[Optima, list[dict[str, Any]]]:
    """The result of `search` at `size`, or else at the size with the lowest extended BIC, and the history."""
    least = size or max(1, len(rules.keep))
    most = size or max(least, len(rules.packed(min(LONGEST_AUTOMATIC_CHAIN, scorer.n_groups // 2))))
    found, criteria, history = [], [], []
    for k in progress(range(least, most + 1)):
        found.append(optima := search(k))
        criteria.append(extended_bic(scorer, k, optima.rmse[optima.winner], gamma=0.5))
        history += [
            {"n_columns": k, "columns": rules.places[subset].tolist(), "fit_rmse": rmse, "best": i == optima.winner}
            for i, (subset, rmse) in enumerate(zip(optima.subsets, optima.rmse, strict=True))
        ]
        if len(criteria) - np.argmin(criteria) > _PATIENCE:
            break
    return found[np.argmin(criteria)], history


class Anchors:
    """The columns that searches start from. Forward selection alone misses bands that help only in pairs."""

    def __init__(self, ridge: RidgeProblem, rules: Rules) -> None:
        free = np.flatnonzero(rules.free())
        self._tried = free[:: 1 + len(free) // _MOST_ANCHORS]
        self._gains = ridge.pair_gains(self._tried, 2 * ridge.penalty) if len(free) else np.zeros(0)

    @classmethod
    def shared(cls, scorer: EngineScorer, ridge: RidgeProblem, rules: Rules) -> "Anchors":
        """The same for all sizes."""
        return scorer.shared.once((ridge, rules.keep.tobytes(), rules.spacing), lambda: cls(ridge, rules))

    def of_regions(self, count: int) -> Indices:
        """In each of up to `count` regions of the axis, the column that makes the best pair."""
        regions = np.array_split(np.arange(len(self._tried)), count)
        return self._tried[[region[best(self._gains[region])] for region in regions if len(region)]]


def local_optima(
    ridge: RidgeProblem, rules: Rules, anchors: Indices, size: int, least_gain: float = TOLERANCE
) -> Indices:
    """The distinct subsets that the searches end in. They advance together, one per row."""
    if size == len(rules.keep):
        return rules.keep[None]
    starts = np.column_stack([np.tile(rules.keep, (len(anchors), 1)), anchors])
    n_gains = len(starts) * size * len(rules.places)
    n_batches = 1 + n_gains // (_CACHED_GAINS if ridge.looks_up_products else _MOST_GAINS)
    batches = np.array_split(starts, min(len(starts), n_batches))
    optima = [_swap(ridge, rules, _grow(ridge, rules, batch, size), least_gain) for batch in batches]
    return np.unique(np.sort(np.vstack(optima)), axis=0)


def best_first(ridge: RidgeProblem, subsets: Indices) -> Indices:
    """The distinct subsets, in the order of their loss."""
    subsets = np.unique(np.sort(subsets), axis=0)
    return subsets[ranked(-RidgeFits(ridge, subsets, ridge.products(subsets), subsets.shape[1] * ridge.penalty).loss)]


def crossed_optima(ridge: RidgeProblem, rules: Rules, optima: Indices, least_gain: float) -> Indices:
    """Where swaps lead from the best columns of two `optima`: one of the three first, and each later one.

    In spectra with little noise, bands help in pairs and triples, which no single swap can bring in.
    """
    size, n_kept, later = optima.shape[1], len(rules.keep), np.arange(1, len(optima))
    free = optima[~np.isin(optima, rules.keep)].reshape(len(optima), size - n_kept)
    subsets = np.hstack([np.tile(rules.keep, (len(later), 1)), free[(later - 1) % 3], free[later]])
    products, rows = ridge.products(subsets), np.arange(len(subsets))
    for count in range(subsets.shape[1] - 1, size - 1, -1):  # backward elimination; the last column fills the gap
        costs = RidgeFits(ridge, subsets, products, size * ridge.penalty).removal_costs()
        leaving = n_kept + first_best(-costs[:, n_kept:])
        subsets[rows, leaving], products[rows, leaving] = subsets[:, -1], products[:, -1]
        subsets, products = subsets[:, :count], products[:, :count]
    is_allowed = np.take_along_axis(rules.crowded(subsets).sum(axis=1), subsets, axis=1).max(axis=1) == 1
    return _swap(ridge, rules, subsets[is_allowed], least_gain)


def spread_optimum(ridge: RidgeProblem, rules: Rules, size: int, least_gain: float) -> Indices:
    """The subset that swaps lead to from evenly spaced columns."""
    return np.sort(_swap(ridge, rules, rules.evenly_spaced(size)[None], least_gain)[0])


def _grow(ridge: RidgeProblem, rules: Rules, subsets: Indices, size: int) -> Indices:
    """Forward selection. A search that leaves itself no room for the next column starts over, tightly packed."""
    fits, stuck = GrowingFits(ridge, len(subsets), size, size * ridge.penalty), np.zeros(len(subsets), dtype=bool)
    for columns in subsets.T:
        fits.add(columns)
    while subsets.shape[1] < size:
        gains = fits.addition_gains()
        np.put_along_axis(gains, subsets, -np.inf, axis=1)
        if rules.spacing > 1:
            gains[rules.crowded(subsets).any(axis=1)] = -np.inf
            stuck |= np.isinf(gains).all(axis=1)
        subsets = np.column_stack([subsets, first_best(gains)])
        fits.add(subsets[:, -1])
    subsets[stuck] = rules.packed(size)
    return subsets


def _swap(ridge: RidgeProblem, rules: Rules, subsets: Indices, least_gain: float) -> Indices:
    """Make the best swap in each subset for as long as that lowers its loss by the share `least_gain`."""
    penalty, n_kept = subsets.shape[1] * ridge.penalty, len(rules.keep)
    optima, least = subsets.copy(), np.full(len(subsets), np.inf)
    searches, products = np.arange(len(subsets)), ridge.products(subsets)
    while len(searches):
        fits = RidgeFits(ridge, subsets, products, penalty)
        lower = fits.loss < least[searches]  # recomputed, so that rounding in the gains cannot make a cycle
        optima[searches[lower]], least[searches[lower]] = subsets[lower], fits.loss[lower]
        gains = fits.swap_gains()
        gains[:, :n_kept] = -np.inf
        if rules.spacing > 1:
            crowded = rules.crowded(subsets)
            gains[crowded.sum(axis=1, keepdims=True) > crowded] = -np.inf  # too near to a member that stays
        rows, entering = np.arange(len(subsets)), first_best(gains.max(axis=1))
        leaving = first_best(gains[rows, :, entering])
        going_on = lower & (gains[rows, leaving, entering] > least_gain * fits.loss)
        subsets[rows, leaving], products[rows, leaving] = entering, ridge.products(entering)
        if not going_on.all():
            searches, subsets, products = searches[going_on], subsets[going_on], products[going_on]
    return optima
