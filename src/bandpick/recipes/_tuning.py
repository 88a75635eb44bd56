"""Choices that are too many to refit in folds, and are narrowed down by models that validate themselves cheaply."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from bandpick._arrays import Floats, Split
from bandpick._fingerprint import fingerprint
from bandpick.criteria import CRITERIA
from bandpick.data import Dataset
from bandpick.models import PLS, PLSDA, SelfValidated, first_minimum, indicators, model_named
from bandpick.recipes._choice import Choice, one_of
from bandpick.recipes._estimators import inner_splits
from bandpick.recipes._recipe import FittedRecipe, Memo, Recipe
from bandpick.validation import clear_winner

Steps: TypeAlias = tuple[Any, ...]

_MOST_COMPONENTS = 25
CLEAR_GAIN = 0.2  # of the squared error, so about a tenth of the RMSE


class _Screening(Choice):
    """Its options are each model with each preprocessing. Ridge regression on all columns ranks the latter."""

    def _by_preprocessing(self) -> list[list[Recipe]]:
        found: dict[Steps, list[Recipe]] = {}
        for option in self.options:
            found.setdefault(option.preprocessing, []).append(option)
        return list(found.values())

    def _ridge_fits(self, dataset: Dataset, seed: int, memo: Memo) -> list[FittedRecipe]:
        """One for each preprocessing. All the methods and sizes of a split share them."""
        ridge, fits = model_named("kernel", dataset.classes, self.metric).set_params(max_landmarks=0), []
        for first, *_ in self._by_preprocessing():
            key = ("ridge", first.device, first.preprocessing)
            if key not in memo:
                memo[key] = replace(first, selector=None, model=ridge).fit(dataset, seed, memo)
            fits.append(memo[key])
        return fits


@dataclass(frozen=True, eq=False)
class PreprocessingChoice(_Screening):
    """Take the preprocessing that suits all columns best, if it clearly beats the first there and on its own bands.

    Selecting after each preprocessing would take several times as long, and the best of so many selections is often
    just the one that has fitted most noise.
    """

    def fit(self, dataset: Dataset, seed: int, memo: Memo | None = None) -> FittedRecipe:
        """The best option, fitted on all rows of `dataset`."""
        memo = {} if memo is None else memo
        options, ridges = self._by_preprocessing(), self._ridge_fits(dataset, seed, memo)
        best = _winner(ridges, self.caution, CLEAR_GAIN)
        if best:  # a correction needs more channels than the bands themselves, so the bands must gain from it too
            pair = [replace(options[place][0], model=ridges[0].recipe.model) for place in (0, best)]
            best *= _winner([recipe.fit(dataset, seed, memo) for recipe in pair], self.caution)
        return one_of(options[best], self.metric).fit(dataset, seed, memo)


@dataclass(frozen=True, eq=False)
class TunedReference(_Screening):
    """The best of an expert's PLS and of the study's models, with the first preprocessing or the most promising.

    PLS tries every preprocessing, with and without scaling, and up to 25 components.
    """

    @property
    def name(self) -> str:
        """The options, in words."""
        return "a tuned model"

    def fit(self, dataset: Dataset, seed: int, memo: Memo | None = None) -> FittedRecipe:
        """The best option, fitted on all rows of `dataset`."""
        memo = {} if memo is None else memo
        ridges, options, splits = self._ridge_fits(dataset, seed, memo), self._by_preprocessing(), inner_splits(dataset)
        promising = int(np.argmin([_held_out_losses(fit).mean() for fit in ridges]))
        finalists = [option for place in sorted({0, promising}) for option in options[place] if not _is_pls(option)]
        fits = [recipe.fit(dataset, seed, memo) for recipe in [*finalists, _best_pls(ridges, splits)]]
        if len(fits) == 1:
            return fits[0]
        error, ridge = partial(CRITERIA[self.metric].error, dataset.y), ridges[promising]
        # The kernel models know their leave-one-out error. Folds train on fewer rows, and ridge shows what that costs.
        handicap = error(ridge.cross_validate(splits)) - error(_held_out(ridge))

        def error_in_folds(fit: FittedRecipe) -> float:
            return error(fit.cross_validate(splits)) if (known := _held_out(fit)) is None else error(known) + handicap

        return min(fits, key=error_in_folds)


def _winner(fits: list[FittedRecipe], caution: float, least_gain: float = 0.0) -> int:
    """Which of some kernel models is best. It must beat the first by `caution` standard errors and by a share."""
    losses = np.array([_held_out_losses(fit) for fit in fits])
    return clear_winner(losses, fits[0].dataset.design.inner.units, caution, least_gain)


def _best_pls(fits: list[FittedRecipe], splits: list[Split]) -> Recipe:
    """The PLS model of least cross-validated error, with the preprocessing of one of the `fits`."""
    from bandpick.engine import Engine

    classes, y = fits[0].dataset.classes, np.asarray(fits[0].dataset.y)
    Y = indicators(y) if classes else y.reshape(len(y), -1).astype(float)
    weights, tried = np.ones(Y.shape[1]) if classes else 1 / Y.var(axis=0), []
    for fit in fits:
        X = fit.complete_spectra
        for scale in (True, False):
            engine = Engine(X, Y, scale=scale, error_weights=weights, splits=splits)
            errors = engine.press(np.arange(X.shape[1])[None], min(_MOST_COMPONENTS, *X.shape))[0].sum(axis=0)
            model = (PLSDA if classes else PLS)(int(first_minimum(errors)) + 1, scale=scale)
            tried.append((errors.min(), replace(fit.recipe, model=model)))
    return min(tried, key=lambda pair: pair[0])[1]


def _is_pls(recipe: Recipe) -> bool:
    """Whether its model is the usual PLS, all of whose choices `_best_pls` has too."""
    return recipe.model is None or fingerprint(recipe.model) in (fingerprint(PLS()), fingerprint(PLSDA()))


def _last_step(fit: FittedRecipe) -> Any:
    return fit.model[-1] if isinstance(fit.model, Pipeline) else fit.model


def _held_out_losses(fit: FittedRecipe) -> Floats:
    return _last_step(fit).held_out_losses_


def _held_out(fit: FittedRecipe) -> NDArray[Any] | None:
    """A prediction for each row from a fit without it, if the model has made these while tuning."""
    return model.held_out_predictions_ if isinstance(model := _last_step(fit), SelfValidated) else None
