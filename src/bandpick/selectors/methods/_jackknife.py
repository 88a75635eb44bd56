"""The jackknife test of PLS coefficients (Martens and Martens 2000)."""

import numpy as np

from bandpick.models import check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    Convertible,
    RankingMethod,
    SearchResult,
    built_in,
    by_ranking,
    divided_by_spread,
    jackknife_rows,
    n_passing,
    p_values,
)


@built_in
class Jackknife(Convertible, RankingMethod):
    """Keep the columns whose PLS coefficient is largest relative to its jackknife standard error.

    This is Martens' uncertainty test. Without a size, it keeps the columns that pass a two-sided t-test, or
    the best one if none does.

    Parameters
    ----------
    n_segments : int, default=100
        Each row (or group) is left out in turn. If there are more than this many, they are left out in segments.
    alpha : float, default=0.05
        The significance level of the test for each column.

    Attributes
    ----------
    t_values_ : ndarray of shape (n_features,)
        Each absolute coefficient over its standard error; for several targets, the largest.
    p_values_ : ndarray of shape (n_features,)
        They are approximate, and are not corrected for the number of columns.
    """

    n_segments: int = 100
    alpha: float = 0.05

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        alpha, rows = check_number("alpha", self.alpha, 0, 1), jackknife_rows(scorer, self.n_segments)
        whole = scorer.coefficients(scorer.all_columns[None])[0, 0]
        partial = scorer.coefficients(scorer.all_columns[None], rows[None])[0]
        error = np.sqrt((len(rows) - 1) * np.mean((partial - whole) ** 2, axis=0))
        t = np.abs(divided_by_spread(whole, error)).max(axis=0)
        p = p_values(t**2, len(whole), len(rows) - 1)
        result = by_ranking(scorer, t, size or n_passing(p < alpha), t_values_=t, p_values_=p)
        result.elsewhere = {"p_values_": 1.0}
        return result
