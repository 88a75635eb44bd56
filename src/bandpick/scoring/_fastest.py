"""Which scorer a problem gets. A setting that no fast path is known to reproduce takes the general one."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from bandpick.criteria import BrierScore
from bandpick.models import PLS
from bandpick.scoring._class_scores import CLASS_SCORES
from bandpick.scoring._discriminant import BrierShortcut, DiscriminantShortcut
from bandpick.scoring._interface import Scorer
from bandpick.scoring._least_squares import SQUARED_ERROR_SCORES, LeastSquaresShortcut
from bandpick.scoring._pls_shortcut import PLSShortcut
from bandpick.scoring._refit import RefitScorer


def fastest_scorer(general: RefitScorer) -> Scorer:
    """A scorer with the picks and scores of `general`. Subclasses may do anything, so types must match exactly."""
    problem = general.problem
    if problem.fit_params or problem.in_place or not _is_finite_array(problem.X) or problem.y is None:
        return general
    model, standardize = _behind_scaler(problem.estimator)
    if type(model) is LinearDiscriminantAnalysis:
        return _discriminant(general, model)
    if problem.criterion.scoring not in SQUARED_ERROR_SCORES or not _is_finite_array(problem.y):
        return general
    if type(model) in (PLS, PLSRegression):
        return _pls(general, model, standardize)
    return _least_squares(general, model, standardize)


def _discriminant(general: RefitScorer, model: Any) -> Scorer:
    scoring, has_one_target = general.problem.criterion.scoring, general.problem.y.ndim == 1
    if not (has_one_target and _is_default(model, but=("tol", "store_covariance")) and _is_not_negative(model.tol)):
        return general
    if isinstance(scoring, BrierScore):
        return BrierShortcut(general, tol=model.tol)
    return DiscriminantShortcut(general, tol=model.tol) if scoring in tuple(CLASS_SCORES) else general


def _least_squares(general: RefitScorer, model: Any, standardize: bool) -> Scorer:
    if type(model) is LinearRegression and _is_default(model, but=("tol", "copy_X", "n_jobs")):
        tol = getattr(model, "tol", 0.0)  # new in scikit-learn 1.7
        if _is_not_negative(tol):
            return LeastSquaresShortcut(general, alpha=0, cutoff=tol, standardize=standardize)
    is_ridge = type(model) is Ridge and _is_default(model, but=("alpha", "solver", "copy_X", "random_state"))
    if is_ridge and model.solver in ("auto", "cholesky") and _is_not_negative(model.alpha):
        return LeastSquaresShortcut(general, alpha=model.alpha, cutoff=None, standardize=standardize)
    return general


def _pls(general: RefitScorer, model: Any, standardize: bool) -> Scorer:
    """`PLS()` chooses its components inside each training fold, which one pass of the engine does not reproduce."""
    count, y = model.n_components, general.problem.y
    is_fixed = isinstance(count, Integral) and int(count) >= 1 and isinstance(model.scale, bool)
    if is_fixed and y.size == len(y) and _is_default(model, but=("n_components", "scale", "max_components", "cv")):
        scale = model.scale or standardize
        return PLSShortcut(general, n_components=int(count), scale=scale, stops_at_rank=type(model) is PLS)
    return general


def _behind_scaler(estimator: Any) -> tuple[Any, bool]:
    """The model, and whether its columns are standardised first. All these models centre for themselves."""
    if type(estimator) is Pipeline:
        *before, model = (step for _, step in estimator.steps)
        if not before or (len(before) == 1 and type(before[0]) is StandardScaler):
            return model, bool(before and before[0].with_std)
    return estimator, False


def _is_finite_array(values: Any) -> bool:
    if not isinstance(values, np.ndarray):
        return False
    return values.dtype.kind in "iu" or (values.dtype in (np.float32, np.float64) and bool(np.isfinite(values).all()))


def _is_default(model: Any, but: tuple[str, ...]) -> bool:
    """Whether all other parameters, those of later versions of scikit-learn too, have their defaults."""
    defaults = type(model)().get_params()
    others = ((value, defaults[name]) for name, value in model.get_params(deep=False).items() if name not in but)
    return all(type(value) is type(default) and value == default for value, default in others)


def _is_not_negative(number: Any) -> bool:
    return isinstance(number, Real) and 0 <= float(number) < np.inf
