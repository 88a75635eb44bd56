"""The scikit-learn pipeline that a user gets."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data import Columns


def never_negative(y: Any) -> Mask:
    """Which of the quantities in `y` have no negative value. No prediction of those is negative either."""
    return np.nanmin(np.asarray(y, dtype=float).reshape(len(y), -1), axis=0) >= 0


def floored(predicted: Any, targets: Mask | None) -> Any:
    """The predictions, with 0 in place of those that are negative for the marked targets."""
    return predicted if targets is None else np.where(targets & (predicted < 0), 0.0, predicted)


def _by_label(name: str) -> Callable[..., Any]:
    @available_if(lambda self: hasattr(super(LabelledPipeline, self), name))
    def method(self: "LabelledPipeline", X: Any, *arguments: Any, **keywords: Any) -> Any:
        return getattr(super(LabelledPipeline, self), name)(self._in_order(X), *arguments, **keywords)

    return method


class LabelledPipeline(Pipeline):
    """A fitted pipeline that matches the columns of a frame to those of its training data by their labels.

    It predicts no negative value for the targets that `never_negative_` marks.
    """

    never_negative_: Mask | None = None

    # The training columns, those of them that a frame must have, and the values that stand in for the others.
    _inputs: tuple[Columns, Indices, Floats] | None = None

    predict_proba, transform = _by_label("predict_proba"), _by_label("transform")
    predict_log_proba, decision_function = _by_label("predict_log_proba"), _by_label("decision_function")

    @available_if(lambda self: hasattr(super(), "predict"))
    def predict(self, X: Any, **params: Any) -> Any:
        """The predictions of the last step."""
        return floored(super().predict(self._in_order(X), **params), self.never_negative_)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Any:
        """The score of the last step, or R² of the predictions where those are kept from being negative."""
        if self.never_negative_ is not None:
            return r2_score(y, self.predict(X), sample_weight=sample_weight)
        return super().score(self._in_order(X), y, sample_weight, **params)

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit afresh, as any pipeline does."""
        self._inputs = None
        super().fit(X, y, **params)
        self.never_negative_ = never_negative(y) if is_regressor(self) else None
        return self

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        if isinstance(index, slice) and self._inputs and part.steps[:1] == self.steps[:1]:
            columns, _, usual = self._inputs
            part._inputs = columns, np.arange(columns.count), usual  # the first steps may give out any column
        return part

    def _in_order(self, X: Any) -> Any:
        if self._inputs is None or not isinstance(X, pd.DataFrame):
            return X
        columns, needed, usual = self._inputs
        if not columns.are_labelled or X.columns.equals(pd.RangeIndex(X.shape[1])):
            return X.to_numpy()
        values = np.tile(usual, (len(X), 1))
        values[:, needed] = X.iloc[:, columns.locate(needed, X.columns)].to_numpy(dtype=float, na_value=np.nan)
        return values
