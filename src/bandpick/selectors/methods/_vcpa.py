"""Variable combination population analysis (Yun et al. 2015)."""

from math import isqrt

import numpy as np

from bandpick.models import check_count, check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    AnyEstimator,
    Convertible,
    PointMethod,
    SearchResult,
    best_submodels,
    binary_matrix,
    built_in,
    decay,
    ranked,
    trim_or_fill,
)

_MOST_FINAL = 20  # a million subsets


@built_in
class VCPA(AnyEstimator, Convertible, PointMethod):
    """Narrow the columns down to those most frequent in the best random submodels, then try all their subsets.

    The mean size of a submodel falls evenly from the square root of the number of columns to half of `n_final`.
    Without a size, it keeps the best of the final subsets. With a size, that subset is trimmed or filled up by how many
    rounds the columns lasted, then by their last frequency.

    Parameters
    ----------
    n_rounds : int, default=50
        The number of rounds that remove columns.
    n_submodels : int, default=1000
        The number of submodels per round.
    best_share : float, default=0.1
        The share of the submodels in which the frequencies are counted.
    n_final : int, default=14
        The columns left after the last round; at most 20.
    """

    n_rounds: int = 50
    n_submodels: int = 1000
    best_share: float = 0.1
    n_final: int = 14

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        n_rounds, n_submodels = check_count("n_rounds", self.n_rounds), check_count("n_submodels", self.n_submodels, 2)
        share = check_number("best_share", self.best_share, 0, 1)
        n_final = int(check_number("n_final", check_count("n_final", self.n_final), 0, _MOST_FINAL))
        quotas = decay(scorer.n_columns, n_final, n_rounds + 1)[1:].tolist() if scorer.n_columns > n_final else []
        mean_sizes = np.linspace(isqrt(scorer.n_columns), n_final / 2, n_rounds).round().clip(min=1)

        alive, lasted, history = scorer.all_columns, np.zeros(scorer.n_columns), []
        for done, quota in enumerate(self._progress([*quotas, None])):
            if quota is None:
                members = (np.arange(1, 2 ** len(alive))[:, None] >> np.arange(len(alive))) % 2 == 1
            else:
                # Each column must be in some submodels and out of others, or nothing is learnt about it.
                chance = np.clip(mean_sizes[done] / len(alive), 1 / n_submodels, 0.5)
                members = binary_matrix(np.full(len(alive), chance), n_submodels, rng)
            rmse = scorer.rmse_of_members(members, alive)
            top = best_submodels(rmse, share)
            history.append({"n_columns": len(alive), "rmse": rmse[top[0]]})
            winner, frequency = alive[members[top[0]]], members[top].mean(axis=0)
            lasted[alive] = done + frequency / 2
            alive = np.sort(alive[ranked(frequency)[:quota]])
        columns, scores = trim_or_fill(winner, lasted, size)
        return SearchResult(columns, history, scores)
