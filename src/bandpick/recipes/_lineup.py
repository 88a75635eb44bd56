"""From a study's arguments to its recipes: one for each method and each baseline."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bandpick.criteria import Loss
from bandpick.data import Dataset
from bandpick.models import model_named
from bandpick.models.derived import GapFiller
from bandpick.models.variation import Standards, Units
from bandpick.recipes import _automatic
from bandpick.recipes._baselines import (
    EVENLY_SPACED,
    FULL_SPECTRUM,
    NO_MODEL,
    RANDOM_BANDS,
    WHOLE_SENSOR,
    EvenlySpaced,
    Guess,
    RandomColumns,
)
from bandpick.recipes._choice import Candidate, one_of
from bandpick.recipes._recipe import Recipe
from bandpick.recipes._teacher import Teacher
from bandpick.selectable import Bands


@dataclass(frozen=True)
class Lineup:
    """What all the recipes for one data set have in common.

    Attributes
    ----------
    models : list
        The models to choose from, as `models_of` gives them.
    preprocessing : tuple of transformers, or None to choose it inside each training set
    tunes_reference : bool
        Whether the full spectrum gets the blend.
    selectable : Bands
        What sizes count.
    has_gaps : bool
        Whether to expect gaps even if `dataset` has none, as when its test set does.
    unlabelled : Dataset or None
        Rows without a target, to be taught on.
    units, standards
        As for `Recipe`. The full spectrum gets only the standards.
    """

    dataset: Dataset
    criterion: Loss
    models: list[Any]
    device: tuple[Any, ...] = ()
    preprocessing: tuple[Any, ...] | None = ()
    tunes_reference: bool = False
    selectable: Bands = field(default_factory=Bands)
    has_gaps: bool = False
    unlabelled: Dataset | None = None
    units: Units | None = None
    standards: Standards | None = None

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
        filler = GapFiller.for_columns(list(self.dataset.columns.labels), self.selectable.labels)
        return filler.set_params(only_if_better=True)

    @cached_property
    def teacher(self) -> Teacher:
        """One for all recipes, so that those of a split share its fit."""
        is_spectrum = not self.dataset.columns.are_named and self.gap_filler is None
        corrections = ["auto"] * is_spectrum + ([list(self.preprocessing)] if self.preprocessing else [])
        blend = model_named("blend", self.dataset.classes, self.criterion.key).set_params(corrections=corrections)
        return Teacher(blend, self.unlabelled, self.dataset.batches)

    def recipes(self, selectors: dict[str, Any], searched_size: int | None = None) -> dict[str, Candidate]:
        """The baselines and the methods, by name and without a size."""
        members, each = self.selectable.members, self.selectable.columns_each
        groups = members and list(members.values())
        return {
            FULL_SPECTRUM: self._reference(),
            NO_MODEL: Recipe(model=Guess(self.criterion.key)),
            EVENLY_SPACED: self.candidate(EvenlySpaced(groups=groups, each=each)),
            RANDOM_BANDS: self.candidate(RandomColumns(groups=groups, each=each)),
            **({WHOLE_SENSOR: self.candidate(None)} if self.selectable.device.is_real_sensor else {}),
            **{name: self.candidate(selector, searched_size) for name, selector in selectors.items()},
        }

    def candidate(self, selector: Any, searched_size: int | None = None, *, is_taught: bool = True) -> Candidate:
        """The recipe for one selector. None keeps all that the device reads."""
        base = Recipe(selector, None, None, self.preprocessing or (), self.device, self.gap_filler, searched_size)
        base = replace(base, units=self.units, standards=self.standards)
        recipes = [replace(base, model=model, teacher=self.teacher if is_taught else None) for model in self.models]
        if self.preprocessing is None:
            return _automatic.with_automatic_preprocessing(recipes, self.dataset, self.criterion.key)
        return one_of(recipes, self.criterion.key)

    def _reference(self) -> Candidate:
        plain = replace(self, device=(), units=None).candidate(None, is_taught=False)
        if self.tunes_reference:
            blend = Recipe(model=self.teacher.blend, gap_filler=self.gap_filler, standards=self.standards)
            return _automatic.tuned_reference(blend, plain.options, self.criterion.key)
        return plain
