"""The variable iterative space shrinkage approach (Deng, Yun, Liang and Yi 2014)."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.models import check_count, check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    AnyEstimator,
    Convertible,
    PointMethod,
    SearchResult,
    beats,
    best_submodels,
    binary_matrix,
    built_in,
    trim_or_fill,
)


class _Round(NamedTuple):
    """What the best submodels of one draw show."""

    weights: Floats  # each column's share among them
    rmse: float  # their mean error
    winner: Indices
    improves: bool


@built_in
class VISSA(AnyEstimator, Convertible, PointMethod):
    """Draw random submodels, give each column its share among the best as its weight for the next draw, and repeat.

    When the best submodels stop improving, the search restarts among the columns of the best one, for as long as that
    lowers the error. Without a size, it keeps that submodel. With a size, the submodel is trimmed or filled up by the
    columns' weights, summed over the rounds.

    Parameters
    ----------
    n_submodels : int, default=1000
        The number of submodels per round.
    ratio_submodel_selection : float, default=0.05
        The share of them that counts as the best.
    max_iter : int, default=100
        The most rounds, counted over all restarts.

    Attributes
    ----------
    frequency_ : ndarray of shape (n_features,)
        The final weights.
    n_iter_ : int
        The number of rounds that were run.
    """

    n_submodels: int = 1000
    ratio_submodel_selection: float = 0.05
    max_iter: int = 100

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        max_iter, history = check_count("max_iter", self.max_iter), list[dict[str, Any]]()
        alive, record = scorer.all_columns, np.inf
        summed, frequency = np.zeros((2, scorer.n_columns))
        for restart in count():
            rounds = list(self._progress(islice(self._rounds(scorer, alive, rng), max_iter - len(history))))
            history += [{"restart": restart, "n_columns": one.weights.sum(), "rmse": one.rmse} for one in rounds]
            improving = [one for one in rounds if one.improves]
            if not improving or not beats(-improving[-1].rmse, -record):
                break
            summed[alive] += np.sum([one.weights for one in improving], axis=0)
            frequency[:] = 0
            frequency[alive] = improving[-1].weights
            alive, record = improving[-1].winner, improving[-1].rmse
        columns, scores = trim_or_fill(alive, summed, size)
        return SearchResult(columns, history, scores, {"frequency_": frequency}, {"n_iter_": len(history)})

    def _rounds(self, scorer: EngineScorer, columns: Indices, rng: np.random.Generator) -> Iterator[_Round]:
        """The rounds among `columns`, from equal weights, until one does not improve or leaves nothing to draw."""
        n_submodels = check_count("n_submodels", self.n_submodels, 2)
        share = check_number("ratio_submodel_selection", self.ratio_submodel_selection, 0, 1)
        weights, record, improves = np.full(len(columns), 0.5), np.inf, True
        while improves and not np.isin(weights, (0, 1)).all():
            members = binary_matrix(weights, n_submodels, rng)
            members = members[members.any(axis=1)]
            rmse = scorer.rmse_of_members(members, columns)
            top = best_submodels(rmse, share)
            improves = beats(-rmse[top].mean(), -record)
            weights, record = members[top].mean(axis=0), rmse[top].mean()
            yield _Round(weights, record, columns[members[top[0]]], improves)
