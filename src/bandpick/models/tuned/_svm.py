"""Support vector machines with a Gaussian kernel."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC, SVR

from bandpick._arrays import Floats, Indices
from bandpick.criteria import Loss
from bandpick.models._components import principal_axes
from bandpick.models._landmarks import kernels, landmarks, nystroem
from bandpick.models._protocols import exportable
from bandpick.models.tuned._base import Tuned, TunedClassifier, TunedRegressor

_TUNING_ROWS, _FOLDS, _MOST_COMPONENTS, _MOST_LANDMARKS = 600, 3, 256, 400


class _Setting(NamedTuple):
    whitening: float  # each principal component is divided by its standard deviation to this power
    gamma: float  # for components whose variances add up to 1
    C: float


class _TunedMachine(Tuned):
    """In spectra, one principal component holds most of the variance and would decide all distances alone. So the
    search also chooses how far to whiten the components.

    Support vectors are training rows, which an exported model must not hold. So the last machine is a linear one, on
    the Nyström features of landmarks."""

    _description = "a support vector machine"
    _grid: dict[str, tuple[float, ...]]
    _start: _Setting

    def _predict_fold(self, K: Floats, y: NDArray[Any], K_test: Floats, C: float, criterion: Loss) -> NDArray[Any]:
        """Fit to the kernel matrix `K`, and predict the rows of `K_test`."""
        raise NotImplementedError

    def _tune(self, Z: Floats, y: NDArray[Any], groups: Indices, criterion: Loss) -> Floats:
        """Choose the settings, and return the features of `Z` that the machine works on."""
        rows = self._tuning_rows(y, _TUNING_ROWS)
        sample, measured = Z[rows], y[rows]
        folds = self._tuning_folds(sample, measured, groups[rows], _FOLDS)
        variances, axes = principal_axes(sample - sample.mean(axis=0))
        variances, axes = variances[:_MOST_COMPONENTS], axes[:, :_MOST_COMPONENTS]
        if not len(variances):  # every column is constant
            variances, axes = np.ones(1), np.zeros((Z.shape[1], 1))
        scores = sample @ axes

        @lru_cache(maxsize=2)
        def kernel(whitening: float, gamma: float) -> Floats:
            whitened = scores * _whitening_factors(variances, whitening, len(rows))
            return np.exp(-gamma * euclidean_distances(whitened, squared=True))

        @cache
        def error(setting: _Setting) -> float:
            K, predicted = kernel(setting.whitening, setting.gamma), np.zeros_like(measured)
            for train, test in folds:
                known = K.take(train, axis=1)
                predicted[test] = self._predict_fold(known[train], measured[train], known[test], setting.C, criterion)
            return float(criterion.pool(criterion.losses(measured, predicted, y).mean()))

        with config_context(assume_finite=True, skip_parameter_validation=True):
            self.whitening_, self.gamma_, self.C_ = _descend(error, self._start, self._grid)
        self._projection = axes * _whitening_factors(variances, self.whitening_, len(rows)) * np.sqrt(self.gamma_)
        order = np.random.default_rng(0).permutation(len(Z))
        self._centres, self._inverse = nystroem(landmarks(Z[order] @ self._projection, groups[order], _MOST_LANDMARKS))
        return self._features(Z)

    def _features(self, Z: Floats) -> Floats:
        return kernels(Z @ self._projection, self._centres) @ self._inverse.T

    def _feature_steps(self) -> list[dict[str, Any]]:
        no_slopes = np.zeros(self._centres.shape)
        kernel = {"step": "kernel", "centres": self._centres, "gamma": 1.0, "weights": self._inverse}
        return [
            {"step": "linear", "coefficients": self._projection.T, "intercepts": no_slopes[0]},
            kernel | {"coefficients": no_slopes, "intercepts": no_slopes[:, 0]},
        ]


@exportable
class TunedSVC(TunedClassifier, _TunedMachine):
    """A support vector classifier with a Gaussian kernel that chooses its own settings.

    It works on the principal components of the standardised columns. Three-fold cross-validation on at most 600 rows
    chooses how far they are whitened, then the width of the kernel, then the penalty. The last fit uses all rows.

    Parameters
    ----------
    metric : {"error_rate", "balanced_error", "f1_macro"} or None, default=None
        What tuning minimises. With the last two, the rows are weighted so that all classes count alike.
    random_state : int, RandomState or None, default=None
        Draws the rows to tune on.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    whitening_, gamma_, C_ : float
    description_ : str
    """

    _grid = {"whitening": (0, 0.5, 1), "gamma": (1 / 32, 1 / 8, 1 / 2, 2, 8), "C": (0.1, 1, 10, 100, 1000)}  # noqa: RUF012
    _start = _Setting(0.5, 1 / 2, 10)

    def _fit(self, Z: Floats, y: Indices, groups: Indices, criterion: Loss) -> None:
        features = self._tune(Z, y, groups, criterion)
        self._machine = _classifier(criterion, C=self.C_, kernel="linear").fit(features, y)

    def _predict_fold(self, K: Floats, y: Indices, K_test: Floats, C: float, criterion: Loss) -> Indices:
        if (y == y[0]).all():
            return np.full(len(K_test), y[0])
        return _classifier(criterion, C=C, kernel="precomputed", tol=0.01).fit(K, y).predict(K_test)

    def _predict(self, Z: Floats) -> Indices:
        return self._machine.predict(self._features(Z))

    def _model_steps(self) -> list[Any]:
        return [*self._feature_steps(), self._machine]


@exportable
class TunedSVR(TunedRegressor, _TunedMachine):
    """Support vector regression with a Gaussian kernel that chooses its own settings, as `TunedSVC` does.

    Each target gets its own machine, and all share the settings. Errors below 5 % of a target's standard deviation are
    not penalised.

    Parameters
    ----------
    metric : {"rmse", "mae"} or None, default=None
        What tuning minimises.
    random_state : int, RandomState or None, default=None
        Draws the rows to tune on.

    Attributes
    ----------
    whitening_, gamma_, C_ : float
    description_ : str
    """

    _grid = {"whitening": (0, 0.5, 1), "gamma": (1 / 128, 1 / 32, 1 / 8, 1 / 2, 2, 8), "C": (0.1, 1, 10, 100)}  # noqa: RUF012
    _start = _Setting(0.5, 1 / 8, 10)
    _epsilon = 0.05

    def _fit(self, Z: Floats, y: Floats, groups: Indices, criterion: Loss) -> None:
        features = self._tune(Z, y, groups, criterion)
        machines = [SVR(C=self.C_, kernel="linear", epsilon=self._epsilon).fit(features, one) for one in y.T]
        self._slopes = np.vstack([machine.coef_ for machine in machines])
        self._intercepts = np.concatenate([machine.intercept_ for machine in machines])

    def _predict_fold(self, K: Floats, y: Floats, K_test: Floats, C: float, criterion: Loss) -> Floats:
        machine = SVR(C=C, kernel="precomputed", epsilon=self._epsilon, tol=0.01)
        return np.column_stack([machine.fit(K, one).predict(K_test) for one in y.T])

    def _predict(self, Z: Floats) -> Floats:
        return self._features(Z) @ self._slopes.T + self._intercepts

    def _model_steps(self) -> list[Any]:
        return [
            *self._feature_steps(),
            {"step": "linear", "coefficients": self._slopes, "intercepts": self._intercepts},
        ]


def _classifier(criterion: Loss, **settings: Any) -> SVC:
    # The seed changes no result. Without one, a fit would draw from NumPy's global generator.
    return SVC(class_weight="balanced" if criterion.per_class else None, random_state=0, **settings)


def _whitening_factors(variances: Floats, power: float, n_rows: int) -> Floats:
    """The factor of each component. Those beyond a quarter of the rows are mostly noise, and are raised no further."""
    factors = np.maximum(variances, variances[: max(n_rows // 4, 1)][-1]) ** (-power / 2)
    return factors / np.sqrt(variances @ factors**2)


def _descend(error: Callable[[_Setting], float], best: _Setting, grid: dict[str, tuple[float, ...]]) -> _Setting:
    """Move along each axis of the grid in turn, for as long as the error falls."""
    for name, values in grid.items():
        start = values.index(getattr(best, name))
        for direction in (values[:start][::-1], values[start + 1 :]):
            for value in direction:
                trial = best._replace(**{name: value})
                if error(trial) >= error(best) * (1 - 1e-9):
                    break
                best = trial
    return best
