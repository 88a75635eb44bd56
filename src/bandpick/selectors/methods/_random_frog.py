"""Random frog (Li, Xu and Liang 2012), over columns or over intervals (Yun et al. 2013)."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from typing import Any

import numpy as np

from bandpick._arrays import Indices
from bandpick.models import check_count, check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    TOLERANCE,
    Convertible,
    IntervalMethod,
    PointMethod,
    SearchResult,
    Windows,
    built_in,
    by_ranking,
    by_window_values,
    ranked,
    resolve_count,
)


def acceptance(current: float, candidate: float, factor: float) -> float:
    """The chance of a jump: certain if the error does not rise, and otherwise small."""
    return 1.0 if candidate <= current * (1 + TOLERANCE) else factor * current / candidate


def enlarged(units: Indices, size: int, draws: Iterator[int]) -> Indices:
    """`units`, and the first of the random `draws` that are new, until there are `size`."""
    pool = dict.fromkeys(units.tolist())
    while len(pool) < size:
        pool[next(draws)] = None
    return np.fromiter(pool, np.intp, size)


@built_in
class _Frog(Convertible):
    n_iterations: int = 10_000
    variance_factor: float = 0.3
    subset_expansion_factor: float = 3
    acceptance_factor: float = 0.1

    def _run_chain(
        self,
        n_units: int,
        n_initial: int,
        fewest: int,
        rank: Callable[[Indices], Indices],
        error: Callable[[Indices], float],
        progress: Callable[[Iterable[int]], Iterable[int]],
        rng: np.random.Generator,
    ) -> tuple[list[tuple[Indices, int]], dict[str, Any]]:
        """Run the chain over sets of units. Returns each set visited with the steps spent there, and the history."""
        n_steps = check_count("n_iterations", self.n_iterations)
        spread = check_number("variance_factor", self.variance_factor, 0)
        expansion = check_number("subset_expansion_factor", self.subset_expansion_factor, 1, low_allowed=True)
        factor = check_number("acceptance_factor", self.acceptance_factor, 0, 1, low_allowed=True)

        stays, sizes, errors, stay = [], [], [], 0
        jumps, chances = rng.normal(1, spread, n_steps).tolist(), rng.random(n_steps).tolist()
        state = _State(np.sort(rng.permutation(n_units)[: max(n_initial, fewest)]), rank)
        draws = chain.from_iterable(rng.integers(n_units, size=batch).tolist() for batch in repeat(1000))
        current = error(state.units)
        for step in progress(range(n_steps)):
            size = len(state.units)
            new_size = min(max(fewest, round(size * jumps[step])), n_units)
            if new_size < size:
                candidate, candidate_error = state.shrunk(new_size, error)
            elif new_size > size:
                pool = enlarged(state.units, min(size + round(expansion * (new_size - size)), n_units), draws)
                candidate = np.sort(rank(pool)[:new_size])
                candidate_error = error(candidate)
            if new_size != size and chances[step] < acceptance(current, candidate_error, factor):
                stays.append((state.units, stay))
                state, current, stay = _State(candidate, rank), candidate_error, 0
            stay += 1
            sizes.append(len(state.units))
            errors.append(current)
        return [*stays, (state.units, stay)], {"size": sizes, "rmse": errors}


def _visits(stays: list[tuple[Indices, int]], n_units: int) -> Indices:
    """In how many steps each unit was in the set."""
    visits = np.zeros(n_units, np.intp)
    for units, n_steps in stays:
        visits[units] += n_steps
    return visits


class _State:
    """The current subset. The chain stays there for many steps, so its ranking and smaller subsets are cached."""

    def __init__(self, units: Indices, rank: Callable[[Indices], Indices]) -> None:
        self.units, self._rank = units, rank
        self._ranking = units
        self._shrunk: dict[int, tuple[Indices, float]] = {}

    def shrunk(self, size: int, error: Callable[[Indices], float]) -> tuple[Indices, float]:
        """The `size` units with the largest coefficients, and their error."""
        if not self._shrunk:
            self._ranking = self._rank(self.units)
        if size not in self._shrunk:
            units = np.sort(self._ranking[:size])
            self._shrunk[size] = units, error(units)
        return self._shrunk[size]


@built_in
class RandomFrog(_Frog, PointMethod):
    """Jump between subsets of changing size, guided by PLS coefficients, and keep the columns visited most.

    Without a size, it keeps as many of them as cross-validate best.

    Parameters
    ----------
    n_iterations : int, default=10000
        The number of steps of the chain.
    n_initial_features : int or float, default=0.1
        The size of the first subset, as a count or a share.
    variance_factor : float, default=0.3
        The standard deviation of the next size, as a share of the present one.
    subset_expansion_factor : float, default=3
        To grow by n columns, it draws this many times n random candidates.
    acceptance_factor : float, default=0.1
        The highest chance of a jump to a worse subset.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_features,)
        In how many iterations each column was in the subset.
    """

    n_initial_features: float = 0.1

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        def rank(columns: Indices) -> Indices:
            return columns[ranked(scorer.importance(columns[None])[0])]

        n_initial = resolve_count("n_initial_features", self.n_initial_features, scorer.n_columns)
        stays, history = self._run_chain(scorer.n_columns, n_initial, 1, rank, scorer.rmse_of_one, self._progress, rng)
        visits = _visits(stays, scorer.n_columns)
        result = by_ranking(scorer, visits / self.n_iterations, size, frequencies_=visits)
        result.history = history
        return result


@built_in
class IntervalRandomFrog(_Frog, IntervalMethod):
    """`RandomFrog` over the windows at all offsets. It keeps those that mattered most in the subsets visited.

    Each step shares one point among the columns of its subset, by their squared PLS coefficients. Counting visits
    alone would reward a window that merely does no harm as much as one that is needed.

    No subset has fewer windows than are asked for. Without a count, it keeps as many as cross-validate best. The
    other parameters are those of `RandomFrog`.

    Parameters
    ----------
    n_initial_intervals : int or float, default=0.1
        The number of windows to start with, or their share of all.

    Attributes
    ----------
    frequencies_ : ndarray of shape (n_features,)
        In how many iterations the window that starts at each column was in the subset.
    """

    n_initial_intervals: float = 0.1

    def _select(
        self, scorer: EngineScorer, count: int | None, windows: Windows, rng: np.random.Generator
    ) -> SearchResult:
        units = windows.columns(windows.starts)

        def covered(chosen: Indices) -> Indices:
            return np.bincount(units[chosen].ravel()).nonzero()[0]

        def rank(chosen: Indices) -> Indices:
            columns, importance = covered(chosen), np.zeros(scorer.n_columns)
            importance[columns] = scorer.importance(columns[None])[0]
            return chosen[ranked(importance[units[chosen]].sum(axis=1))]

        def error(chosen: Indices) -> float:
            return scorer.rmse_of_one(covered(chosen))

        n_initial = resolve_count("n_initial_intervals", self.n_initial_intervals, len(units))
        stays, history = self._run_chain(len(units), n_initial, count or 1, rank, error, self._progress, rng)
        frequencies, scores = np.zeros(scorer.n_columns, np.intp), np.zeros(scorer.n_columns)
        frequencies[windows.starts] = _visits(stays, len(units))
        for chosen, n_steps in stays:
            squares = scorer.importance(covered(chosen)[None])[0] ** 2
            scores[covered(chosen)] += squares / (squares.sum() or 1) * n_steps / self.n_iterations
        columns = by_window_values(scorer, count, windows, windows.sums(scores)).columns
        return SearchResult(columns, history, scores, {"frequencies_": frequencies})
