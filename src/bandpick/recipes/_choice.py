"""`Choice`: several recipes, of which validation within the training rows picks one."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from bandpick._fingerprint import fingerprint
from bandpick.criteria import CRITERIA
from bandpick.data import Dataset
from bandpick.recipes._estimators import inner_splits
from bandpick.recipes._recipe import FittedRecipe, Memo, Recipe
from bandpick.recipes._selection import Size
from bandpick.validation import clear_winner


@dataclass(frozen=True, eq=False)
class Choice:
    """It is fitted like a recipe, so a study validates the choosing together with all else.

    Each option selects once, on all training rows. The options' models are then cross-validated on the same folds.

    Attributes
    ----------
    options : tuple of Recipe
        The first is the one to fall back on.
    metric : str
        The key of the criterion that compares them.
    caution : float
        By how many standard errors another option must beat the first.
    """

    options: tuple[Recipe, ...]
    metric: str
    caution: float = 0.0

    @property
    def name(self) -> str:
        """The options, in words."""
        return "the best of: " + "; ".join(option.name for option in self.options)

    @property
    def fingerprint(self) -> str:
        """A digest of all that decides the result at a given size."""
        return fingerprint([option.fingerprint for option in self.options], type(self), self.metric, self.caution)

    def with_size(self, size: Size | None, largest: Any = None) -> Self:
        """The same choice at another size."""
        return replace(self, options=tuple(option.with_size(size, largest) for option in self.options))

    def fit(self, dataset: Dataset, seed: int, memo: Memo | None = None) -> FittedRecipe:
        """The best option, fitted on all rows of `dataset`."""
        memo = {} if memo is None else memo
        fits = [option.fit(dataset, seed, memo) for option in self.options]
        splits, y = inner_splits(fits[0].prepared.rows), np.asarray(dataset.y)
        losses = np.array([CRITERIA[self.metric].losses(y, fit.cross_validate(splits)) for fit in fits])
        return fits[clear_winner(losses, dataset.design.inner.units, self.caution)]


Candidate: TypeAlias = Recipe | Choice


def one_of(options: list[Recipe], metric: str, caution: float = 0.0) -> Candidate:
    """A choice among the options, or the only one."""
    return options[0] if len(options) == 1 else Choice(tuple(options), metric, caution)
