"""What every selector is to scikit-learn."""

from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from bandpick._arrays import Mask
from bandpick.models import check_same_axis


class KeepsColumns(SelectorMixin, BaseEstimator):
    """A transformer that keeps the columns that `support_` marks, of data on the axis that it was fitted to."""

    support_: Mask

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns."""
        check_is_fitted(self)
        check_same_axis(self, X)
        return super().transform(with_uniform_labels(X))

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def with_uniform_labels(X: Any) -> Any:
    """scikit-learn refuses a frame that has both wavelengths and names as labels, unless all are text."""
    if isinstance(X, pd.DataFrame) and len({isinstance(label, str) for label in X.columns}) > 1:
        return X.rename(columns=str)
    return X
