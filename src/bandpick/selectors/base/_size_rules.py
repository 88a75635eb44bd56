"""The rules that methods share for deciding how many columns to keep."""

from dataclasses import replace
from math import comb, log
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bandpick._arrays import Floats, Indices
from bandpick.scoring import EngineScorer
from bandpick.selectors.base._interface import SearchResult
from bandpick.selectors.base._ties import best, ranked

LONGEST_AUTOMATIC_CHAIN = 30  # for methods that add one column at a time


def by_ranking(scorer: EngineScorer, scores: Floats, size: int | None, **per_column: np.ndarray) -> SearchResult:
    """The `size` best columns, or without a size, as many of the best as cross-validate best."""
    order = ranked(scores)
    result = by_order(scorer, order, size, score=scores[order])
    return replace(result, scores=scores, per_column=per_column)


def by_order(scorer: EngineScorer, order: ArrayLike, size: int | None, **per_step: ArrayLike) -> SearchResult:
    """The first `size` columns in `order`, or without a size, as many as cross-validate best."""
    columns = np.array(order)
    history: dict[str, Any] = {"n_columns": np.arange(1, len(columns) + 1), "column": columns, **per_step}
    if size is None:
        size, history["rmse"] = _best_length(scorer, columns)
    return SearchResult(columns[:size], history)


def _best_length(scorer: EngineScorer, order: Indices) -> tuple[int, Floats]:
    """How many of the first columns cross-validate best, and the error at each length that was tried.

    Every length up to 30 is tried, and from there on steps of about 5 %.
    """
    steps = np.geomspace(1, len(order), 1 + int(20 * np.log(len(order)))).round().astype(int)
    lengths = np.union1d(np.arange(1, min(30, len(order)) + 1), steps)
    rmse = np.full(len(order), np.nan)
    rmse[lengths - 1] = scorer.rmse([order[:length] for length in lengths])
    return best(-rmse) + 1, rmse


def trim_or_fill(columns: Indices, scores: Floats, size: int | None) -> tuple[Indices, Floats]:
    """Bring a subset that a method found to `size` columns. Its own columns rank first, and then `scores` decide."""
    scores = scores.copy()
    scores[columns] += scores.max() + 1
    return ranked(scores)[: len(columns) if size is None else size], scores / scores.max()


def extended_bic(scorer: EngineScorer, size: int, rmse: float, gamma: float) -> float:
    """The BIC of a fit to `size` columns, with a term for the number of such subsets (Chen and Chen 2008)."""
    n = scorer.n_groups
    return 2 * n * log(rmse) + size * log(n) + 2 * gamma * log(comb(scorer.n_columns, size))


def decay(start: int, end: int, n_steps: int) -> Indices:
    """The exponentially decreasing function of CARS and VCPA: how many columns are left at each step."""
    return np.geomspace(start, end, n_steps).round().astype(np.intp)
