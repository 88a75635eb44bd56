"""The successive projections algorithm (Araújo et al. 2001), alone or after a cut by VIP."""

import numpy as np

from bandpick._arrays import Indices
from bandpick.models import check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    LONGEST_AUTOMATIC_CHAIN,
    AnyEstimator,
    PointMethod,
    SearchResult,
    best,
    built_in,
    ranked,
)
from bandpick.selectors.methods._vip import vip_scores


@built_in
class SPA(AnyEstimator, PointMethod):
    """From each column, build a chain of columns with the least collinearity, and keep the best chain.

    Without a size, it compares chains of every length up to 30.
    """

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        from bandpick.engine import projection_chains

        pool = self._pool(scorer, size or 1)
        lengths = [size] if size else range(1, min(LONGEST_AUTOMATIC_CHAIN, len(pool), len(scorer.X) - 1) + 1)
        chains = pool[projection_chains(scorer.as_modelled()[:, pool], lengths[-1], scorer.n_threads)]
        # Chains from different starts often hold the same columns, which sorted give the same error to the last bit.
        rmse = np.concatenate([scorer.rmse(np.sort(chains[:, :length])) for length in self._progress(lengths)])
        row, start = divmod(best(-rmse), len(pool))
        history = {"n_columns": np.repeat(lengths, len(pool)), "column": np.tile(pool, len(lengths)), "rmse": rmse}
        return SearchResult(chains[start, : lengths[row]], history)

    def _pool(self, scorer: EngineScorer, least: int) -> Indices:
        return scorer.all_columns


@built_in
class VIP_SPA(SPA):
    """`SPA` among the columns with a high enough VIP, which comes from PLS even with an `estimator`.

    Parameters
    ----------
    vip_threshold : float, default=0.3
        Columns below it are dropped first, as long as enough are left.
    """

    vip_threshold: float = 0.3

    def _pool(self, scorer: EngineScorer, least: int) -> Indices:
        threshold, vips = check_number("vip_threshold", self.vip_threshold, 0, low_allowed=True), vip_scores(scorer)
        return np.sort(ranked(vips)[: max(least, np.count_nonzero(vips >= threshold))])
