"""The fast path for `LinearDiscriminantAnalysis` with accuracy, from each fold's class means and scatter."""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bandpick._arrays import Floats, Indices
from bandpick.scoring._estimator import EstimatorScorer
from bandpick.scoring._shortcut import UpdateShortcut
from bandpick.scoring._updates import Forms, System


class _Truth(NamedTuple):
    classes: Indices  # of the test rows, as positions among the training rows' classes; -1 for one not seen there
    priors: Floats
    divisor: int  # of the scatter, to make it a covariance


class DiscriminantShortcut(UpdateShortcut[_Truth]):
    """The solver "svd", which drops directions below `tol` both within and between the classes."""

    def __init__(self, general: EstimatorScorer, *, tol: float) -> None:
        super().__init__(general)
        self._tol = tol
        self._y = np.unique(self._problem.y, return_inverse=True)[1]

    def prepare(self, train: Indices, test: Indices) -> tuple[System, _Truth]:
        seen, classes, counts = np.unique(self._y[train], return_inverse=True, return_counts=True)
        X = self._columns[:, train]
        centre = X.mean(axis=1, keepdims=True)
        X -= centre
        means = X @ (np.eye(len(seen))[classes] / counts)
        X -= means[:, classes]
        # With the means on the left too, one form holds both terms of the discriminant.
        left = np.hstack([means, self._columns[:, test] - centre])
        system = System.equilibrated(X, left, means, np.abs(centre + means).max(axis=1))
        expected = np.where(np.isin(self._y[test], seen), np.searchsorted(seen, self._y[test]), -1)
        return system, _Truth(expected, counts / len(train), len(train) - len(seen) * _covariance_is_unbiased())

    def assess(self, batch: Forms, truth: _Truth) -> tuple[Floats, Floats]:
        n_classes, rows = len(truth.priors), np.arange(len(truth.classes))
        between = batch.values[..., :n_classes]
        intercepts = np.log(truth.priors) / truth.divisor - between.diagonal(axis1=1, axis2=2) / 2
        discriminants = batch.values[..., n_classes:] + intercepts[..., None]
        lead = discriminants[:, truth.classes, rows]
        discriminants[:, truth.classes, rows] = -np.inf
        lead = np.where(truth.classes >= 0, lead - discriminants.max(axis=1), -np.inf)

        reach = batch.left_norms[:, :n_classes].max(axis=1, keepdims=True)
        slack = 2 * batch.error[:, None] * reach * (batch.left_norms[:, n_classes:] + reach)
        slack -= 8 * self._precision * np.log(truth.priors.min()) / truth.divisor
        undecided = (np.abs(lead) <= slack).mean(axis=1)
        whole = self._drops_no_direction(batch, truth.priors, noise=batch.error * reach[:, 0] ** 2)
        return (lead > 0).mean(axis=1), np.where(whole, undecided, np.inf)

    def _drops_no_direction(self, batch: Forms, priors: Floats, noise: Floats) -> np.ndarray | bool:
        rank = min(len(priors) - 1, batch.n_columns)
        if not rank:
            return False
        between = batch.values[..., : len(priors)] * np.sqrt(np.outer(priors, priors))
        spread = np.linalg.eigvalsh(between)
        threshold = 2 * self._tol**2
        return (batch.inflation * threshold < 1) & (spread[:, -rank] > threshold * spread[:, -1] + noise)


@cache
def _covariance_is_unbiased() -> bool:
    """Whether the solver divides the scatter by rows less classes, or by rows. Versions of scikit-learn differ."""
    slope = LinearDiscriminantAnalysis().fit([[-1], [1], [1], [3]], [0, 0, 1, 1]).coef_[0, 0]
    return bool(slope < 1.5)  # the means are 2 apart, and the variance is 4 / 2 or 4 / 4
