"""Sequential replacement (Miller 1984) on a ridge fit, from starts all along the axis."""

from itertools import cycle
from typing import Any

import numpy as np

from bandpick._arrays import Indices
from bandpick.models import check_count
from bandpick.scoring import EngineScorer, RidgeFits, RidgeProblem, full_fit
from bandpick.selectors.base import (
    Anchors,
    AnyEstimator,
    Optima,
    PointMethod,
    Rules,
    SearchResult,
    beats,
    best,
    best_size,
    built_in,
    local_optima,
    rules_for,
)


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
        rules = rules_for(self._seen, self.keep, self.min_spacing, size)
        n_starts, X, Y = check_count("n_starts", self.n_starts), scorer.X, scorer.Y
        splits = None if self.cv is None and scorer.n_groups == len(X) else scorer.splits
        full = scorer.shared.once((full_fit, splits is None), lambda: full_fit(X, Y, splits))
        ridge = scorer.shared.once(
            (RidgeProblem, full.penalty), lambda: RidgeProblem(X - X.mean(axis=0), Y - Y.mean(axis=0), full.penalty)
        )
        anchors = Anchors.shared(scorer, ridge, rules).of_regions(n_starts)

        def search(k: int) -> Optima:
            optima = local_optima(ridge, rules, anchors, k)
            fits = RidgeFits(ridge, optima, ridge.products(optima), k * ridge.penalty)
            # The best-fitting optimum often fits more noise, so take the one nearest to the full spectrum's ridge fit.
            return Optima(optima, np.sqrt(fits.squared_error / Y.size), best(-fits.distance_to(full.fitted)))

        (optima, _, winner), history = best_size(search, scorer, rules, size, self._progress)
        return SearchResult(
            optima[winner] if self.estimator is None else _swap_by_error(scorer, rules, optima), history
        )


def _swap_by_error(scorer: EngineScorer, rules: Rules, optima: Indices) -> Indices:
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
