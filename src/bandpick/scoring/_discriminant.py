"""The fast path for `LinearDiscriminantAnalysis`, from each fold's class means and scatter."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bandpick._arrays import Floats, Indices
from bandpick.scoring._class_scores import Counts, score_bounds
from bandpick.scoring._interface import NO_COLUMNS
from bandpick.scoring._refit import RefitScorer, moved
from bandpick.scoring._shortcut import UpdateShortcut
from bandpick.scoring._updates import Forms, System, forms


class Truth(NamedTuple):
    """The classes of one fold, numbered among those of all rows."""

    classes: Indices  # of the test rows
    seen: Indices  # the classes that the training rows have
    priors: Floats  # of those
    divisor: int  # of the scatter, to make it a covariance


class DiscriminantShortcut(UpdateShortcut[Truth]):
    """The solver "svd", which drops directions below `tol` both within and between the classes.

    `alpha` is added to the diagonal of the scatter within the classes.
    """

    def __init__(self, general: RefitScorer, *, tol: float, alpha: float = 0) -> None:
        super().__init__(general)
        self._tol, self._alpha = tol, alpha
        labels, self._y = np.unique(self._problem.y, return_inverse=True)
        self._n_classes = len(labels)

    def prepare(self, train: Indices, test: Indices) -> tuple[System, Truth]:
        seen, classes, counts = np.unique(self._y[train], return_inverse=True, return_counts=True)
        X = self._columns[:, train]
        centre = X.mean(axis=1, keepdims=True)
        X -= centre
        means = X @ (np.eye(len(seen))[classes] / counts)
        X -= means[:, classes]
        # With the means on the left too, one form holds both terms of the discriminant.
        left = np.hstack([means, self._columns[:, test] - centre])
        system = System.equilibrated(X, left, means, np.abs(centre + means).max(axis=1), alpha=self._alpha)
        divisor = len(train) - len(seen) * _covariance_is_unbiased()
        return system, Truth(self._y[test], seen, counts / len(train), divisor)

    def discriminants(self, batch: Forms, truth: Truth) -> Floats:
        """The decision function (candidates, seen classes, test rows), divided by `truth.divisor`."""
        between, along_rows = np.split(batch.values, [len(truth.seen)], axis=2)
        intercepts = np.log(truth.priors) / truth.divisor - between.diagonal(axis1=1, axis2=2) / 2
        return along_rows + intercepts[..., None]

    def probabilities(self, batch: Forms, truth: Truth) -> Floats:
        """The probability of each class (candidates, seen classes, test rows)."""
        return softmax(truth.divisor * self.discriminants(batch, truth), axis=1)

    def assess(self, batch: Forms, truth: Truth) -> tuple[Floats, Floats]:
        n_seen, discriminants = len(truth.seen), self.discriminants(batch, truth)
        reach = batch.left_norms[:, :n_seen].max(axis=1, keepdims=True)
        slack = 2 * batch.error[:, None] * reach * (batch.left_norms[:, n_seen:] + reach)
        slack -= 8 * self._precision * np.log(truth.priors.min()) / truth.divisor

        possible = np.zeros((len(discriminants), self._n_classes, len(truth.classes)), dtype=bool)
        possible[:, truth.seen] = discriminants >= (discriminants.max(axis=1) - slack)[:, None]
        low, high = score_bounds(self._problem.criterion.scoring, Counts.of(possible, truth.classes))
        whole = self._drops_no_direction(batch, truth.priors, noise=batch.error * reach[:, 0] ** 2)
        return low, np.where(whole, high - low, np.inf)

    def _drops_no_direction(self, batch: Forms, priors: Floats, noise: Floats) -> np.ndarray | bool:
        rank = min(len(priors) - 1, batch.n_columns)
        if not rank:
            return False
        between = batch.values[..., : len(priors)] * np.sqrt(np.outer(priors, priors))
        spread = np.linalg.eigvalsh(between)
        threshold = 2 * self._tol**2
        return (batch.inflation * threshold < 1) & (spread[:, -rank] > threshold * spread[:, -1] + noise)


class BrierShortcut(DiscriminantShortcut):
    """The Brier score. Each subset is factorised whole, so that it drops the solver's directions and needs no refit."""

    def estimate(self, base: Indices, units: Sequence[Indices], remove: bool) -> tuple[Floats, Floats]:
        subsets = [moved(base, unit, remove=remove) for unit in units]
        scores = np.empty((len(units), len(self._problem.splits)))
        for fold, (system, truth) in enumerate(self._folds()):
            least = self._tol**2 * truth.divisor / system.train.shape[1]
            is_true = truth.seen[:, None] == truth.classes
            n_unseen = len(truth.classes) - is_true.sum()  # rows whose class has the probability 0
            for batch in forms(system, NO_COLUMNS, subsets, False, self._precision, least):
                errors = self.probabilities(self._separating(batch, truth.priors), truth) - is_true
                squares = np.einsum("ckr,ckr->c", errors, errors) + n_unseen
                scores[batch.candidates, fold] = -squares / (len(truth.classes) * self._n_classes)
        return scores, np.zeros_like(scores)

    def _separating(self, batch: Forms, priors: Floats) -> Forms:
        """The form in only those directions in which the class means lie apart."""
        roots = np.sqrt(priors)[:, None]
        spread, axes = np.linalg.eigh(batch.values[..., : len(priors)] * roots * roots.T)
        axes = axes * (spread > self._tol**2 * spread[:, -1:])[:, None]
        return batch._replace(values=(axes / roots) @ (axes * roots).mT @ batch.values)


@cache
def _covariance_is_unbiased() -> bool:
    """Whether the solver divides the scatter by rows less classes, or by rows. Versions of scikit-learn differ."""
    slope = LinearDiscriminantAnalysis().fit([[-1], [1], [1], [3]], [0, 0, 1, 1]).coef_[0, 0]
    return bool(slope < 1.5)  # the means are 2 apart, and the variance is 4 / 2 or 4 / 4
