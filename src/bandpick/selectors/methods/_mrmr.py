"""Minimum redundancy, maximum relevance (Ding and Peng 2005), in its F-test correlation quotient form."""

import numpy as np
from scipy.linalg import orth

from bandpick.scoring import EngineScorer
from bandpick.selectors.base import LONGEST_AUTOMATIC_CHAIN, PointMethod, SearchResult, best, built_in, by_order

_LEAST_REDUNDANCY = 1e-3  # without this floor, an irrelevant column could win just by being uncorrelated
_COPY = 1 - 1e-12  # a column with a higher correlation is a copy


@built_in
class MRMR(PointMethod):
    """Repeatedly add the column with the highest ratio of F statistic to mean absolute correlation with those chosen.

    It judges each column by itself, so it suits named features better than bands that work only together. Without a
    size, it takes up to 30 and keeps as many as cross-validate best.

    Attributes
    ----------
    relevance_ : ndarray of shape (n_features,)
        The F statistic of each column, regressed on the targets or the classes.
    """

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        Z = scorer.X - scorer.X.mean(axis=0)
        Z /= np.linalg.norm(Z, axis=0)
        targets = orth(scorer.Y - scorer.Y.mean(axis=0), rcond=1e-10)
        explained, rank = np.sum((targets.T @ Z) ** 2, axis=0), targets.shape[1]
        relevance = explained / np.maximum(1 - explained, 1e-12) * max(1, len(Z) - rank - 1) / rank

        order, merits = list[int](), []
        summed, is_copy = np.zeros(scorer.n_columns), np.zeros(scorer.n_columns, dtype=bool)
        for taken in self._progress(range(size or min(LONGEST_AUTOMATIC_CHAIN, scorer.n_columns))):
            merit = relevance / (np.maximum(summed / taken, _LEAST_REDUNDANCY) if taken else 1)
            merit[is_copy] = 0
            merit[order] = -np.inf
            order.append(best(merit))
            merits.append(merit[order[-1]])
            correlation = np.abs(Z[:, order[-1]] @ Z)
            summed, is_copy = summed + correlation, is_copy | (correlation > _COPY)

        result = by_order(scorer, order, size, score=merits)
        result.per_column = {"relevance_": relevance}
        return result
