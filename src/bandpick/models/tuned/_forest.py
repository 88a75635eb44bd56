"""Random forests. Their usual settings are hard to improve on, so they need no search."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from bandpick._arrays import Floats, Indices
from bandpick.criteria import Loss
from bandpick.models._protocols import exportable
from bandpick.models.tuned._base import Tuned, TunedClassifier, TunedRegressor

_TREES, _MOST_ROWS_PER_TREE = 100, 5000


class _TunedForest(Tuned):
    """Trees compare in single precision, so standardised columns keep differences that raw ones could lose."""

    _description = "a random forest"
    _forest: Any

    def _settings(self, n_rows: int) -> dict[str, Any]:
        rows = _MOST_ROWS_PER_TREE if n_rows > _MOST_ROWS_PER_TREE else None
        return {"n_estimators": _TREES, "max_samples": rows, "random_state": self.random_state}

    def _model_steps(self) -> list[Any]:
        return [self._forest]


@exportable
class TunedForestClassifier(TunedClassifier, _TunedForest):
    """A random forest of 100 classification trees, each grown on a bootstrap sample of at most 5,000 rows.

    Parameters
    ----------
    metric : {"error_rate", "balanced_error", "f1_macro"} or None, default=None
        With the last two, the rows are weighted so that all classes count alike. A leaf then holds at least 3 rows,
        because weights change nothing in a leaf that holds one class.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    description_ : str
    """

    def _fit(self, Z: Floats, y: Indices, groups: Indices, criterion: Loss) -> None:
        weighting = {"class_weight": "balanced", "min_samples_leaf": 3} if criterion.per_class else {}
        self._forest = RandomForestClassifier(**self._settings(len(Z)), **weighting).fit(Z, y)

    def _predict(self, Z: Floats) -> Indices:
        return self._forest.predict(Z)


@exportable
class TunedForestRegressor(TunedRegressor, _TunedForest):
    """A random forest of 100 regression trees, each grown on a bootstrap sample of at most 5,000 rows.

    A split chooses among a third of the columns, but at least 3 and at most 50. A leaf holds at least 2 rows.

    Parameters
    ----------
    metric : {"rmse", "mae"} or None, default=None
        Both give the same forest.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    description_ : str
    """

    def _fit(self, Z: Floats, y: Floats, groups: Indices, criterion: Loss) -> None:
        n_columns = min(max(Z.shape[1] // 3, 3), 50, Z.shape[1])
        forest = RandomForestRegressor(**self._settings(len(Z)), max_features=n_columns, min_samples_leaf=2)
        self._forest = forest.fit(Z, y[:, 0] if y.shape[1] == 1 else y)

    def _predict(self, Z: Floats) -> Floats:
        return self._forest.predict(Z).reshape(len(Z), -1)
