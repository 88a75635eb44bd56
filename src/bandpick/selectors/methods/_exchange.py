"""Sequential replacement (Miller 1984) on a ridge fit, from starts all along the axis."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Indices, Mask
from bandpick.models import check_count
from bandpick.scoring import EngineScorer, GrowingFits, RidgeFits, RidgeProblem
from bandpick.selectors.base import (
    LONGEST_AUTOMATIC_CHAIN,
    TOLERANCE,
    AnyEstimator,
    PointMethod,
    SearchResult,
    beats,
    best,
    built_in,
    extended_bic,
    first_best,
)

_MOST_ANCHORS = 1000
_MOST_GAINS = 4_000_000  # the most values held in memory at a time
_CACHED_GAINS = 200_000  # the fastest batch size, unless the starts must share each pass over the spectra
_PATIENCE = 3  # the search for the best size ends after this many sizes without improvement


class _Rules(NamedTuple):
    """The constraints on a subset."""

    keep: Indices
    places: Indices  # for each of the scorer's columns, its number in the data
    spacing: int

    def crowded(self, subsets: Indices) -> Mask:
        """Which columns are too near to each member, along a new last axis."""
        return np.abs(self.places - self.places[subsets][..., None]) < self.spacing

    def packed(self, size: int) -> Indices:
        """The kept columns and then the first that fit, up to `size` in all. No other order fits more."""
        subset, free = list(self.keep), ~self.crowded(self.keep).any(axis=0)
        while len(subset) < size and free.any():
            subset.append(free.argmax())
            free &= ~self.crowded(subset[-1])
        return np.array(subset, dtype=np.intp)


@built_in
class Exchange(AnyEstimator, PointMethod):
    """Select forward, then swap a chosen column for the best other until no swap helps. It suits few bands.

    Subsets are judged by a ridge fit on autoscaled columns. Its penalty is the best for the full spectrum, times the
    share of the columns that is selected. Nothing is random. Without a size, it takes the size, up to 30 columns,
    with the lowest extended BIC.

    Parameters
    ----------
    n_starts : int, default=24
        The axis is cut into this many regions, and a search starts from the best pair with a column in each.
    keep : list of int, default=None
        The numbers of columns that must be among the chosen. They count towards the size.
    min_spacing : int, default=1
        The least difference between the numbers of any two chosen columns.
    estimator : "lda", estimator or None, default=None
        If given, it picks the local optimum by its cross-validated error, which then guides further swaps.
    metric : str or None, default=None
        The error by which `estimator` is judged, named as in `recommend`.

    Examples
    --------
    >>> from bandpick import Exchange, load_tecator
    >>> meat = load_tecator()
    >>> chosen = Exchange(5, keep=[0], min_spacing=4).fit(meat.X, meat.y, groups=meat.groups).get_support(indices=True)
    >>> int(chosen[0]), bool(min(chosen[1:] - chosen[:-1]) >= 4)
    (0, True)
    """

    n_starts: int = 24
    keep: Any = None
    min_spacing: int = 1

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        rules, n_starts = self._rules(size), check_count("n_starts", self.n_starts)
        n_samples = scorer.n_groups
        rows_are_samples = self.cv is None and n_samples == len(scorer.X)
        ridge = scorer.shared.once(
            (RidgeProblem, rows_are_samples),
            lambda: RidgeProblem(scorer.X, scorer.Y, None if rows_are_samples else scorer.splits),
        )
        least = size or max(1, len(rules.keep))
        most = size or max(least, len(rules.packed(min(LONGEST_AUTOMATIC_CHAIN, n_samples // 2))))

        found, criteria, history = [], [], []
        anchors = scorer.shared.once(
            (ridge, rules.keep.tobytes(), rules.spacing, n_starts), lambda: _anchors(ridge, rules, n_starts)
        )
        for k in self._progress(range(least, most + 1)):
            optima = _local_optima(ridge, rules, anchors, k)
            fits = RidgeFits(ridge, optima, ridge.products(optima), k * ridge.penalty)
            # The best-fitting optimum often fits more noise, so take the one nearest to the full spectrum's ridge fit.
            winner = best(-fits.distance_to_full_fit)
            rmse = np.sqrt(fits.squared_error / scorer.Y.size)
            found.append((optima, winner))
            criteria.append(extended_bic(scorer, k, rmse[winner], gamma=0.5))
            history += [
                {"n_columns": k, "columns": rules.places[optimum].tolist(), "fit_rmse": rmse[i], "best": i == winner}
                for i, optimum in enumerate(optima)
            ]
            if len(criteria) - np.argmin(criteria) > _PATIENCE:
                break
        optima, winner = found[np.argmin(criteria)]
        return SearchResult(
            optima[winner] if self.estimator is None else _swap_by_error(scorer, rules, optima), history
        )

    def _rules(self, size: int | None) -> _Rules:
        places, spacing = np.flatnonzero(self._seen), check_count("min_spacing", self.min_spacing)
        keep = np.unique([] if self.keep is None else self.keep)
        if len(keep) and (keep.dtype.kind not in "iu" or not np.isin(keep, places).all()):
            raise ValueError(
                f"keep must hold column numbers from 0 to {len(self._seen) - 1}, none of them masked or constant, "
                f"not {self.keep!r}."
            )
        if size and len(keep) > size:
            raise ValueError(f"keep holds {len(keep)} columns, but only {size} are to be selected. Select more.")
        if (np.diff(keep) < spacing).any():
            raise ValueError(f"Some columns in keep are nearer to each other than min_spacing={spacing}.")
        rules = _Rules(places.searchsorted(keep), places, spacing)
        if size and (room := len(rules.packed(size))) < size:
            raise ValueError(f"Only {room} columns fit with min_spacing={spacing}, not {size}. Lower one of the two.")
        return rules


def _anchors(ridge: RidgeProblem, rules: _Rules, n_regions: int) -> Indices:
    """In each region, the column that makes the best pair. Forward selection misses bands that help only in pairs."""
    free = np.flatnonzero(~rules.crowded(rules.keep).any(axis=0))
    tried = free[:: 1 + len(free) // _MOST_ANCHORS]
    if not len(tried):
        return tried
    gains = ridge.pair_gains(tried, 2 * ridge.penalty)
    regions = np.array_split(np.arange(len(tried)), min(n_regions, len(tried)))
    return np.array([tried[region[best(gains[region])]] for region in regions])


def _local_optima(ridge: RidgeProblem, rules: _Rules, anchors: Indices, size: int) -> Indices:
    """The distinct subsets that the searches end in. They advance together, one per row."""
    if size == len(rules.keep):
        return rules.keep[None]
    starts = np.column_stack([np.tile(rules.keep, (len(anchors), 1)), anchors])
    n_gains = len(starts) * size * len(rules.places)
    n_batches = 1 + n_gains // (_CACHED_GAINS if ridge.looks_up_products else _MOST_GAINS)
    batches = np.array_split(starts, min(len(starts), n_batches))
    optima = [_swap(ridge, rules, _grow(ridge, rules, batch, size)) for batch in batches]
    return np.unique(np.sort(np.vstack(optima)), axis=0)


def _grow(ridge: RidgeProblem, rules: _Rules, subsets: Indices, size: int) -> Indices:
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


def _swap(ridge: RidgeProblem, rules: _Rules, subsets: Indices) -> Indices:
    """Make the best swap in each subset for as long as that lowers its loss."""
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
        going_on = lower & (gains[rows, leaving, entering] > TOLERANCE * fits.loss)
        subsets[rows, leaving], products[rows, leaving] = entering, ridge.products(entering)
        if not going_on.all():
            searches, subsets, products = searches[going_on], subsets[going_on], products[going_on]
    return optima


def _swap_by_error(scorer: EngineScorer, rules: _Rules, optima: Indices) -> Indices:
    """From the best of `optima`, replace each member in turn by the column that cross-validates best in its place."""
    errors = scorer.rmse(optima)
    subset, least = optima[best(-errors)].copy(), errors[best(-errors)]
    movable, settled = np.flatnonzero(~np.isin(subset, rules.keep)), 0
    for place in cycle(movable):
        others = np.delete(subset, place)
        free = np.flatnonzero(~rules.crowded(others).any(axis=0))
        merit = scorer.judge(others, free[:, None]).merit
        if beats(merit[best(merit)], -least):
            subset[place], least, settled = free[best(merit)], -merit[best(merit)], 0
        settled += 1
        if settled == len(movable):
            break
    return subset
