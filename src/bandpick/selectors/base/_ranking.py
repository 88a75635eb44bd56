"""Methods whose ranking of the columns does not depend on the size, so that one fit serves all smaller sizes."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.utils import _safe_indexing

from bandpick._arrays import Indices
from bandpick.scoring import EngineScorer, settings_of
from bandpick.selectors.base._point import PointMethod
from bandpick.selectors.base._tags import NestedSizes


class RankingMethod(NestedSizes, PointMethod):
    """Its `_select` returns `by_ranking`. A study fits it at the largest size, and asks `_at_size` for the others."""

    def _at_size(self, size: int) -> Self:
        kept, y, splits, group = self._rows_of_chosen
        seen = np.flatnonzero(self._seen)
        ranking = np.concatenate([seen[self._history["column"]], np.flatnonzero(self.support_ & ~self._seen)])
        smaller = copy.copy(self)
        smaller.n_features_to_select, smaller.support_ = size, np.isin(np.arange(len(self.support_)), ranking[:size])
        kept = _safe_indexing(kept, np.flatnonzero(smaller.support_[self.support_]), axis=1)
        varying = np.asarray(kept, float)[:, self._seen[smaller.support_]]
        scorer = EngineScorer(varying, y, settings_of(self.pls, self.model_hyperparams), splits, group, self.n_jobs)
        smaller.best_model_ = scorer.fitted_model(scorer.all_columns, kept)
        return smaller

    def _fit_best_model(self, scorer: EngineScorer, chosen: Indices, kept: Any) -> Any:
        self._rows_of_chosen = kept, scorer.y, scorer.splits, scorer.group
        return super()._fit_best_model(scorer, chosen, kept)

    def __getstate__(self) -> dict[str, Any]:
        """A saved or copied selector holds no training rows."""
        return {name: value for name, value in super().__getstate__().items() if name != "_rows_of_chosen"}
