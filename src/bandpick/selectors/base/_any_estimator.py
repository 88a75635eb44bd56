"""The `estimator` argument of the selectors that use only the errors of subsets, and no PLS coefficients."""

import copy
from typing import Any

from bandpick.criteria import Loss, criterion_for
from bandpick.models import model_named
from bandpick.selectors.base._tags import SharedKeywords, built_in


@built_in
class AnyEstimator(SharedKeywords):
    """A selector in which `estimator`, judged by `metric`, can take the place of PLS."""

    estimator: Any = None
    metric: str | None = None

    def _estimator_for_subsets(self) -> Any:
        estimator = self.estimator
        if estimator is None:
            if self.metric is not None:
                raise ValueError("metric judges an estimator, while PLS is judged by its RMSE. Give estimator too.")
            return None
        if self.pls is not None or self.model_hyperparams:
            raise ValueError(
                "estimator takes the place of PLS, so pls and model_hyperparams would have no effect. Leave them out. "
                "To tune the estimator for each subset, wrap it in GridSearchCV."
            )
        if isinstance(estimator, str) and estimator == "lda":
            return model_named(estimator, classes=True, stand_in=True)
        if isinstance(estimator, type) or not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise ValueError(
                f"estimator must be 'lda' or an object with fit and predict, such as SVC(): {estimator!r}."
            )
        return estimator


def with_metric(selector: Any, criterion: Loss) -> Any:
    """The selector, or if it has an `estimator` and no `metric` of its own, a copy that judges by `criterion`.

    The default criteria change nothing: the RMSE is the selector's default too, and that of the class indicators
    stands in for the error rate, on which subsets tie.
    """
    inner = getattr(selector, "selector", selector)  # of a PseudoIntervalSelector
    is_open = isinstance(inner, AnyEstimator) and inner.estimator is not None and inner.metric is None
    if not is_open or criterion == criterion_for(None, criterion.for_classes):
        return selector
    selector = copy.deepcopy(selector)
    getattr(selector, "selector", selector).metric = criterion.key
    return selector
