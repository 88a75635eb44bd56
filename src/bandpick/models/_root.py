"""`SquareRootTarget`: any regressor, fitted to the square root of a skewed target."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import Floats
from bandpick.models._protocols import groups_keyword
from bandpick.models._validation import check_spectra, check_targets


class SquareRootTarget(MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Fit `model` to the square root of the target, and square its predictions. A negative root counts as 0.

    It suits contents that are mostly small and sometimes large, with errors that grow with the content.

    Examples
    --------
    >>> from bandpick import PLS
    >>> SquareRootTarget(PLS(1)).fit([[1], [2], [3]], [1, 4, 9]).predict([[5], [-1]]).round(6)
    array([25.,  0.])
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to targets that are never negative. The model gets the `groups` if its `fit` names them."""
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        if y.min() < 0:
            raise ValueError(f"The target has no square root, since it goes down to {y.min():g}. Use the plain model.")
        keyword = groups is not None and groups_keyword(self.model)
        self.model_ = clone(self.model).fit(X, np.sqrt(y), **({keyword: groups} if keyword else {}))
        return self

    def predict(self, X: Any) -> Floats:
        """Predict, in the unit of the target."""
        check_is_fitted(self)
        return np.maximum(self.model_.predict(check_spectra(X, self, reset=False)), 0) ** 2

    def _as_steps(self) -> list[Any]:
        return [*(self.model_ if isinstance(self.model_, Pipeline) else [self.model_]), {"step": "square"}]
