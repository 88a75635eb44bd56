"""What the named models share: their parameters, the scaling of inputs and targets, and the rows they tune on."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import Floats, Indices, Split, number_classes, varies
from bandpick.criteria import Loss, criterion_for
from bandpick.models._protocols import whole_groups
from bandpick.models._validation import check_labels, check_spectra, check_targets
from bandpick.validation import ValidationDesign, group_numbers, resolve_folds

_FEWEST_PER_CLASS = 6  # rows that a subsample keeps of each class, so that rare classes still count in tuning


class Tuned(BaseEstimator):
    """A model of standardised columns. A subclass writes `_fit`, `_predict` and `_model_steps`."""

    _description: str

    def __init__(self, metric: str | None = None, random_state: Any = None) -> None:
        self.metric = metric
        self.random_state = random_state

    def _fit(self, Z: Floats, y: NDArray[Any], groups: Indices, criterion: Loss) -> None:
        """Fit to standardised columns, and to class numbers or a matrix of standardised targets."""
        raise NotImplementedError

    def _predict(self, Z: Floats) -> NDArray[Any]:
        """Predict what `_fit` was given as `y`."""
        raise NotImplementedError

    def _model_steps(self) -> list[Any]:
        """`_predict`, as steps or scikit-learn estimators to export."""
        raise NotImplementedError

    def _fit_standardised(self, X: Floats, y: NDArray[Any], groups: Any, *, classes: bool) -> Self:
        criterion = criterion_for(self.metric, classes)
        # A constant column gets the factor 0, so that its rounding errors are not magnified.
        self._means, self._factors = X.mean(axis=0), 1 / np.where(varies(X), X.std(axis=0), np.inf)
        self._fit((X - self._means) * self._factors, y, group_numbers(groups, len(X)), criterion)
        self.description_ = self._description
        return self

    def _standardised(self, X: Any) -> Floats:
        check_is_fitted(self)
        return (check_spectra(X, self, reset=False) - self._means) * self._factors

    def _as_steps(self) -> list[Any]:
        return [{"step": "scale", "means": self._means, "factors": self._factors}, *self._model_steps()]

    def _tuning_rows(self, y: NDArray[Any], most: int) -> Indices:
        """All rows, or a random subsample of `most` rows in which the classes keep their shares."""
        if len(y) <= most:
            return np.arange(len(y))
        order = check_random_state(self.random_state).permutation(len(y))
        classes = y[order] if isinstance(self, ClassifierMixin) else np.zeros(len(y), dtype=np.intp)
        turn = pd.Series(classes).groupby(classes).cumcount().to_numpy()
        share_taken = (turn - _FEWEST_PER_CLASS) / np.bincount(classes)[classes]
        return np.sort(order[np.argsort(share_taken, kind="stable")[:most]])

    def _tuning_folds(self, Z: Floats, y: NDArray[Any], groups: Indices, most: int) -> list[Split]:
        """Up to `most` folds. With a single group there are none, and the model keeps its default settings."""
        n_folds = ValidationDesign(len(Z), groups).fold_count(most)
        target = pd.Categorical(y) if isinstance(self, ClassifierMixin) else y
        return resolve_folds(n_folds, Z, target, groups) if n_folds > 1 else []


class TunedClassifier(ClassifierMixin, Tuned):
    """A named model for classes."""

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to two or more classes. Rows with one label in `groups` stay together in tuning."""
        X = check_spectra(X, self)
        labels = check_labels(y, len(X))
        self.classes_, numbers = number_classes(labels)
        return self._fit_standardised(X, numbers, groups, classes=True)

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the class."""
        winners = self._predict(self._standardised(X))
        return self.classes_[winners]


class TunedRegressor(MultiOutputMixin, RegressorMixin, Tuned):
    """A named model for quantities."""

    @whole_groups
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to one or several targets. Rows with one label in `groups` stay together in tuning."""
        X = check_spectra(X, self)
        y = check_targets(y, len(X), classes=False)
        Y = y.reshape(len(X), -1)
        self._flat, self._target_means, self._target_scales = y.ndim == 1, Y.mean(axis=0), Y.std(axis=0)
        return self._fit_standardised(X, (Y - self._target_means) / self._target_scales, groups, classes=False)

    def predict(self, X: Any) -> Floats:
        """Predict, in the shape that `y` had."""
        outputs = self._predict(self._standardised(X)) * self._target_scales + self._target_means
        return outputs[:, 0] if self._flat else outputs

    def _as_steps(self) -> list[Any]:
        in_units = {"step": "linear", "coefficients": np.diag(self._target_scales), "intercepts": self._target_means}
        return [*super()._as_steps(), in_units]
