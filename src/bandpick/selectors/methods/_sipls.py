"""Synergy interval PLS (Nørgaard et al. 2000)."""

from itertools import combinations
from math import comb

import numpy as np

from bandpick._arrays import Indices
from bandpick.models import check_count
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    AnyEstimator,
    IntervalMethod,
    SearchResult,
    Windows,
    best,
    built_in,
    ranked,
    require_time,
    time_limit,
)

_MOST_AUTOMATIC = 4
_ALWAYS_TRIED = 500_000  # combinations; more than a search without a count tries by default


@built_in
class SiPLS(AnyEstimator, IntervalMethod):
    """Cut the axis into equal intervals, and keep the combination that cross-validates best.

    Without a count, it tries those of one to four intervals.

    Parameters
    ----------
    max_combinations : int, default=100_000
        The most combinations to try for each count. If there are more, only the best combinations with one interval
        fewer are extended, by each other interval in turn. The column `exhaustive` of `history_` is then False.
    max_seconds : float or None, default=3600
        A search of more than 500,000 combinations in all is refused if PLS is estimated to take longer over it. The
        estimate counts operations, so the same searches are refused on every machine. None means no limit.
    """

    max_combinations: int = 100_000
    max_seconds: float | None = 3600

    def _select(
        self, scorer: EngineScorer, count: int | None, windows: Windows, rng: np.random.Generator
    ) -> SearchResult:
        budget, units = check_count("max_combinations", self.max_combinations), windows.columns(windows.grid)
        last = count or min(_MOST_AUTOMATIC, len(units))
        first = max([1, *(n for n in range(1, last + 1) if count and comb(len(units), n) <= budget)])
        self._require_time(scorer, units, range(first, last + 1), budget)

        winners, history, ranking = [], [], np.empty((1, 0), np.intp)
        for n in self._progress(range(first, last + 1)):
            exhaustive = n == 1 or comb(len(units), n) <= budget
            if exhaustive:
                tried = np.array(list(combinations(range(len(units)), n)))
            else:
                tried = _extended(ranking[: max(1, budget // len(units))], len(units))
            rmse = scorer.score(units[tried].reshape(len(tried), -1)).rmse
            ranking = tried[ranked(-rmse)]
            winners.append(units[ranking[0]].ravel())
            history.append(
                {"n_columns": len(winners[-1]), "tried": len(tried), "exhaustive": exhaustive, "rmse": rmse.min()}
            )
        return SearchResult(winners[-1 if count else best(-np.array([row["rmse"] for row in history]))], history)

    def _require_time(self, scorer: EngineScorer, units: Indices, counts: range, budget: int) -> None:
        limit, tried = time_limit(self.max_seconds), {n: min(comb(len(units), n), budget) for n in counts}
        if (total := sum(tried.values())) > _ALWAYS_TRIED:
            seconds = sum(number * scorer.seconds_per_subset(n * units.shape[1]) for n, number in tried.items())
            search = f"Trying up to {total:,} combinations for {counts[-1]} of {len(units)} intervals"
            remedy = f"Set max_combinations={_ALWAYS_TRIED // counts[-1]} or less for a narrower search, or use FiPLS."
            require_time(search, seconds, limit, remedy)


def _extended(parents: Indices, n_units: int) -> Indices:
    """Every distinct combination of a parent and one unit more."""
    parent, unit = np.nonzero((parents[:, :, None] != np.arange(n_units)).all(axis=1))
    return np.unique(np.sort(np.column_stack([parents[parent], unit]), axis=1), axis=0)
