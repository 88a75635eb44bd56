"""Support for a user's subclass, which implements `_fit` and sets `support_`."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from bandpick._arrays import Floats, Indices, Split
from bandpick.models import PLS, PLSDA
from bandpick.scoring import PLSScorer
from bandpick.selectors.base._interface import FitInputs
from bandpick.selectors.base._tags import SharedKeywords
from bandpick.validation import resolve_folds


class OwnFit(SharedKeywords):
    """Runs a subclass's `_fit`, and gives it access to the folds of the fit."""

    _fit_inputs: FitInputs  # only while `_fit` runs

    def evaluate(self, X: Any, y: Any, model: Any = None, do_cv: bool = True) -> tuple[float | None, Any]:
        """For use in `_fit`: the negative mean squared error on the fit's folds (None without `do_cv`), and the model.

        `model` is None for the selector's `pls`, or any regressor. `model_hyperparams` are tuned.
        """
        model = self.pls if model is None else model
        y, splits, groups = self._rows_like(X, y)
        if model is not None and not isinstance(model, PLS | PLSDA):
            if not (do_cv or self.model_hyperparams):
                return None, clone(model).fit(X, y)
            grid = self.model_hyperparams or {}
            search = GridSearchCV(model, grid, scoring="neg_mean_squared_error", cv=splits, error_score="raise").fit(
                X, y
            )
            return search.best_score_ if do_cv else None, search.best_estimator_
        scorer = PLSScorer(X, y, model, splits, groups, model_hyperparams=self.model_hyperparams)._scorer
        score = -float(scorer.score(scorer.all_columns[None]).fold_mse.mean()) if do_cv else None
        return score, scorer.best_model(scorer.all_columns).fit(X, y)

    def make_scorer(self, X: Any, y: Any) -> PLSScorer:
        """For use in `_fit`: a `PLSScorer` with the selector's model and threads, and the fit's folds."""
        y, splits, groups = self._rows_like(X, y)
        return PLSScorer(X, y, self.pls, splits, groups, self.n_jobs, model_hyperparams=self.model_hyperparams)

    def _fit(self, X: Floats, y: np.ndarray, *size: int) -> None:
        raise NotImplementedError(f"{type(self).__name__} must implement _fit, which sets support_.")

    def _run_own_fit(self, inputs: FitInputs, X: Floats, *size: int) -> Indices:
        """Call a user's `_fit` on copies of the data, and return the columns that it marks."""
        vars(self).pop("support_", None)
        self._fit_inputs = inputs
        try:
            self._fit(X.copy(), np.array(inputs.y), *size)
        finally:
            del self._fit_inputs
        support = np.asarray(vars(self).get("support_", []))
        if support.shape != X.shape[1:] or not np.isin(support, (0, 1)).all() or not support.any():
            raise ValueError(
                f"{type(self).__name__}._fit must set support_ to a boolean for each of the {X.shape[1]} columns "
                "that it is given, at least one of them True."
            )
        return np.flatnonzero(support)

    def _rows_like(self, X: Any, y: Any) -> tuple[Any, list[Split], Any]:
        """The targets, folds and groups for data that a user's `_fit` passes on."""
        inputs = vars(self).get("_fit_inputs")
        if inputs is not None and isinstance(inputs.y, pd.Categorical):
            y = pd.Categorical(y)
        if inputs is not None and len(X) == len(inputs.X):
            return y, inputs.splits, inputs.groups
        if inputs is not None and inputs.groups is not None:
            raise ValueError("With groups, pass on all rows in their order: those of a sample cannot be kept together.")
        return y, resolve_folds(self.n_cv_folds if self.cv is None else self.cv, X, y, None), None
