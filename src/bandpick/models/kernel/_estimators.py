"""`KernelRegressor` and `KernelClassifier`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import Floats, number_classes, varies
from bandpick.models._landmarks import kernels
from bandpick.models._largest_output import LargestOutputWins
from bandpick.models._protocols import exportable, whole_groups
from bandpick.models._validation import check_count, check_labels, check_spectra, check_targets
from bandpick.models.kernel._discriminant import class_read_out
from bandpick.models.kernel._held_out import tuning_groups
from bandpick.models.kernel._ridge import Fit, Ridge
from bandpick.models.kernel._search import (
    CLASS_GEOMETRIES,
    QUANTITY_GEOMETRIES,
    Geometries,
    best_kernels,
    shuffled_rows,
)
from bandpick.validation import clear_winner

_ROWS_AT_A_TIME = 4096
_CLEAR_GAIN = 0.05  # the share of the linear fit's loss that kernels must save


class _KernelModel(BaseEstimator):
    _LINEAR_NAME: str
    _GEOMETRIES: Geometries
    held_out_predictions_: np.ndarray
    held_out_losses_: Floats
    _centres: Any  # like the next two, None in a linear model
    _to_points: Any
    _weights: Any

    def __init__(self, max_landmarks: int = 400) -> None:
        self.max_landmarks = max_landmarks

    def _read_out(self, fit: Fit, Y: Floats) -> tuple[Floats, Floats, Floats]:
        """The matrix and offsets that turn the fit's outputs into the model's, and each row's held-out loss."""
        raise NotImplementedError

    def _fit(self, X: Floats, Y: Floats, groups: Any) -> Floats:
        """Fit, and return the outputs for each row while its group was left out."""
        max_landmarks = check_count("max_landmarks", self.max_landmarks, 0)
        group = tuning_groups(groups, len(X))
        used = varies(X, related=False)
        inverse_scale = np.divide(1, X.std(axis=0), out=np.zeros(X.shape[1]), where=used)
        order = shuffled_rows(X[:, used] if used.any() else X)
        self._mean = X.mean(axis=0)
        scaled, Y, group = (X[order] - self._mean) * inverse_scale, Y[order], group[order]

        ridge = Ridge(scaled, Y, group)
        fit, (matrix, offsets, losses) = ridge.linear, self._read_out(ridge.linear, Y)
        if max_landmarks and used.any():
            nonlinear = best_kernels(ridge, scaled, Y, group, self._GEOMETRIES, max_landmarks)
            read_out = self._read_out(nonlinear, Y)
            if clear_winner(np.array([losses, read_out[2]]), group, caution=1, least_gain=_CLEAR_GAIN):
                fit, (matrix, offsets, losses) = nonlinear, read_out

        self._adopt(fit, inverse_scale[:, None] * ridge.axes, matrix, offsets)
        places = order.argsort()
        self.held_out_losses_ = losses[places]
        return (Y - fit.residuals)[places] @ matrix + offsets

    def _adopt(self, fit: Fit, axes: Floats, matrix: Floats, offsets: Floats) -> None:
        """Become a fit to the scores on `axes`. `matrix` and `offsets` turn its outputs into the model's."""
        self._axes, self._to_points = axes, fit.to_points
        self._coefficients, self._intercepts = fit.coefficients @ matrix, fit.intercepts @ matrix + offsets
        self._centres, self._weights = fit.centres, None if fit.weights is None else fit.weights @ matrix
        self.n_landmarks_ = 0 if fit.centres is None else len(fit.centres)
        self.nonlinear_ = fit.centres is not None
        self.description_ = "a nonlinear kernel model" if self.nonlinear_ else self._LINEAR_NAME

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        scores = (check_spectra(X, self, reset=False) - self._mean) @ self._axes
        outputs = scores @ self._coefficients + self._intercepts
        if self.nonlinear_:
            for rows in gen_batches(len(scores), _ROWS_AT_A_TIME):
                outputs[rows] += kernels(scores[rows] @ self._to_points, self._centres) @ self._weights
        return outputs

    def _as_steps(self) -> list[dict[str, Any]]:
        """The fitted model as the primitive steps of an exported model."""
        if not self.nonlinear_:
            slopes = self._axes @ self._coefficients
            return [{"step": "linear", "coefficients": slopes.T, "intercepts": self._intercepts - self._mean @ slopes}]
        projection = self._axes @ self._to_points
        return [
            {"step": "linear", "coefficients": projection.T, "intercepts": -self._mean @ projection},
            {
                "step": "kernel",
                "centres": self._centres,
                "gamma": 1.0,
                "weights": self._weights.T,
                "coefficients": np.linalg.solve(self._to_points, self._coefficients).T,
                "intercepts": self._intercepts,
            },
        ]


@exportable
class KernelRegressor(MultiOutputMixin, RegressorMixin, _KernelModel):
    """Ridge regression, plus a Gaussian kernel where that clearly lowers the leave-one-out error.

    It has nothing to tune: closed-form leave-one-out chooses the penalties and the kernel's shape. Columns are
    autoscaled. Several targets share these choices and count equally in them. Nothing is random.

    Parameters
    ----------
    max_landmarks : int, default=400
        The most points that kernels are centred on, which bounds time, memory and the size of the fitted model. Each
        is the mean of three training rows, so the model holds no row itself. 0 keeps the model linear.

    Attributes
    ----------
    nonlinear_ : bool
        Whether the kernels were kept.
    n_landmarks_ : int
        The number of those points. It is 0 if the model is linear.
    description_ : str
        The kind of model in a few words.
    held_out_predictions_, held_out_losses_ : ndarray
        Each training row's prediction and loss while its group was left out.

    Examples
    --------
    >>> import numpy as np
    >>> from bandpick import KernelRegressor
    >>> X = np.linspace(-2, 2, 41)[:, None]
    >>> model = KernelRegressor().fit(X, X[:, 0] ** 2)
    >>> model.description_, model.predict([[1.4]]).round(1)
    ('a nonlinear kernel model', array([2.]))
    """

    _LINEAR_NAME = "ridge regression"
    _GEOMETRIES = QUANTITY_GEOMETRIES

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to one or several targets. Rows with one label in `groups` are left out together in tuning."""
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        Y = y.reshape(len(X), -1)
        self._flat, self._target_mean, self._target_scale = y.ndim == 1, Y.mean(axis=0), Y.std(axis=0)
        held_out = self._fit(X, (Y - self._target_mean) / self._target_scale, groups)
        self.held_out_predictions_ = held_out.reshape(y.shape)
        return self

    def predict(self, X: Any) -> Floats:
        """Predict, in the shape that `y` had."""
        outputs = self._outputs(X)
        return outputs[:, 0] if self._flat else outputs

    def _read_out(self, fit: Fit, Y: Floats) -> tuple[Floats, Floats, Floats]:
        return np.diag(self._target_scale), self._target_mean, (fit.residuals**2).sum(axis=1)


@exportable
class KernelClassifier(LargestOutputWins, _KernelModel):
    """Regularised linear discriminant analysis, plus a Gaussian kernel where that clearly helps.

    It fits a `KernelRegressor` to one indicator per class, and then a discriminant analysis to the predicted
    indicators.

    Parameters
    ----------
    max_landmarks : int, default=400
        As for `KernelRegressor`.
    metric : {"error_rate", "balanced_error", "f1_macro"} or None, default=None
        What the predictions will be judged by. With the last two, all classes get the same prior probability.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    nonlinear_, n_landmarks_, description_, held_out_predictions_, held_out_losses_
        As for `KernelRegressor`.

    Examples
    --------
    >>> import numpy as np
    >>> from bandpick import KernelClassifier
    >>> X = np.linspace(-2, 2, 41)[:, None]
    >>> KernelClassifier().fit(X, np.where(abs(X[:, 0]) < 1, "inner", "outer")).predict([[-1.5], [0], [1.5]]).tolist()
    ['outer', 'inner', 'outer']
    """

    _LINEAR_NAME = "linear discriminant analysis"
    _GEOMETRIES = CLASS_GEOMETRIES

    def __init__(self, max_landmarks: int = 400, metric: str | None = None) -> None:
        super().__init__(max_landmarks)
        self.metric = metric

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to two or more classes. Rows with one label in `groups` are left out together in tuning."""
        X = check_spectra(X, self)
        labels = check_labels(y, len(X))
        self.classes_, codes = number_classes(labels)
        held_out = self._fit(X, np.eye(len(self.classes_))[codes], groups)
        self.held_out_predictions_ = self.classes_[held_out.argmax(axis=1)]
        return self

    def _read_out(self, fit: Fit, Y: Floats) -> tuple[Floats, Floats, Floats]:
        return class_read_out(fit.fitted, Y - fit.residuals, Y, self.metric)
