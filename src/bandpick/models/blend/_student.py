"""A kernel model of a few columns that needs no tuning, because a lesson gives it enough rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from bandpick._arrays import Floats, varies
from bandpick.models._landmarks import drawn_landmarks, kernels
from bandpick.models._protocols import exportable, whole_groups
from bandpick.models._validation import check_spectra, check_targets
from bandpick.models.blend._lesson import Lesson
from bandpick.models.kernel import Fit, KernelRegressor

_REAL_SHARE = 0.5  # the least weight of the measured rows, all together, against that of the lesson
_GAMMA, _WHITENING, _FOCUS = 0.2, 0.75, 0.5
_LANDMARKS = 50
_LINEAR_PENALTY, _KERNEL_PENALTY = 1e-5, 0.3
_CLEAR_GAIN = 0.05
MOST_TAUGHT_ROWS = 500


class TaughtRows(NamedTuple):
    """The measured rows and then those of a lesson. The targets are centred, and the weights add up to 1."""

    X: Floats
    Y: Floats
    weights: Floats
    n_measured: int

    @classmethod
    def of(cls, X: Floats, Y: Floats, lesson: Lesson) -> "TaughtRows":
        weights = np.ones(len(X) + len(lesson.X))
        weights[: len(X)] = max(1, _REAL_SHARE * len(lesson.X) / len(X))
        return cls(np.vstack([X, lesson.X]), np.vstack([Y, lesson.predicted]), weights / weights.sum(), len(X))


class Student:
    """A linear fit plus Gaussian kernels, on autoscaled columns.

    Distances are measured between partly whitened components, and along the linear prediction, where a calibration
    mostly bends. Each penalty is that of a Bayesian fit whose noise is what the linear fit leaves over.
    """

    def __init__(self, Z: Floats, Y: Floats, weights: Floats, n_measured: int) -> None:
        """`Z` and `Y` are centred with the `weights`."""
        weighted, size = Z.T * weights, Z.shape[1]
        covariance, moments, total = weighted @ Z, weighted @ Y, (weights @ Y**2).sum()
        variances, axes = np.linalg.eigh(covariance)
        variances, along = variances.clip(0), axes.T @ moments
        unexplained = max(1 - (along**2 / (variances[:, None] + 1e-12)).sum() / total, 1e-8)
        penalty = _LINEAR_PENALTY * size * unexplained / n_measured + 1e-12
        slopes = axes @ (along / (variances[:, None] + penalty))
        residuals = Y - Z @ slopes
        self.linear = Fit(slopes, np.zeros(Y.shape[1]), Y - residuals, residuals)

        factors = (variances + penalty) ** -_WHITENING
        metric = (1 - _FOCUS) * (axes * factors) @ axes.T / (factors @ variances or 1)
        metric += _FOCUS * slopes @ slopes.T / (np.vdot(slopes, covariance @ slopes) or 1)
        to_points = np.linalg.cholesky(_GAMMA * metric)
        centres = drawn_landmarks(_LANDMARKS, size) @ (axes * np.sqrt(variances)) @ axes.T @ to_points
        features = np.hstack([Z, kernels(Z @ to_points, centres)])
        mean = weights @ features
        features -= mean
        weighted = features.T * weights
        system = weighted @ features
        system[:size, :size] += penalty * np.eye(size)
        norms = kernels(centres, centres) + 1e-6 * np.eye(len(centres))
        system[size:, size:] += _KERNEL_PENALTY * unexplained / n_measured * norms
        solution = np.linalg.solve(system, weighted @ Y)
        fitted = features @ solution
        self.curved = Fit(solution[:size], -mean @ solution, fitted, Y - fitted, to_points, centres, solution[size:])
        self.linear_loss, self.loss = ((weights @ fit.residuals**2).sum() for fit in (self.linear, self.curved))


@exportable
class TaughtRegressor(KernelRegressor):
    """The model of a few bands in a study. Without a sound lesson, or with many rows, it is a `KernelRegressor`."""

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None, lesson: Lesson | None = None) -> Self:
        """Fit to the measured rows, and to the same columns of the `lesson`."""
        if lesson is None or len(X) > MOST_TAUGHT_ROWS or lesson.missed_curves(np.asarray(X)):
            return super().fit(X, y, groups)
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        rows, scale = TaughtRows.of(X, y.reshape(len(X), -1), lesson), y.reshape(len(X), -1).std(axis=0)
        self._flat, self._mean, level = y.ndim == 1, rows.weights @ rows.X, rows.weights @ rows.Y
        used, centred = varies(X, related=False), rows.X - self._mean
        factors = used / np.sqrt(np.where(used, rows.weights @ centred**2, 1))
        student = Student(centred * factors, (rows.Y - level) / scale, rows.weights, len(X))
        is_curved = self.max_landmarks and student.loss < (1 - _CLEAR_GAIN) * student.linear_loss
        self._adopt(student.curved if is_curved else student.linear, np.diag(factors), np.diag(scale), level)
        return self
