"""The selectivity ratio (Rajalahti et al. 2009)."""

import numpy as np
from scipy import stats

from bandpick.scoring import EngineScorer
from bandpick.selectors.base import Convertible, RankingMethod, SearchResult, built_in, by_ranking


@built_in
class SelectivityRatio(Convertible, RankingMethod):
    """Keep the columns that the PLS model's predictive direction explains best.

    Without a size, it keeps those that pass an F-test at 5 %, or if none does, as many as cross-validate best.

    Attributes
    ----------
    ratios_ : ndarray of shape (n_features,)
        Explained over residual variance; for several targets, its mean.
    """

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        X = scorer.as_modelled()
        # Target projection: one component along each target's coefficients.
        t = X @ scorer.coefficients(scorer.all_columns[None])[0, 0].T
        lengths = np.linalg.norm(t, axis=0)
        explained, total = (t.T @ X / np.where(lengths > 0, lengths, 1)[:, None]) ** 2, np.einsum("ij,ij->j", X, X)
        ratios = np.mean(explained / np.maximum(total - explained, 1e-12 * total), axis=0)
        significant = int(np.sum(ratios > stats.f.ppf(0.95, len(X) - 2, len(X) - 3)))
        return by_ranking(scorer, ratios, size or significant or None, ratios_=ratios)
