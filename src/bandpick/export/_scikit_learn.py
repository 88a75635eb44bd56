"""scikit-learn's estimators as entries of steps. They are registered by name, so that none needs to be imported."""

import sys
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from bandpick._arrays import Floats

Entries = list[dict[str, Any]]

_PACKAGES = (
    "cross_decomposition decomposition discriminant_analysis ensemble linear_model model_selection preprocessing svm "
    "tree"
)


def library_name(estimator: Any) -> str:
    """Return the name of the estimator's class if scikit-learn offers that very class, and otherwise no text."""
    kind = type(estimator)
    imported = (sys.modules.get(f"sklearn.{package}") for package in _PACKAGES.split())
    return kind.__name__ if any(vars(package).get(kind.__name__) is kind for package in imported if package) else ""


def holds_rows(estimator: Any) -> bool:
    """Return whether it is a machine with a Gaussian kernel, whose support vectors are training rows."""
    return MODELS.get(library_name(estimator)) in (_svr, _svc) and estimator.kernel == "rbf"


def _dense(matrix: Any) -> Floats:
    return np.atleast_2d(matrix.toarray() if sparse.issparse(matrix) else matrix).astype(float)


def _linear(coefficients: Floats, intercepts: Any) -> dict[str, Any]:
    return {"step": "linear", "coefficients": coefficients, "intercepts": np.zeros(len(coefficients)) + intercepts}


def _scale(scaler: Any, means: Any, scales: Any) -> Entries:
    ones = np.ones(scaler.n_features_in_)
    means, scales = 0 if means is None else means, 1 if scales is None else scales
    return [{"step": "scale", "means": ones * means, "factors": ones / scales}]


def _projection(transformer: Any) -> Entries:
    """Read an affine `transform` from its results. A long stride keeps the offset from rounding the slopes."""
    stride, width = 2.0**40, transformer.n_features_in_
    origin = np.asarray(transformer.transform(np.zeros((1, width))))
    blocks = (stride * np.eye(min(256, width - start), width, start) for start in range(0, width, 256))
    ends = np.vstack([transformer.transform(block) for block in blocks])
    return [_linear(((ends - origin) / stride).T, origin[0])]


def _linear_regression(model: Any) -> Entries:
    return [_linear(_dense(model.coef_), model.intercept_)]


def _pls_regression(model: Any) -> Entries:
    at_zero = model.predict(np.zeros((1, model.n_features_in_))).ravel()  # its own intercept goes with centred columns
    return [_linear(_dense(model.coef_), at_zero)]


def _linear_classifier(model: Any) -> Entries:
    one_score_per_class = [_linear(np.array([[-1.0], [1.0]]), 0)] if len(model.classes_) == 2 else []
    return _linear_regression(model) + one_score_per_class


def _decisions(machine: Any, weights: Floats, intercepts: Floats) -> dict[str, Any]:
    centres = _dense(machine.support_vectors_)
    if machine.kernel == "linear":
        return _linear(weights @ centres, intercepts)
    # No public attribute holds the value that gamma="scale" stood for.
    kernel = {"step": "kernel", "centres": centres, "gamma": machine._gamma, "weights": weights}
    return kernel | {"coefficients": np.zeros((len(weights), centres.shape[1])), "intercepts": intercepts}


def _svr(machine: Any) -> Entries:
    return [_decisions(machine, _dense(machine.dual_coef_), machine.intercept_)]


def _svc(machine: Any) -> Entries:
    duals, n_classes = _dense(machine.dual_coef_), len(machine.classes_)
    if n_classes == 2:  # here scikit-learn turns the sign, so that a positive decision means the second class
        first_wins = _decisions(machine, -duals, -machine.intercept_)
        if machine.kernel == "linear":
            return [first_wins, _linear(np.array([[1.0], [-1.0]]), 0)]
        return [first_wins, {"step": "votes", "pairs": [[0, 1]]}]
    # Each support vector has one coefficient for each class but its own.
    owners, pairs = np.repeat(np.arange(n_classes), machine.n_support_), list(combinations(range(n_classes), 2))
    weights = np.array([np.select([owners == a, owners == b], [duals[b - 1], duals[a]]) for a, b in pairs])
    return [_decisions(machine, weights, machine.intercept_), {"step": "votes", "pairs": pairs}]


def _trees(model: Any) -> Entries:
    trees = [estimator.tree_ for estimator in getattr(model, "estimators_", [model])]
    columns, thresholds, left, right, values = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right", "value")
    )
    sizes = [tree.node_count for tree in trees]
    starts, splits = np.cumsum(sizes) - sizes, left >= 0
    # Leaves that hold one class are all alike, so equal leaves are stored once.
    leaves, leaf_numbers = np.unique(values[~splits].reshape(-1, values[0].size), axis=0, return_inverse=True)
    nodes = np.cumsum(splits) - 1
    nodes[~splits] = -1 - leaf_numbers.ravel()
    children = (np.column_stack([left, right]) + np.repeat(starts, sizes)[:, None])[splits]
    forest = {"roots": nodes[starts], "columns": columns[splits], "thresholds": thresholds[splits]}
    return [{"step": "trees", **forest, "children": nodes[children], "leaves": leaves}]


def _each(names: str, translate: Callable[[Any], Entries]) -> dict[str, Callable[[Any], Entries]]:
    return dict.fromkeys(names.split(), translate)


TRANSFORMERS: dict[str, Callable[[Any], Entries]] = {
    "StandardScaler": lambda scaler: _scale(scaler, scaler.mean_ if scaler.with_mean else None, scaler.scale_),
    "RobustScaler": lambda scaler: _scale(scaler, scaler.center_, scaler.scale_),
    "MaxAbsScaler": lambda scaler: _scale(scaler, None, scaler.scale_),
    "MinMaxScaler": lambda scaler: _scale(scaler, -scaler.min_ / scaler.scale_, 1 / scaler.scale_),
    **_each("PCA TruncatedSVD PLSRegression LinearDiscriminantAnalysis", _projection),
}

MODELS: dict[str, Callable[[Any], Entries]] = {
    **_each(
        "LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet ElasticNetCV Lars LarsCV LassoLars LassoLarsCV "
        "LassoLarsIC MultiTaskLasso MultiTaskLassoCV MultiTaskElasticNet MultiTaskElasticNetCV BayesianRidge "
        "ARDRegression HuberRegressor QuantileRegressor TheilSenRegressor SGDRegressor OrthogonalMatchingPursuit "
        "OrthogonalMatchingPursuitCV LinearSVR",
        _linear_regression,
    ),
    **_each(
        "LinearDiscriminantAnalysis LogisticRegression LogisticRegressionCV RidgeClassifier RidgeClassifierCV "
        "SGDClassifier LinearSVC",
        _linear_classifier,
    ),
    "PLSRegression": _pls_regression,
    **_each("SVR NuSVR", _svr),
    **_each("SVC NuSVC", _svc),
    **_each(
        "RandomForestClassifier RandomForestRegressor ExtraTreesClassifier ExtraTreesRegressor "
        "DecisionTreeClassifier DecisionTreeRegressor",
        _trees,
    ),
}

# The parameters of which only some values can be exported.
SETTINGS: dict[str, tuple[Any, ...]] = {"kernel": ("rbf", "linear"), "break_ties": (False,), "clip": (False,)}
