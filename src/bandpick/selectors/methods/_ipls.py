"""Interval PLS (Nørgaard et al. 2000)."""

import numpy as np

from bandpick.scoring import EngineScorer
from bandpick.selectors.base import AnyEstimator, IntervalMethod, SearchResult, Windows, best, built_in, require_room


@built_in
class IPLS(AnyEstimator, IntervalMethod):
    """Keep the one window, at any offset, that cross-validates best. Asked for n, it takes one n times as wide.

    Attributes
    ----------
    score_ : float
        That window's negative cross-validated mean squared error.
    """

    n_cv_folds: int = 10

    def _select(
        self, scorer: EngineScorer, count: int | None, windows: Windows, rng: np.random.Generator
    ) -> SearchResult:
        wide = Windows(windows.width * (count or 1), windows.allowed)
        require_room(wide, 1)
        rmse = scorer.rmse(wide.columns(wide.starts))
        winner = best(-rmse)
        history = {"column": wide.starts, "rmse": rmse}
        return SearchResult(
            wide.columns(wide.starts[winner]), history, attributes={"score_": -float(rmse[winner] ** 2)}
        )
