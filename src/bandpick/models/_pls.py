"""Partial least squares as scikit-learn estimators, on the engine."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import Floats, Indices, number_classes
from bandpick.models._largest_output import LargestOutputWins
from bandpick.models._protocols import exportable, whole_groups
from bandpick.models._validation import check_count, check_labels, check_spectra, check_targets
from bandpick.validation import resolve_folds


def indicators(labels: np.ndarray) -> Floats:
    """A column of 0 and 1 for each class in sorted order. Of two classes, the second's column says it all."""
    classes, codes = number_classes(labels)
    return np.eye(len(classes))[codes][:, 1 if len(classes) == 2 else 0 :]


def first_minimum(errors: Floats) -> Indices:
    """Position of the least error along the last axis; of those equal to within rounding, the first."""
    return (errors <= errors.min(axis=-1, keepdims=True) * (1 + 1e-9)).argmax(axis=-1)


class _PLSBase(BaseEstimator):
    def __init__(
        self, n_components: int | None = None, max_components: int = 15, scale: bool = True, cv: Any = 5
    ) -> None:
        self.n_components = n_components
        self.max_components = max_components
        self.scale = scale
        self.cv = cv

    def _component_counts(self) -> range:
        """The numbers of components to choose among, after checking the settings."""
        if not isinstance(self.scale, bool | np.bool_):
            raise ValueError(f"scale must be True or False, not {self.scale!r}.")
        if self.n_components is None:
            return range(1, check_count("max_components", self.max_components) + 1)
        return range(check_count("n_components", self.n_components), self.n_components + 1)

    def _fit(self, X: Floats, Y: Floats, error_weights: Floats, y: Any, groups: Any) -> None:
        from bandpick.engine import Engine

        count = min(self._component_counts()[-1], *X.shape)
        splits = resolve_folds(self.cv, X, y, groups) if self.n_components is None else []
        engine = Engine(X, Y, scale=self.scale, error_weights=error_weights, splits=splits)
        everything = np.arange(X.shape[1])[None]
        if splits:
            count = int(first_minimum(engine.press(everything, count)[0].sum(axis=0))) + 1
        fits = engine.fit(everything, np.array([count]))
        self.n_components_ = int(np.count_nonzero(fits.explained >= 0))
        self.coef_ = fits.coefficients[0, 0] * fits.inverse_scale[0, 0]
        self.intercept_ = Y.mean(axis=0) - self.coef_ @ X.mean(axis=0)

    def _outputs(self, X: Any) -> Floats:
        check_is_fitted(self)
        return check_spectra(X, self, reset=False) @ self.coef_.T + self.intercept_

    def _as_steps(self) -> list[dict[str, Any]]:
        return [{"step": "linear", "coefficients": self.coef_, "intercepts": self.intercept_}]


@exportable
class PLS(MultiOutputMixin, RegressorMixin, _PLSBase):
    """Partial least squares regression that picks its number of components and stops at the rank of the data.

    Parameters
    ----------
    n_components : int or None, default=None
        None takes the number with the least cross-validated error.
    max_components : int, default=15
        The most components to try.
    scale : bool, default=True
        Whether to divide each column and target by its standard deviation. They are always centred.
    cv : int, splitter or iterable of splits, default=5
        A number means `InterleavedKFold`.

    Attributes
    ----------
    n_components_ : int
    coef_ : ndarray of shape (n_targets, n_features)
    intercept_ : ndarray of shape (n_targets,)
        The prediction is `X @ coef_.T + intercept_`, in the units of the data.

    Examples
    --------
    >>> from bandpick import PLS
    >>> PLS(n_components=2).fit([[0, 1], [1, 0], [2, 2], [3, 1]], [1, 2, 6, 7]).coef_.round(6)
    array([[2., 1.]])
    """

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to one or several targets. Rows with one label in `groups` stay together in cross-validation."""
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        Y = y.reshape(len(X), -1)
        self._fit(X, Y, 1 / Y.var(axis=0), y, groups)
        self._flat = y.ndim == 1
        return self

    def predict(self, X: Any) -> Floats:
        """Predict, in the shape that `y` had."""
        outputs = self._outputs(X)
        return outputs[:, 0] if self._flat else outputs


@exportable
class PLSDA(LargestOutputWins, _PLSBase):
    """PLS discriminant analysis: `PLS` on an indicator for each class, of which the largest wins.

    The parameters are those of `PLS`. Components are chosen by the squared error of the indicators, which, unlike the
    error rate, does not tie on small data.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    n_components_ : int
    coef_ : ndarray of shape (n_classes, n_features)
    intercept_ : ndarray of shape (n_classes,)
    """

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to two or more classes. Rows with one label in `groups` stay together in cross-validation."""
        X = check_spectra(X, self)
        labels = check_labels(y, len(X))
        self.classes_, codes = number_classes(labels)
        Y = indicators(codes)
        self._fit(X, Y, np.ones(Y.shape[1]), pd.Categorical(codes), groups)
        if len(self.classes_) == 2:
            self.coef_ = np.vstack([-self.coef_, self.coef_])
            self.intercept_ = np.hstack([1 - self.intercept_, self.intercept_])
        return self
