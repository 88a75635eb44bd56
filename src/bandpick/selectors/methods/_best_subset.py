"""Best subset regression."""

from math import comb, log

import numpy as np

from bandpick.scoring import EngineScorer, SubsetSearch
from bandpick.selectors.base import (
    LONGEST_AUTOMATIC_CHAIN,
    PointMethod,
    SearchResult,
    TooLong,
    built_in,
    extended_bic,
    require_time,
    time_limit,
)

_REMEDY = "Ask for fewer columns, offer fewer with a mask, or use Exchange, which finds a good subset quickly."


@built_in
class BestSubset(PointMethod):
    """Keep the subset whose least squares fit has the smallest residual sum of squares, found by branch and bound.

    The best fit is not always the best prediction, since a search of all subsets also fits the most noise. Without a
    size, it adds a column for as long as the extended BIC falls and the next search is within `max_seconds`.

    Parameters
    ----------
    max_seconds : float or None, default=60
        A search that is estimated to take longer is refused. The estimate counts operations, so the same searches are
        refused on every machine. None means no limit.

    Examples
    --------
    >>> from bandpick import BestSubset, load_tecator
    >>> meat = load_tecator()
    >>> BestSubset(3).fit_transform(meat.X, meat.y).shape
    (215, 3)
    """

    max_seconds: float | None = 60

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        limit, places = time_limit(self.max_seconds), np.flatnonzero(self._seen)
        most = size or min(LONGEST_AUTOMATIC_CHAIN, scorer.n_columns, max(1, scorer.n_groups // 2))
        winner, least, history = [], np.inf, []
        for k in range(size or 1, most + 1):
            try:
                search = self._finished(scorer, k, limit)
            except TooLong:
                if size:
                    raise
                break
            rmse = np.sqrt(search.squared_error / scorer.Y.size)
            criterion = extended_bic(scorer, k, rmse, gamma=1)  # the strictest, since all subsets were tried
            columns = places[search.subset].tolist()
            history.append({"n_columns": k, "columns": columns, "fit_rmse": rmse, "extended_bic": criterion})
            if criterion >= least:
                break
            winner, least = search.subset, criterion
        return SearchResult(np.array(winner), history)

    def _finished(self, scorer: EngineScorer, size: int, limit: float) -> SubsetSearch:
        what = f"Proving the best {size} of {scorer.n_columns} columns"
        what += f" (about 1e{log(comb(scorer.n_columns, size), 10):.0f} subsets)"
        search = SubsetSearch(scorer.X, scorer.Y, size)
        require_time(what, search.estimate(limit), limit, _REMEDY)
        for _ in self._progress(search.run()):
            if search.seconds > 2 * limit:  # the estimate is from a sample of the tree, and may be too low
                require_time(f"{what} was given up. Even the part searched so far", search.seconds, limit, _REMEDY)
        return search
