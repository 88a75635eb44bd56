"""A kernel model of a few columns that needs no tuning, because a lesson gives it enough rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from bandpick._arrays import Floats, varies
from bandpick.models._landmarks import drawn_landmarks, kernels
from bandpick.models._preprocessing import Absorbance
from bandpick.models._protocols import whole_groups
from bandpick.models._validation import check_spectra, check_targets
from bandpick.models.blend._lesson import Lesson
from bandpick.models.kernel import Fit, KernelRegressor

_MEASURED_WEIGHT = 3.5  # of a measured row, against one of the lesson
_GAMMA, _WHITENING, _FOCUS = 0.2, 0.75, 0.5
_LANDMARKS = 50
_LINEAR_PENALTY, _KERNEL_PENALTY = 1e-5, 0.3
_CLEAR_GAIN, _GAIN_OF_LOGS = 0.05, 0.02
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
        weights[: len(X)] = _MEASURED_WEIGHT
        return cls(np.vstack([X, lesson.X]), np.vstack([Y, lesson.predicted]), weights / weights.sum(), len(X))


class Student:
    """A linear fit plus Gaussian kernels, on autoscaled columns.

    Distances are measured between partly whitened components, and along the linear prediction, where a calibration
    mostly bends. Each penalty is that of a Bayesian fit whose noise is what the fit leaves over.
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
        norms = kernels(centres, centres) + 1e-4 * np.eye(len(centres))
        moments = weighted @ Y
        for _ in range(2):  # the noise lies between what the linear fit leaves and what the kernels leave
            penalised = system.copy()
            penalised[size:, size:] += _KERNEL_PENALTY * unexplained / n_measured * norms
            solution = np.linalg.solve(penalised, moments)
            unexplained = np.sqrt(
                unexplained * max(1 - np.vdot(solution, 2 * moments - system @ solution) / total, 1e-8)
            )
        fitted = features @ solution
        self.curved = Fit(solution[:size], -mean @ solution, fitted, Y - fitted, to_points, centres, solution[size:])
        self.linear_loss, self.loss = ((weights @ fit.residuals**2).sum() for fit in (self.linear, self.curved))


class TaughtRegressor(KernelRegressor):
    """The model of a few bands in a study. Without a sound lesson, or with many rows, it is a `KernelRegressor`.

    It takes the logarithms of positive columns if those fit better, as they do for reflectances and under scatter.
    """

    _logarithm: Absorbance | None = None

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None, lesson: Lesson | None = None) -> Self:
        """Fit to the measured rows, and to the same columns of the `lesson`."""
        self._logarithm = None
        if lesson is None or len(X) > MOST_TAUGHT_ROWS or lesson.missed_curves(np.asarray(X)):
            return super().fit(X, y, groups)
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        rows, scale = TaughtRows.of(X, y.reshape(len(X), -1), lesson), y.reshape(len(X), -1).std(axis=0)
        used, level = varies(X, related=False), rows.weights @ rows.Y

        def taught(values: Floats) -> tuple[Student, Floats, Floats]:
            centred = values - (mean := rows.weights @ values)
            factors = used / np.sqrt(np.where(used, rows.weights @ centred**2, 1))
            return Student(centred * factors, (rows.Y - level) / scale, rows.weights, len(X)), mean, factors

        student, self._mean, factors = taught(rows.X)
        if rows.X.min() > 0 and X.shape[1] > 1:
            logarithm = Absorbance().fit(rows.X)
            of_logs = taught(logarithm._correct(rows.X))
            if of_logs[0].loss < (1 - _GAIN_OF_LOGS) * student.loss:
                self._logarithm, (student, self._mean, factors) = logarithm, of_logs
        is_curved = self.max_landmarks and student.loss < (1 - _CLEAR_GAIN) * student.linear_loss
        self._adopt(student.curved if is_curved else student.linear, np.diag(factors), np.diag(scale), level)
        self._flat, self.description_ = y.ndim == 1, self.description_ + " of logarithms" * bool(self._logarithm)
        return self

    def _outputs(self, X: Any) -> Floats:
        if self._logarithm is not None:
            X = self._logarithm._correct(check_spectra(X, self, reset=False))
        return super()._outputs(X)

    def _as_steps(self) -> list[dict[str, Any]]:
        return [*(self._logarithm._as_steps() if self._logarithm else []), *super()._as_steps()]
