"""Backward interval PLS (Leardi and Nørgaard 2004)."""

from itertools import islice

import numpy as np

from bandpick.scoring import EngineScorer
from bandpick.selectors.base import AnyEstimator, Convertible, IntervalMethod, SearchResult, Windows, best, built_in
from bandpick.selectors.stepwise import search


@built_in
class BiPLS(AnyEstimator, Convertible, IntervalMethod):
    """Cut the axis into equal intervals, and keep dropping the one whose removal leaves the lowest error.

    Without a count, it goes down to one interval and keeps the best set on the way. Columns at the end that do not
    fill an interval take no part.

    Attributes
    ----------
    rank_ : ndarray of shape (n_features,)
        From 0 for the columns removed first to 1 for those kept.
    """

    n_cv_folds: int = 10

    def _select(
        self, scorer: EngineScorer, count: int | None, windows: Windows, rng: np.random.Generator
    ) -> SearchResult:
        units = windows.columns(windows.grid)
        n_steps = len(units) - (count or 1) + 1  # the first step is the whole grid
        steps = list(self._progress(islice(search(scorer, units, forward=False), n_steps), n_steps))
        n_removed = n_steps - 1 - (0 if count else best(np.array([step.merit for step in reversed(steps)])))

        kept, rank = units[steps[n_removed].chosen].ravel(), np.zeros(scorer.n_columns)
        for order, step in enumerate(steps[1 : n_removed + 1]):
            rank[units[step.unit]] = order / n_removed
        rank[kept] = 1
        history = [
            {"n_columns": units[step.chosen].size, "column": units[step.unit, 0], "rmse": -step.merit}
            for step in steps[1:]
        ]
        return SearchResult(kept, history, rank, {"rank_": rank})
