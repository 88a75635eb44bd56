"""What the spectral methods that read no PLS coefficients work on, when an estimator takes the place of PLS."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick.criteria import BrierScore, Loss, Score, criterion_for
from bandpick.scoring._engine_scorer import EngineScorer, Scores
from bandpick.scoring._fastest import fastest_scorer
from bandpick.scoring._interface import NO_COLUMNS
from bandpick.scoring._refit import Problem, RefitScorer

_LONG_BATCH = 600  # seconds, from which the user is told how long a batch of subsets will take


class EstimatorScorer(EngineScorer):
    """Gives the error of `estimator` by `metric` where `EngineScorer` gives the RMSE of PLS."""

    def __init__(self, estimator: Any, metric: str | None, *arguments: Any) -> None:
        super().__init__(*arguments)
        y, classes = np.asarray(self.y), isinstance(self.y, pd.Categorical)
        self._loss = criterion_for(metric, classes)
        if not classes:
            scoring: Any = _negative_mean_loss(self._loss, y)
        elif metric is None:  # as with PLS, the RMSE of the class indicators
            scoring, self._loss = BrierScore(np.unique(y)), criterion_for("rmse", classes=False)
        else:
            scoring = self._loss.scoring
        groups = self.group if self.n_groups < len(y) else None
        problem = Problem(estimator, self.X, y, self.splits, Score(scoring), groups=groups)
        self._refit = RefitScorer(problem, n_jobs=self.n_threads, require="sharedmem")
        self._scorer, self._name = fastest_scorer(self._refit), type(estimator).__name__
        self._may_be_slow = self._scorer is self._refit

    def score(self, table: Indices, near: Any = None, *, searching: bool = True) -> Scores:
        """Cross-validate each subset. Each fold counts by its number of rows."""
        subsets = [row[row >= 0] for row in table]
        losses = self._timed_losses(subsets) if self._may_be_slow and len(subsets) > 1 else self._losses(subsets)
        return Scores(self._loss.pool(losses @ self._n_test / self._n_tested), losses, np.zeros(len(table), np.intp))

    def rmse_of_one(self, columns: Indices) -> float:
        """The error of one subset."""
        return float(self.score(columns[None]).rmse[0])

    def fitted_model(self, columns: Indices, X: Any) -> Any:
        """A copy of the estimator, fitted to `X`, which holds all rows of `columns`."""
        return self._refit.problem.fitted(X, np.arange(len(self.X)))

    def _losses(self, subsets: list[Indices]) -> Floats:
        """The mean loss (subsets, folds)."""
        scores = self._scorer.judge(NO_COLUMNS, subsets).fold_scores
        for columns, reason in self._refit.errors.items():
            raise ValueError(
                f"{self._name} failed on a subset of {len(columns)} column(s): {reason.rstrip('.')}. "
                "The estimator must work on any subset. StepwiseSelection passes over those on which it fails."
            )
        return 1 - scores if self._loss.for_classes else -scores

    def _timed_losses(self, subsets: list[Indices]) -> Floats:
        """The same, with a warning if the first subset shows that the others will take long."""
        started = time.monotonic()
        first = self._losses(subsets[:1])
        if (seconds := (time.monotonic() - started) * (len(subsets) - 1) / self.n_threads) > _LONG_BATCH:
            self._may_be_slow = False
            warnings.warn(
                f"One step of this search refits {self._name} on {len(subsets):,} subsets, which will take about "
                f"{seconds / 60:,.0f} minutes. StepwiseSelection with a shortlist needs far fewer fits.",
                stacklevel=2,
            )
        return np.vstack([first, self._losses(subsets[1:])])


def _negative_mean_loss(loss: Loss, y: Floats) -> Callable[[Any, Floats, Floats], float]:
    """A scorer in which each of several targets counts in its standard deviation over all rows."""
    population = y.ravel() if y.size == len(y) else y

    def score(model: Any, X: Floats, measured: Floats) -> float:
        shape = len(X), *population.shape[1:]
        return -loss.losses(measured.reshape(shape), np.reshape(model.predict(X), shape), population).mean()

    return score
