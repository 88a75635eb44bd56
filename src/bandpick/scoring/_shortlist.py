"""A scorer for slow estimators: a linear model ranks all candidates, and the estimator is fitted to the best few."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from bandpick._arrays import Floats, Indices, varies
from bandpick.criteria import Score
from bandpick.scoring._discriminant import DiscriminantShortcut, Truth
from bandpick.scoring._interface import Merits
from bandpick.scoring._least_squares import LeastSquaresShortcut
from bandpick.scoring._refit import Problem, RefitScorer
from bandpick.scoring._shortcut import Shortcut
from bandpick.scoring._updates import Forms

_PENALTY = 1e-8  # per row, on standardised columns: just enough to make constant and duplicate columns harmless


class ShortlistScorer:
    """Scores the `length` candidates that the linear model ranks best with `general`, and gives the others NaN.

    If all of those fail, the next `length` are tried.
    """

    def __init__(self, general: RefitScorer, length: int, *, classes: bool) -> None:
        self._general, self._length = general, length
        self._linear = _linear_model(general.problem, classes)

    def judge(self, base: Indices, units: Sequence[Indices], *, remove: bool = False) -> Merits:
        """Score `base` plus (or minus) each unit on the shortlist."""
        if len(units) <= self._length:
            return self._general.judge(base, units, remove=remove)
        with np.errstate(all="ignore"):
            linear_scores = self._linear.estimate(base, units, remove)[0].mean(axis=1)
        order = np.argsort(-linear_scores.round(9), kind="stable")  # rounding must not decide between equal candidates
        merit = np.full(len(units), np.nan)
        scores = np.full((len(units), len(self._general.problem.splits)), np.nan)
        for start in range(0, len(units), self._length):
            listed = order[start : start + self._length]
            merit[listed], scores[listed] = self._general.judge(base, [units[i] for i in listed], remove=remove)
            if not np.isnan(merit[listed]).all():
                break
        return Merits(merit, scores)


class _ProbabilityOfTruth(DiscriminantShortcut):
    """The mean probability that discriminant analysis gives to the true class, which does not tie as accuracy does."""

    def assess(self, batch: Forms, truth: Truth) -> tuple[Floats, Floats]:
        probabilities = self.probabilities(batch, truth)
        weights = np.ones(len(truth.classes))
        if self._problem.criterion.per_class:
            weights /= np.bincount(truth.classes)[truth.classes]
        is_true = truth.seen[:, None] == truth.classes
        return np.einsum("ckr,kr->c", probabilities, is_true * weights / weights.sum()), np.zeros(len(probabilities))


def _linear_model(problem: Problem, classes: bool) -> Shortcut:
    """Discriminant analysis or least squares on the folds of `problem`."""
    X, y = problem.X, problem.y
    if sparse.issparse(X) or (isinstance(X, pd.DataFrame) and not all(map(pd.api.types.is_numeric_dtype, X.dtypes))):
        raise ValueError("shortlist needs dense, numeric columns for its linear model. Convert X, or drop shortlist.")
    if y is None or (classes and y.size != len(y)):
        raise ValueError("shortlist needs one column of classes, or quantities, as y for its linear model.")
    problem, penalty = replace(problem, X=_standardised(X)), _PENALTY * len(y)
    if classes:
        return _ProbabilityOfTruth(RefitScorer(replace(problem, y=y.ravel())), tol=0, alpha=penalty)
    problem = replace(problem, y=_standardised(y, related=False), criterion=Score("neg_mean_squared_error"))
    return LeastSquaresShortcut(RefitScorer(problem), alpha=penalty, cutoff=None, standardize=False)


def _standardised(table: object, *, related: bool = True) -> Floats:
    """Columns of variance 1, with their median in place of missing values. Constant columns become zeros."""
    frame = pd.DataFrame(table).astype(float).replace([np.inf, -np.inf], np.nan)
    values = frame.fillna(frame.median()).fillna(0).to_numpy()
    return (values - values.mean(axis=0)) / np.where(varies(values, related=related), values.std(axis=0), np.inf)
