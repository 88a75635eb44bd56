"""Covariance selection (Roger, Palagos, Bertrand and Fernandez-Ahumada 2011)."""

import numpy as np

from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    LONGEST_AUTOMATIC_CHAIN,
    PointMethod,
    SearchResult,
    best,
    built_in,
    by_order,
    new_direction,
)

_EXHAUSTED = 1e-18  # a sum of squares this small, relative to its initial value, is rounding error


@built_in
class CovSel(PointMethod):
    """Keep taking the column that covaries most with the targets, and project it out of the spectra and the targets.

    Without a size, it takes up to 30 and keeps as many as cross-validate best.
    """

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        X, Y = scorer.as_modelled(), scorer.Y - scorer.Y.mean(axis=0)
        whole, at_first = np.sum(Y**2), np.sum((Y.T @ X) ** 2, axis=0)
        basis, order, explained = np.empty((len(X), 0)), list[int](), []
        for _ in self._progress(range(size or min(LONGEST_AUTOMATIC_CHAIN, scorer.n_columns))):
            # The deflated Y is orthogonal to the basis, so its covariances with X are those with the deflated X.
            covariance = np.sum((Y.T @ X) ** 2, axis=0)
            if covariance.max() <= _EXHAUSTED * at_first.max():
                covariance = at_first.copy()
            covariance[order] = -np.inf
            order.append(best(covariance))
            if (direction := new_direction(basis, X[:, order[-1]], _EXHAUSTED)) is not None:
                basis = np.column_stack([basis, direction])
                Y = Y - np.outer(basis[:, -1], basis[:, -1] @ Y)
            explained.append(1 - np.sum(Y**2) / whole)
        return by_order(scorer, order, size, explained=explained)
