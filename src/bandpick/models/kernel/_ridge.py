"""Ridge regression on principal components, alone or together with Gaussian kernels around landmarks."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from bandpick._arrays import Floats, Indices
from bandpick.models._components import principal_axes
from bandpick.models._landmarks import LEAST_NOVELTY, kernels, landmarks, nystroem
from bandpick.models.kernel._held_out import blocks_of, held_out_residuals

# Penalties are shares of the largest eigenvalue. The strongest comes first.
LINEAR_PENALTIES = np.logspace(1, -9, 21)
KERNEL_PENALTIES = np.logspace(0, -5, 8)
KERNEL_CAUTION = 0.5  # in standard errors. A needlessly weak penalty makes wild predictions for unusual spectra.


class Fit(NamedTuple):
    """Predicts `kernels(scores @ to_points, centres) @ weights + scores @ coefficients + intercepts`."""

    coefficients: Floats
    intercepts: Floats
    fitted: Floats
    residuals: Floats  # of each row, while its group was left out
    to_points: Floats | None = None
    centres: Floats | None = None
    weights: Floats | None = None

    @property
    def loss(self) -> float:
        """The mean squared held-out residual."""
        return float(np.mean(self.residuals**2))


class Ridge:
    """Ridge regression with the penalty of least held-out error. `linear` is that fit; `with_kernels` extends it."""

    def __init__(self, X: Floats, Y: Floats, group: Indices, sets: Indices | None = None) -> None:
        """The landmarks are the means of `sets` of rows. By default they are sets of neighbours."""
        self.mean = X.mean(axis=0)
        centred = X - self.mean
        self.axes = principal_axes(centred)[1]
        self.scores = centred @ self.axes
        self.eigenvalues = (self.scores**2).sum(axis=0)
        self._Y, self._group, self._blocks, self._sets = Y, group, blocks_of(group), sets
        self._landmarks: dict[int, Floats] = {}
        self._basis = np.column_stack([np.ones(len(X)), self.scores])

        penalties = LINEAR_PENALTIES * self.eigenvalues.max(initial=0)
        gains = np.column_stack([np.full(len(penalties), 1 / len(X)), 1 / (self.eigenvalues + penalties[:, None])])
        best, residuals = self._best(self._basis, gains, caution=0)
        self.penalty, self._gains = penalties[best], gains[best]
        solution = self._solve(Y)
        self.linear = Fit(solution[1:], solution[0], self._basis @ solution, residuals)

    def to_points(self, whitening: float, focus: float) -> Floats:
        """The matrix that turns scores into the points between which kernels measure distance. Their variance is 1.

        A `whitening` of 1 gives the components the same variance, and 0 leaves them alone; the penalty keeps those that
        hold only noise small. The linear fit's predictions make up the share `focus` of the variance.
        """
        slopes = self.linear.coefficients
        parts = np.diag((self.eigenvalues + self.penalty) ** -whitening), slopes @ slopes.T
        variances = [self.eigenvalues @ np.diag(part) / len(self.scores) or 1 for part in parts]
        return np.linalg.cholesky((1 - focus) * parts[0] / variances[0] + focus * parts[1] / variances[1])

    @cached_property
    def optimism(self) -> float:
        """By what factor the held-out loss falls merely because the linear fit, which saw all rows, is a feature."""
        return max(1.0, self.linear.loss / self._with_features(self.scores @ self.linear.coefficients).loss)

    def landmarks(self, most: int) -> Floats:
        """The landmarks as scores. They serve every shape of kernel, so neighbours are found half whitened."""
        if self._sets is not None:
            return self.scores[self._sets[:most]].mean(axis=1)
        if most not in self._landmarks:
            factors = (self.eigenvalues + self.penalty) ** -0.25
            self._landmarks[most] = landmarks(self.scores * factors, self._group, most) / factors
        return self._landmarks[most]

    def with_kernels(self, to_points: Floats, n_landmarks: int) -> Fit:
        """Fit the scores together with kernels around landmarks among the first rows."""
        offered = (self.landmarks(n_landmarks) @ to_points).round(9)  # further digits only lengthen the model's file
        points, (centres, inverse) = self.scores @ to_points, nystroem(offered)
        features = blas.dtrmm(1, inverse, kernels(points, centres).T, lower=True, overwrite_b=True).T
        fit = self._with_features(features)
        return fit._replace(to_points=to_points, centres=centres, weights=inverse.T @ np.asarray(fit.weights))

    def _with_features(self, features: Floats) -> Fit:
        """Fit the scores together with more features, which get a penalty of their own."""
        explained = self._solve(features)
        unexplained = self._basis @ -explained
        unexplained += features
        values, vectors = np.linalg.eigh(features.T @ unexplained)
        basis = np.empty((len(features), len(explained) + len(values)))
        basis[:, : len(explained)] = self._basis
        directions = np.matmul(unexplained, vectors, out=basis[:, len(explained) :])

        gains = 1 / (values.clip(0) + KERNEL_PENALTIES[:, None] * max(values[-1], LEAST_NOVELTY))
        all_gains = np.hstack([np.tile(self._gains, (len(gains), 1)), gains])
        best, residuals = self._best(basis, all_gains, KERNEL_CAUTION)
        weights = vectors @ (gains[best, :, None] * (directions.T @ self._Y))
        solution = self._solve(self._Y) - explained @ weights
        return Fit(solution[1:], solution[0], self._basis @ solution + features @ weights, residuals, weights=weights)

    def _solve(self, targets: Floats) -> Floats:
        """The intercepts of the linear fit to `targets`, and below them its coefficients."""
        return self._gains[:, None] * (self._basis.T @ targets)

    def _best(self, basis: Floats, gains: Floats, caution: float) -> tuple[int, Floats]:
        """The first fit whose loss is within `caution` standard errors of the least, and its held-out residuals."""
        residuals = held_out_residuals(basis, gains, self._Y, self._blocks)
        losses = np.einsum("fij,fij->fi", residuals, residuals)
        excess = losses - losses[losses.sum(axis=1).argmin()]
        best = int(np.argmax(excess.mean(axis=1) <= caution * excess.std(axis=1) / np.sqrt(len(basis))))
        return best, residuals[best].copy()
