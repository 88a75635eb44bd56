"""Significance multivariate correlation (Tran, Afanador, Buydens and Blanchet 2014)."""

import numpy as np

from bandpick.models import check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import Convertible, RankingMethod, SearchResult, built_in, by_ranking, n_passing, p_values


@built_in
class SMC(Convertible, RankingMethod):
    """Keep the columns that the projection of the spectra on the PLS coefficients explains best.

    Without a size, it keeps the columns that pass an F-test, or the best one if none does.

    Parameters
    ----------
    alpha : float, default=0.05
        The significance level of the test for each column.

    Attributes
    ----------
    f_values_ : ndarray of shape (n_features,)
        The explained mean square divided by the residual mean square; for several targets, the largest.
    p_values_ : ndarray of shape (n_features,)
        They are approximate, and are not corrected for the number of columns.
    """

    alpha: float = 0.05

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        alpha, X = check_number("alpha", self.alpha, 0, 1), scorer.as_modelled()
        directions = scorer.coefficients(scorer.all_columns[None])[0, 0]
        lengths = np.linalg.norm(directions, axis=1, keepdims=True)
        directions = directions / np.where(lengths > 0, lengths, 1)
        # The explained part of X is t b' for each target's unit vector b of coefficients, with t = X b.
        t, total = directions @ X.T, np.einsum("ij,ij->j", X, X)
        explained = np.sum(t**2, axis=1, keepdims=True) * directions**2
        residual = np.maximum(total - 2 * directions * (t @ X) + explained, 1e-12 * total)
        freedom = max(1, scorer.n_groups - 2)  # replicates of a sample add no evidence
        f = freedom * np.max(explained / residual, axis=0)
        p = p_values(f, len(directions), freedom)
        result = by_ranking(scorer, f, size or n_passing(p < alpha), f_values_=f, p_values_=p)
        result.elsewhere = {"p_values_": 1.0}
        return result
