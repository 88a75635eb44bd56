"""The fast path for `LinearRegression` and `Ridge`, and the scores that follow from squared errors."""

from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.scoring._refit import RefitScorer
from bandpick.scoring._shortcut import UpdateShortcut
from bandpick.scoring._updates import Forms, System

SQUARED_ERROR_SCORES = (None, "r2", "neg_mean_squared_error", "neg_root_mean_squared_error")


def score_with_margin(scoring: str | None, rmse: Floats, slack: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The score of errors `rmse`, averaged over targets (the last axis), and what an error of `slack` does to it."""
    if scoring == "neg_root_mean_squared_error":
        return -rmse.mean(axis=-1), slack.mean(axis=-1)
    top, unit = (0, 1) if scoring == "neg_mean_squared_error" else (1, variance)
    return top - (rmse**2 / unit).mean(axis=-1), (slack * (2 * rmse + slack) / unit).mean(axis=-1)


def variance_for_r2(y: Floats) -> Floats:
    """Each target's variance. NaN where it is all but constant, for which R² has rules of its own."""
    return np.where(np.ptp(y, axis=0) > 1e-6 * np.abs(y).max(axis=0), y.var(axis=0), np.nan)


class _Truth(NamedTuple):
    centred: Floats  # (n_targets, n_test): less the training mean
    variance: Floats
    level: Floats
    train_norm: Floats
    n_train: int


class LeastSquaresShortcut(UpdateShortcut[_Truth]):
    """Least squares with an intercept and a penalty `alpha`.

    `cutoff` is the relative size below which the estimator drops singular values; None if it drops none.
    """

    def __init__(self, general: RefitScorer, *, alpha: float, cutoff: float | None, standardize: bool) -> None:
        super().__init__(general)
        self._alpha, self._cutoff, self._standardize = alpha, cutoff, standardize
        self._y = self._problem.y.reshape(len(self._problem.y), -1).astype(float)

    def prepare(self, train: Indices, test: Indices) -> tuple[System, _Truth]:
        X, y = self._columns[:, train], self._y[train]
        x_mean, y_mean = X.mean(axis=1, keepdims=True), y.mean(axis=0)
        X, y = X - x_mean, y - y_mean
        system = System.equilibrated(
            X, self._columns[:, test] - x_mean, X @ y, x_mean[:, 0], alpha=self._alpha, standardize=self._standardize
        )
        held_out = self._y[test]
        norm = np.linalg.norm(y, axis=0)
        return system, _Truth((held_out - y_mean).T, variance_for_r2(held_out), np.abs(y_mean), norm, len(train))

    def assess(self, batch: Forms, truth: _Truth) -> tuple[Floats, Floats]:
        error = batch.error
        if self._cutoff is not None:
            cutoff = max(self._cutoff, max(truth.n_train, batch.n_columns) * self._precision)
            solving = 8 * self._precision * np.sqrt(batch.condition * batch.inflation)  # an SVD in the columns' units
            error = np.where(batch.condition * cutoff**2 < 0.5, error + solving, np.inf)
        elif batch.n_columns > truth.n_train:  # Ridge then solves with the rows' kernel, where units matter
            error = error + 2 * self._precision * batch.condition
        rmse = np.sqrt(((batch.values - truth.centred) ** 2).mean(axis=2))
        reach = np.sqrt((batch.left_norms**2).mean(axis=1))
        slack = np.outer(error * reach, truth.train_norm) + 8 * self._precision * (truth.level + rmse)
        return score_with_margin(self._problem.criterion.scoring, rmse, slack, truth.variance)
