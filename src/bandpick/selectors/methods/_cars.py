"""Competitive adaptive reweighted sampling (Li, Liang, Xu and Cao 2009)."""

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.models import check_count, check_number
from bandpick.scoring import EngineScorer
from bandpick.selectors.base import (
    Convertible,
    PointMethod,
    SearchResult,
    best,
    built_in,
    decay,
    drawn_once,
    ranked,
    weighted_draws,
)


@built_in
class CARS(Convertible, PointMethod):
    """Let the columns compete by the size of their PLS coefficients, while their number decays exponentially.

    With a size, each run decays to it and the best last subset wins. Without one, each run decays to two columns, and
    the best subset on the way wins.

    Parameters
    ----------
    n_cars_runs : int, default=20
        The number of independent runs.
    n_sample_runs : int, default=100
        The number of steps per run.
    fit_samples_ratio : float, default=0.9
        The share of the rows (or groups) that each step fits to.
    resample : bool, default=True
        Whether the columns that remain after the decay must also be picked in a weighted random draw.

    Attributes
    ----------
    feature_importance_ : ndarray of shape (n_features,)
        The share of the runs that chose each column.
    """

    n_cars_runs: int = 20
    n_sample_runs: int = 100
    fit_samples_ratio: float = 0.9
    resample: bool = True

    def _select(self, scorer: EngineScorer, size: int | None, rng: np.random.Generator) -> SearchResult:
        n_runs = check_count("n_cars_runs", self.n_cars_runs)
        n_steps = check_count("n_sample_runs", self.n_sample_runs, 2)
        share = check_number("fit_samples_ratio", self.fit_samples_ratio, 0, 1)
        least = size or min(2, scorer.n_columns)

        alive = np.tile(scorer.all_columns, (n_runs, 1))  # all runs advance together, one per row
        tables, counts, rmse = [], np.empty((n_runs, n_steps), int), np.full((n_runs, n_steps), np.nan)
        for step, quota in enumerate(self._progress(decay(scorer.n_columns, least, n_steps))):
            fewest = least if self.resample else quota
            if alive.shape[1] > fewest:
                running = alive[:, fewest] >= 0  # the others can lose no column, so they need no fit
                alive = _renewed(
                    alive, running, survivors(*_contest(scorer, alive[running], quota, share, rng), fewest)
                )
            tables.append(alive)
            counts[:, step] = (alive >= 0).sum(axis=1)
            if size is None or step == n_steps - 1:
                rmse[:, step] = scorer.score(alive, searching=size is None).rmse

        steps = [best(-errors) for errors in rmse]
        answers = [tables[step][run, : counts[run, step]] for run, step in enumerate(steps)]
        importance = np.bincount(np.concatenate(answers), minlength=scorer.n_columns) / n_runs
        runs, rounds = np.indices(counts.shape).reshape(2, -1)
        history = {"run": runs, "round": rounds, "n_columns": counts.ravel(), "rmse": rmse.ravel()}
        winner = answers[best(-rmse[np.arange(n_runs), steps])]
        return SearchResult(winner, history, importance, {"feature_importance_": importance})


def _renewed(table: Indices, which: Mask, rows: Indices) -> Indices:
    """A subset table with some of its rows replaced by others, none of which is shorter than a row that stays."""
    renewed = table[:, : rows.shape[1]].copy()
    renewed[which] = rows
    return renewed


def _contest(
    scorer: EngineScorer, alive: Indices, quota: int, share: float, rng: np.random.Generator
) -> tuple[Indices, Mask]:
    """Fit each run to a draw of the rows, and let its columns compete."""

    def contest() -> tuple[Indices, Mask]:
        weights = scorer.importance(alive, scorer.draw_rows(rng, len(alive), share))
        return compete(alive, weights, quota, scorer.n_columns, rng)

    # At first the draws remove columns faster than the decay does, so the fits for different sizes begin alike.
    key = _contest, alive.shape, alive.tobytes(), min(quota, alive.shape[1]), share
    return drawn_once(scorer.shared, key, rng, contest)


def compete(
    alive: Indices, weights: Floats, quota: int, n_draws: int, rng: np.random.Generator
) -> tuple[Indices, Mask]:
    """For each row of a subset table, the columns that go on, from the largest weight down, and which were drawn."""
    # Enforced selection: only the `quota` largest coefficients go on.
    padding = -1.0 - np.arange(alive.shape[1])  # last, and without ties, which are slow to rank
    runs, top = np.arange(len(alive))[:, None], ranked(np.where(alive < 0, padding, weights))[:, :quota]
    alive, weights = alive[runs, top], weights[runs, top]
    # Adaptive reweighted sampling: of those, keep the ones picked in weighted draws with replacement.
    weights[weights[:, 0] == 0, 0] = 1
    return alive, weighted_draws(weights, n_draws, rng)


def survivors(contestants: Indices, drawn: Mask, least: int) -> Indices:
    """The table of the drawn columns. Where they are fewer than `least`, the first of the others remain too."""
    counts = drawn.sum(axis=1, keepdims=True)
    if counts.min() < least:
        drawn = drawn | (np.cumsum(~drawn, axis=1) <= least - counts)
    table = np.sort(np.where(drawn, contestants, -1).view(np.uintp), axis=1).view(np.intp)  # unsigned, -1 sorts last
    return np.ascontiguousarray(table[:, : max(least, counts.max())])
