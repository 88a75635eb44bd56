"""What a `pls` argument and its parameter grid ask of the engine."""

from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import ParameterGrid
from sklearn.utils import get_tags

from bandpick._arrays import Floats, holds_classes
from bandpick.models import PLS, PLSDA, check_discrete, check_targets


class Setting(NamedTuple):
    """One model that a scorer may choose."""

    n_components: int
    scale: bool


def has_classes(model: Any, y: Any) -> bool:
    """The model says whether `y` holds classes, or if it does not say, the type of `y`."""
    kind = get_tags(model).estimator_type if hasattr(model, "__sklearn_tags__") else None
    return kind == "classifier" or (kind != "regressor" and y is not None and holds_classes(y))


def targets_for(model: Any, y: Any, n_samples: int) -> Floats | pd.Categorical:
    """`y`, checked, as floats or as classes."""
    classes = has_classes(model, y)
    values = check_targets(y, n_samples, classes=classes)
    return pd.Categorical(check_discrete(values)) if classes else values


def settings_of(pls: Any, grid: Any) -> list[Setting]:
    """Every model that `pls` with any parameters of `grid` may turn out to be, the simplest first."""
    pls = PLS() if pls is None else pls
    if not isinstance(pls, PLS | PLSDA | PLSRegression):
        raise ValueError(
            f"pls must be PLS, PLSDA or scikit-learn's PLSRegression, not {pls!r}. "
            "To select for another model, use StepwiseSelection, or `estimator` where the selector has it."
        )
    try:
        variants = [clone(pls).set_params(**point) for point in ParameterGrid(grid)] if grid else [pls]
    except (TypeError, ValueError) as error:
        raise ValueError(f"model_hyperparams must be a grid of parameters of {pls!r}: {error}") from error
    ours = [PLS(one.n_components, scale=one.scale) if isinstance(one, PLSRegression) else one for one in variants]
    return sorted({Setting(count, bool(one.scale)) for one in ours for count in one._component_counts()})
