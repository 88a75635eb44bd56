"""From a study's arguments to its recipes: one for each method and each baseline."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from bandpick.criteria import Loss
from bandpick.data import Dataset
from bandpick.models import model_named, model_names
from bandpick.models.derived import GapFiller, dates_of
from bandpick.recipes import _automatic
from bandpick.recipes._baselines import (
    EVENLY_SPACED,
    FULL_SPECTRUM,
    NO_MODEL,
    RANDOM_BANDS,
    EvenlySpaced,
    Guess,
    RandomColumns,
)
from bandpick.recipes._choice import Candidate, one_of
from bandpick.recipes._recipe import Recipe


@dataclass(frozen=True)
class Lineup:
    """What all the recipes for one data set have in common.

    Attributes
    ----------
    models : list
        The models to choose from, as `models_of` gives them.
    preprocessing : tuple of transformers, or None to choose it inside each training set
    tunes_reference : bool
        Whether the full spectrum also gets an expert's choices.
    fgroups : list, optional
        The group of each column, if sizes count groups.
    columns_per_index : int
        2 where sizes count indices of two bands.
    has_gaps : bool
        Whether to expect gaps even if `dataset` has none, as when its test set does.
    """

    dataset: Dataset
    criterion: Loss
    models: list[Any]
    device: tuple[Any, ...] = ()
    preprocessing: tuple[Any, ...] | None = ()
    tunes_reference: bool = False
    fgroups: list[Any] | None = None
    columns_per_index: int = 1
    has_gaps: bool = False

    @cached_property
    def column_groups(self) -> dict[Any, list[int]] | None:
        """The columns of each group. Dates come in order of time, and other groups as the columns have them."""
        if self.fgroups is None:
            return None
        times = dates_of([str(label) for label in self.dataset.columns.labels], self.fgroups)
        groups: dict[Any, list[int]] = {}
        for column in np.argsort(times, kind="stable").tolist():
            groups.setdefault(self.fgroups[column], []).append(column)
        return groups

    @cached_property
    def gap_filler(self) -> GapFiller | None:
        """The step that fills gaps, if the data have any."""
        if not self.has_gaps and not np.isnan(self.dataset.X).any():
            return None
        if self.device or self.preprocessing:
            raise ValueError(
                "The data have gaps (NaN), which preprocessing and devices cannot take. Leave those out, since the "
                "named models scale their inputs, or fill the gaps first."
            )
        return GapFiller.for_columns(list(self.dataset.columns.labels), self.fgroups)

    def recipes(self, selectors: dict[str, Any], searched_size: int | None = None) -> dict[str, Candidate]:
        """The four baselines and the methods, by name and without a size."""
        groups = None if self.column_groups is None else list(self.column_groups.values())
        return {
            FULL_SPECTRUM: self._reference(),
            NO_MODEL: Recipe(model=Guess(self.criterion.key)),
            EVENLY_SPACED: self.candidate(EvenlySpaced(groups=groups, each=self.columns_per_index)),
            RANDOM_BANDS: self.candidate(RandomColumns(groups=groups, each=self.columns_per_index)),
            **{name: self.candidate(selector, searched_size) for name, selector in selectors.items()},
        }

    def candidate(self, selector: Any, searched_size: int | None = None) -> Candidate:
        """The recipe for one selector. None keeps all that the device reads."""
        base = Recipe(selector, None, None, self.preprocessing or (), self.device, self.gap_filler, searched_size)
        recipes = [replace(base, model=model) for model in self.models]
        if self.preprocessing is None:
            return _automatic.with_automatic_preprocessing(recipes, self.dataset, self.criterion.key)
        return one_of(recipes, self.criterion.key)

    def _reference(self) -> Candidate:
        plain = replace(self, device=()).candidate(None)
        if not self.tunes_reference:
            return plain
        return _automatic.tuned_reference(list(plain.options), self.dataset, self.criterion.key)


def models_of(model: Any, dataset: Dataset, criterion: Loss) -> list[Any]:
    """The estimators that a `model` argument stands for. None stays None, which is the selector's own PLS."""
    if model is None:
        return [None]
    items = list(model) if isinstance(model, list | tuple) else [model]
    if not items:
        raise ValueError(f"model is an empty list. {_valid_models(dataset)}")
    return [estimator for item in items for estimator in _estimators(item, dataset, criterion)]


def _estimators(item: Any, dataset: Dataset, criterion: Loss) -> list[Any]:
    if isinstance(item, str):
        name = item.strip().lower()
        if "," in name:
            return models_of(name.split(","), dataset, criterion)
        if name == "auto":
            return _automatic.automatic_models(dataset, criterion.key)
        if name in model_names(dataset.classes):
            return [model_named(name, dataset.classes, criterion.key)]
        if name in model_names(not dataset.classes):
            raise ValueError(_wrong_kind(repr(item), dataset))
        raise ValueError(f"There is no model {item!r}. {_valid_models(dataset)}")
    if isinstance(item, type):
        raise TypeError(f"model must be an instance: write {item.__name__}(), not {item.__name__}.")
    if not (hasattr(item, "fit") and hasattr(item, "predict")):
        raise TypeError(f"model needs the methods fit and predict, which {item!r} lacks. {_valid_models(dataset)}")
    if hasattr(item, "__sklearn_tags__") and (is_regressor if dataset.classes else is_classifier)(item):
        raise ValueError(_wrong_kind(type(item).__name__, dataset))
    return [item]


def _wrong_kind(name: str, dataset: Dataset) -> str:
    if dataset.classes:
        return f"The model {name} predicts a quantity, but the target holds classes. {_valid_models(dataset)}"
    whole = (np.asarray(dataset.y) % 1 == 0).all()
    remedy = " If its numbers are class labels, say so with `classes`." if whole else ""
    return f"The model {name} is a classifier, but the target is a quantity.{remedy} {_valid_models(dataset)}"


def _valid_models(dataset: Dataset) -> str:
    kind, estimator = ("classes", "classifier") if dataset.classes else ("a quantity", "regressor")
    names = ", ".join([*model_names(dataset.classes), "auto"])
    return f"For {kind}, `model` may be {names}, a scikit-learn {estimator}, or a list of these."
