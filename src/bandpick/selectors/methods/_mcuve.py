"""Monte Carlo uninformative variable elimination (Cai, Li and Shao 2008)."""

import numpy as np

from bandpick.models import check_count
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    Convertible,
    RankingMethod,
    SearchResult,
    built_in,
    by_ranking,
    resolve_count,
    stability_of,
)


@built_in
class MCUVE(Convertible, RankingMethod):
    """Keep the columns whose PLS coefficient is most stable over random sets of rows.

    Without a size, it keeps as many of the best as cross-validate best.

    Parameters
    ----------
    n_subsets : int, default=100
        The number of random sets of rows.
    n_samples_per_subset : int, float or None, default=None
        Their size, as a count or a share. None means half. With groups, that share of the groups is drawn.

    Attributes
    ----------
    coefs_ : ndarray of shape (n_subsets, n_features), or (n_subsets, n_targets, n_features)
        The coefficients, for the columns as the model scales them.
    stability_ : ndarray of shape (n_features,)
        Their mean over their standard deviation; for several targets, its root mean square.
    """

    n_subsets: int = 100
    n_samples_per_subset: float | None = None

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        n_samples, asked = len(scorer.X), self.n_samples_per_subset
        n_rows = resolve_count("n_samples_per_subset", 0.5 if asked is None else asked, n_samples)
        if n_rows >= n_samples:
            raise ValueError(f"n_samples_per_subset must leave out some of the {n_samples} rows, but is {asked!r}.")
        rows = scorer.draw_rows(rng, check_count("n_subsets", self.n_subsets, 2), n_rows / n_samples)

        coefs = scorer.coefficients(scorer.all_columns[None], rows[None])[0]
        stability, shown = stability_of(coefs), coefs[:, 0] if coefs.shape[1] == 1 else coefs
        return by_ranking(scorer, np.abs(stability), size, coefs_=shown, stability_=stability)
