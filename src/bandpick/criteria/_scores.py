"""Criteria that question a fitted model, as scikit-learn's scorers do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import check_scoring

from bandpick._arrays import Floats
from bandpick.criteria._criterion import Criterion

_CLASSES_COUNT_ALIKE = ("balanced_accuracy", "f1_macro", "recall_macro", "precision_macro", "jaccard_macro")


@dataclass(eq=False)
class Score(Criterion):
    """A `scoring` argument: the name of a score, a function of (model, X, y), or None for the model's own `score`."""

    scoring: Any
    greater_is_better = True

    def __post_init__(self) -> None:
        if isinstance(self.scoring, list | tuple | set | dict):
            raise ValueError("scoring must be one score, such as 'accuracy': a search can follow only one.")

    @property
    def per_class(self) -> bool:
        """Whether each class is known to count alike, and not each row."""
        return self.scoring in _CLASSES_COUNT_ALIKE

    def scorer(self, model: Any) -> Callable[[Any, Any, Any], float]:
        """The function that scores a fitted model of this kind on rows and their targets."""
        return check_scoring(model, self.scoring)


@dataclass(frozen=True, eq=False)
class BrierScore:
    """The negative mean squared error of the probabilities of `classes`. Unlike an error rate, it hardly ever ties.

    A model without probabilities gives 1 to the class that it predicts.
    """

    classes: NDArray[Any]

    def __call__(self, model: Any, X: Any, y: NDArray[Any]) -> float:
        if hasattr(model, "predict_proba"):
            shares = model.predict_proba(X) @ self._indicators(model.classes_)
        else:
            shares = self._indicators(model.predict(X))
        return -float(np.mean((shares - self._indicators(y)) ** 2))

    def _indicators(self, labels: Any) -> Floats:
        return (np.asarray(labels)[:, None] == self.classes).astype(float)
