"""The search that a study makes over groups of columns, unless it is given one."""

from collections.abc import Sequence
from typing import Any

from bandpick.criteria import Loss
from bandpick.models import model_named
from bandpick.selectors.stepwise._selector import StepwiseSelection

_SHORTLIST, _TREES = 3, 30  # a forest only has to rank a few candidates


def forward_search(models: Sequence[Any], criterion: Loss) -> StepwiseSelection:
    """A linear model ranks groups well for nearly any final model. Only a forest has a say in the search."""
    classes = criterion.for_classes
    if len(models) == 1 and isinstance(models[0], type(model_named("forest", classes))):
        forest = model_named("forest", classes, stand_in=True).set_params(n_estimators=_TREES, max_features="sqrt")
        return StepwiseSelection(forest, scoring=criterion.scoring, cv=3, shortlist=_SHORTLIST)
    return StepwiseSelection(
        model_named("lda" if classes else "ridge", classes, stand_in=True), scoring=criterion.scoring
    )
