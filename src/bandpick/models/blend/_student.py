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
_WHITENING, _FOCUS = 0.75, 0.5
_WHITENED = 7  # further components mostly hold noise, which whitening would magnify
_REFOCUS = 0.8
_LANDMARKS = 50
_LINEAR_PENALTY, _KERNEL_PENALTY = 1e-5, 0.5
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
        self._Z, self._Y, self._weights, self._n_measured = Z, Y, weights, n_measured
        weighted, self._total = Z.T * weights, (weights @ Y**2).sum()
        variances, axes = np.linalg.eigh(weighted @ Z)
        variances, along = variances.clip(0), axes.T @ (weighted @ Y)
        self._unexplained = max(1 - (along**2 / (variances[:, None] + 1e-12)).sum() / self._total, 1e-8)
        self._penalty = _LINEAR_PENALTY * len(axes) * self._unexplained / n_measured + 1e-12
        variances += self._penalty
        slopes = axes @ (along / variances[:, None])
        self.linear = Fit(slopes, np.zeros(Y.shape[1]), fitted := Z @ slopes, Y - fitted)

        self._root = (axes * np.sqrt(variances)) @ axes.T  # of the covariance
        factors = (variances + variances[-_WHITENED:][0] * (len(axes) >= _WHITENED)) ** -_WHITENING
        metric = (1 - _FOCUS) * (axes * factors) @ axes.T / (factors @ variances)
        self._metric = metric + _FOCUS * slopes @ slopes.T / (np.sum((self._root @ slopes) ** 2) or 1)
        self.curved = self._with_kernels(self._metric)

    def loss(self, fit: Fit) -> float:
        return float((self._weights @ fit.residuals**2).sum())

    def refocused(self) -> Fit:
        """A second fit, whose distances count most where the first one bends (Radhakrishnan et al. 2024)."""
        first: Any = self.curved
        points, bending = self._Z @ first.to_points, np.zeros_like(self._metric)
        similar = kernels(points, first.centres)
        for weights in first.weights.T:
            slopes = (similar * weights) @ first.centres - (similar @ weights)[:, None] * points
            slopes = (slopes - self._weights @ slopes) @ first.to_points.T @ self._root  # by whitened column
            bending += (slopes.T * self._weights) @ slopes
        amounts, directions = np.linalg.eigh(bending)
        amounts, directions = amounts.clip(0) ** 0.75, np.linalg.solve(self._root, directions)
        metric = (directions * amounts) @ directions.T / (amounts.sum() or 1)
        return self._with_kernels((1 - _REFOCUS) * self._metric + _REFOCUS * metric)

    def _with_kernels(self, metric: Floats) -> Fit:
        Z, size, unexplained = self._Z, len(metric), self._unexplained
        gamma = 1.5 / np.clip(size, 4, 12)  # the same rows support more local bends in fewer columns
        to_points = np.linalg.cholesky(gamma * (metric + 1e-13 * metric.trace() * np.eye(size)))
        centres = drawn_landmarks(_LANDMARKS, size) @ self._root @ to_points
        features = np.hstack([Z, kernels(Z @ to_points, centres)])
        features -= (mean := self._weights @ features)
        weighted = features * (roots := np.sqrt(self._weights)[:, None])
        system, moments = weighted.T @ weighted, weighted.T @ (roots * self._Y)
        system[:size, :size] += self._penalty * np.eye(size)
        norms = np.zeros_like(system)
        norms[size:, size:] = kernels(centres, centres) + 1e-4 * np.eye(len(centres))
        for _ in range(2):  # the noise lies between what the linear fit leaves and what the kernels leave
            solution = np.linalg.solve(system + _KERNEL_PENALTY * unexplained / self._n_measured * norms, moments)
            left = 1 - np.vdot(solution, 2 * moments - system @ solution) / self._total
            unexplained = np.sqrt(unexplained * max(left, 1e-8))
        fitted = features @ solution
        return Fit(solution[:size], -mean @ solution, fitted, self._Y - fitted, to_points, centres, solution[size:])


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
            if of_logs[0].loss(of_logs[0].curved) < (1 - _GAIN_OF_LOGS) * student.loss(student.curved):
                self._logarithm, (student, self._mean, factors) = logarithm, of_logs
        curved = student.refocused()
        is_curved = self.max_landmarks and student.loss(curved) < (1 - _CLEAR_GAIN) * student.loss(student.linear)
        self._adopt(curved if is_curved else student.linear, np.diag(factors), np.diag(scale), level)
        self._flat, self.description_ = y.ndim == 1, self.description_ + " of logarithms" * bool(self._logarithm)
        return self

    def _outputs(self, X: Any) -> Floats:
        if self._logarithm is not None:
            X = self._logarithm._correct(check_spectra(X, self, reset=False))
        return super()._outputs(X)

    def _as_steps(self) -> list[dict[str, Any]]:
        return [*(self._logarithm._as_steps() if self._logarithm else []), *super()._as_steps()]
