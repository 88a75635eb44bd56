"""Variable importance in projection (Wold, Johansson and Cocchi 1993)."""

import numpy as np

from bandpick._arrays import Floats
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import TOLERANCE, Convertible, RankingMethod, SearchResult, built_in, by_ranking


def vip_scores(scorer: EngineScorer) -> Floats:
    """Each column's squared weight, averaged over the components by what they explain. The squares average 1."""
    weights, explained = scorer.components(scorer.all_columns)
    if not explained.any():  # no column covaries with the target at all
        return np.ones(scorer.n_columns)
    return np.sqrt(scorer.n_columns * explained @ weights**2 / explained.sum())


@built_in
class VIP(Convertible, RankingMethod):
    """Keep the columns that weigh most in the components of one PLS model.

    Without a size, it keeps those with a VIP of 1 or more.

    Attributes
    ----------
    vips_ : ndarray of shape (n_features,)
        The VIP score of each column.

    Examples
    --------
    >>> from bandpick import VIP, load_tecator
    >>> meat = load_tecator()
    >>> VIP(10).fit_transform(meat.X, meat.y).shape
    (215, 10)
    """

    def get_support_for_threshold(self, threshold: float = 1, indices: bool = False) -> np.ndarray:
        """The columns whose VIP is above `threshold`, as a mask or as their numbers."""
        above = self.get_feature_scores() > threshold
        return np.flatnonzero(above) if indices else above

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        vips = vip_scores(scorer)
        return by_ranking(scorer, vips, size or int(np.sum(vips >= 1 - TOLERANCE)), vips_=vips)
