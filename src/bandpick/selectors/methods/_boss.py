"""Bootstrapping soft shrinkage (Deng et al. 2016)."""

from itertools import count

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.models import check_count, check_number
from bandpick.scoring import EngineScorer, table_of_members
from bandpick.selectors.base import (
    Convertible,
    PointMethod,
    SearchResult,
    best,
    best_submodels,
    built_in,
    trim_or_fill,
    weighted_draws,
)


@built_in
class BOSS(Convertible, PointMethod):
    """Draw submodels by weighted bootstrap, and reweight the columns by their coefficients in the best submodels.

    The rounds go on until a submodel has one column. Without a size, it keeps the best submodel of all rounds. With a
    size, that submodel is trimmed or filled up by the columns' weights, summed over the rounds.

    Parameters
    ----------
    n_submodels : int, default=1000
        The number of submodels per round.
    best_share : float, default=0.1
        The share of the submodels from which the next weights are computed.
    """

    n_submodels: int = 1000
    best_share: float = 0.1

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        n_submodels = check_count("n_submodels", self.n_submodels, 2)
        share = check_number("best_share", self.best_share, 0, 1)
        weights, n_draws = np.full(scorer.n_columns, 1 / scorer.n_columns), scorer.n_columns
        summed, winners, history = np.zeros(scorer.n_columns), [], []
        for _ in self._progress(count()):
            alive = np.flatnonzero(weights)
            members = weighted_draws(np.tile(weights[alive], (n_submodels, 1)), n_draws, rng)
            table = table_of_members(members, alive)
            scores = scorer.score(table)
            top = best_submodels(scores.rmse, share)
            winners.append(alive[members[top[0]]])
            history.append({"n_draws": n_draws, "n_columns": len(winners[-1]), "rmse": scores.rmse[top[0]]})

            importance = scorer.importance(table[top], n_components=scores.n_components[top])
            if importance.any():
                weights = new_weights(table[top], importance, scorer.n_columns)
            summed += weights
            if n_draws == 1:
                break
            n_draws = min(n_draws - 1, round(members.sum(axis=1).mean()))
        columns, ranking = trim_or_fill(winners[best(-np.array([row["rmse"] for row in history]))], summed, size)
        return SearchResult(columns, history, ranking)


def new_weights(table: Indices, importance: Floats, n_columns: int) -> Floats:
    """Sum the submodels' absolute coefficients, each submodel's scaled to unit length, into weights that sum to 1."""
    lengths = np.linalg.norm(importance, axis=1, keepdims=True)
    sums = np.bincount(table[table >= 0], (importance / np.where(lengths > 0, lengths, 1))[table >= 0], n_columns)
    return sums / sums.sum()
