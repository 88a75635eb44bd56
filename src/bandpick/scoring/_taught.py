"""Measured rows and those of a lesson as one problem, for a linear search and for a kernel model's last word."""

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick.models.blend import Lesson, Student, TaughtRows
from bandpick.scoring._engine_scorer import EngineScorer
from bandpick.scoring._ridge import RidgeProblem, full_fit

_PENALTY_SHARE = 0.3  # of the full spectrum's, since the lesson guards against noise too
_GAIN_OF_LOGS = 0.05
_LEADING = 3


class TaughtProblem:
    """`ridge` proposes subsets, and `rmse` judges them."""

    def __init__(self, scorer: EngineScorer, lesson: Lesson) -> None:
        self.classes = classes = isinstance(scorer.y, pd.Categorical)
        Y = np.eye(lesson.fitted.shape[1])[pd.factorize(scorer.y, sort=True)[0]] if classes else scorer.y
        Y = Y.reshape(len(Y), -1)
        splits = None if scorer.n_groups > 0.8 * len(Y) else scorer.splits  # a few replicates need no folds
        X, full = scorer.X, full_fit(scorer.X, scorer.Y, splits)
        if min(X.min(), lesson.X.min(initial=1)) > 0:  # the last model tries logarithms too
            of_logs = full_fit(np.log(X), scorer.Y, splits)
            if of_logs.press < (1 - _GAIN_OF_LOGS) * full.press:
                X, full, lesson = np.log(X), of_logs, lesson._replace(X=np.log(lesson.X))
        if curves := lesson.missed_curves(X):  # the search then sees each curve in the place of its column
            X, lesson = X.copy(), lesson._replace(X=lesson.X[:0], predicted=lesson.predicted[:0])
            X[:, list(curves)] = np.column_stack(list(curves.values()))
        rows = TaughtRows.of(X, Y, lesson)
        self._weights, self._n_measured = rows.weights, len(Y)
        self._Z = _standardised(rows.X, rows.weights)
        # For classes this makes the criterion Pillai's trace, in which no one contrast of large classes dominates.
        self._Y = (rows.Y - rows.weights @ rows.Y) / np.sqrt(Y.mean(axis=0) if classes else Y.var(axis=0))
        root = np.sqrt(rows.weights)[:, None]
        Z, targets = root * self._Z, root * self._Y
        if not classes and not curves:
            bends = _bends(self._Z, np.vstack([lesson.fitted, lesson.predicted]), rows.weights)
            Z -= bends @ (bends.T @ Z)
            targets -= bends @ (bends.T @ targets)
        self.ridge = RidgeProblem(Z, targets, _PENALTY_SHARE * full.penalty)

    def rmse(self, columns: Indices) -> float:
        """How closely a kernel model of these columns fits the standardised targets."""
        student = Student(self._Z[:, columns], self._Y, self._weights, self._n_measured)
        return float(np.sqrt(student.loss(student.curved) / self._Y.shape[1]))


def _standardised(X: Floats, weights: Floats) -> Floats:
    centred = X - weights @ X
    spread = np.sqrt(np.einsum("i,ij,ij->j", weights, centred, centred))
    centred /= np.where(spread > 0, spread, 1)
    return centred


def _bends(Z: Floats, predicted: Floats, weights: Floats) -> Floats:
    """An orthonormal basis, in weighted rows, of the curves that the last model will fit whichever columns it gets.

    They are powers and products of the prediction and of the leading components, as a curved response and scatter
    give. A linear search would otherwise spend columns on imitating them.
    """
    root = np.sqrt(weights)[:, None]
    u = _standardised(_leading(_standardised(predicted, weights), 1), weights)
    scores = _standardised(_leading(Z, _LEADING), weights)
    linear = root * np.column_stack([np.ones(len(Z)), _standardised(predicted, weights), scores])
    curves = root * np.column_stack([u**2, u**3, u * scores, scores**2, scores[:, :1] * scores[:, -1:]])
    curves -= linear @ np.linalg.lstsq(linear, curves)[0]
    basis, lengths, _ = np.linalg.svd(curves, full_matrices=False)
    return basis[:, lengths > 1e-6]


def _leading(Z: Floats, count: int) -> Floats:
    """The first principal scores, by power iteration from evenly spaced columns."""
    basis = Z[:, np.unique(np.linspace(0, Z.shape[1] - 1, 4 * count).astype(int))]
    for _ in range(2):
        basis = np.linalg.qr(Z @ (Z.T @ basis))[0]
    products = basis.T @ Z
    return basis @ np.linalg.eigh(products @ products.T)[1][:, ::-1][:, :count]
