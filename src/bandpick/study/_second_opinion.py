"""Cheap checks of what a study with PLS may have missed. They give notes and change no figure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.pipeline import Pipeline

from bandpick._arrays import Floats, Indices
from bandpick.criteria import Loss
from bandpick.data import Dataset
from bandpick.models import PLS, PLSDA, indicators, model_named
from bandpick.recipes import NO_MODEL, FittedRecipe, Lineup, inner_splits
from bandpick.validation import group_numbers

_CLEAR_GAIN = {False: 0.1, True: 0.02}  # a share of the error for a quantity, and a difference for classes
_STANDARD_ERRORS = 2
_MOST_ROWS = 1000
_LEAST_OF_A_KIND = 10
_DEGREES = (2, 3, 4, 5)
_SHUFFLES = 99  # so noise passes the screen once in 100 times
_ADVICE = 'Try model="auto" (--model auto on the command line).'


def second_opinion(
    lineup: Lineup, shipped: FittedRecipe, reference: FittedRecipe, outcome: str, seed: int
) -> list[str]:
    """The notes. `shipped` and `reference` are the best candidate and the full spectrum, fitted on all rows."""
    notes = list(_curved_column(shipped, seed)) if outcome == "no_signal" else []
    if notes or lineup.models != [None]:
        return notes
    rows = _sample(lineup.dataset, seed)
    lineup = replace(lineup, dataset=lineup.dataset.take(rows))
    shipped, reference = _on_rows(shipped, rows), _on_rows(reference, rows)
    if outcome == "no_signal":
        return list(_nonlinear_spectrum(lineup, reference, seed))
    notes = [*_better_model(lineup, shipped), *_capped_components(reference)]
    if not lineup.tunes_reference:
        notes += _better_reference(lineup, reference, seed)
    return [" ".join([*notes, _ADVICE])] if notes else []


def _sample(dataset: Dataset, seed: int) -> Indices:
    """Random rows, and a few more of whatever is rare, so that no fold is left with one class or one group."""
    order = np.random.default_rng(seed).permutation(len(dataset.X))
    table = pd.DataFrame(np.asarray(dataset.y)[order])
    kinds = [table[0]] if dataset.classes else [table[target] == table[target].mode()[0] for target in table]
    for labels in (dataset.groups, dataset.batches):
        if labels is not None:
            numbers = group_numbers(labels, len(order))[order]
            kinds.append(pd.Series(numbers == np.bincount(numbers).argmax()))
    is_early = np.any([kind.groupby(kind).cumcount() < _LEAST_OF_A_KIND for kind in kinds], axis=0)
    return np.union1d(order[:_MOST_ROWS], order[is_early])


def _on_rows(fit: FittedRecipe, rows: Indices) -> FittedRecipe:
    """The same preprocessing, bands and model, with fewer rows to cross-validate on."""
    prepared = replace(fit.prepared, rows=fit.prepared.rows.take(rows))
    return replace(fit, dataset=fit.dataset.take(rows), prepared=prepared)


def _better_model(lineup: Lineup, shipped: FittedRecipe) -> Iterator[str]:
    kernel = _with_kernel_model(shipped, lineup.criterion)
    name = _description(kernel)
    if name != "ridge regression" and (gain := _clear_gain(kernel, shipped, lineup.criterion)):
        yield f"In a quick check on the chosen bands, {name} lowered the error by {gain}."


def _nonlinear_spectrum(lineup: Lineup, reference: FittedRecipe, seed: int) -> Iterator[str]:
    """It finds what no single column shows, such as a product of two, if there are few columns."""
    kernel = _with_kernel_model(reference, lineup.criterion)
    guess = lineup.recipes({})[NO_MODEL].fit(lineup.dataset, seed)
    if "nonlinear" in _description(kernel) and (gain := _clear_gain(kernel, guess, lineup.criterion)):
        yield (
            f"There seems to be a nonlinear signal, which PLS cannot follow: in a quick check on all columns, a kernel "
            f"model lowered the error by {gain}. {_ADVICE}"
        )


def _better_reference(lineup: Lineup, reference: FittedRecipe, seed: int) -> Iterator[str]:
    ridge = model_named("kernel", lineup.dataset.classes, lineup.criterion.key).set_params(max_landmarks=0)
    recipe = replace(lineup, models=[ridge], device=(), preprocessing=None).candidate(None)
    tuned = recipe.fit(lineup.dataset, seed)
    if gain := _clear_gain(tuned, reference, lineup.criterion):
        yield f"A tuned full spectrum is a harder reference: its error fell by {gain} with {tuned.name}."


def _capped_components(reference: FittedRecipe) -> Iterator[str]:
    model = reference.model
    has_chosen = isinstance(model, PLS | PLSDA) and model.n_components is None
    if has_chosen and model.max_components == model.n_components_ < model.n_features_in_:
        yield f"PLS on the full spectrum stopped at its cap of {model.n_components_} components, and more may help."


def _with_kernel_model(fit: FittedRecipe, criterion: Loss) -> FittedRecipe:
    return fit.with_model(model_named("kernel", fit.dataset.classes, criterion.key))


def _description(fit: FittedRecipe) -> str:
    return (fit.model[-1] if isinstance(fit.model, Pipeline) else fit.model).description_


def _clear_gain(other: FittedRecipe, fit: FittedRecipe, criterion: Loss) -> str | None:
    """By how much `other` lowers the error of `fit` on the same folds, if that is both large and beyond chance."""
    dataset, y = fit.dataset, np.asarray(fit.dataset.y)
    splits = inner_splits(dataset)
    lower, losses = (criterion.losses(y, one.cross_validate(splits)) for one in (other, fit))
    gains = np.bincount(group_numbers(dataset.groups, len(y)), losses - lower)
    if gains.mean() <= _STANDARD_ERRORS * gains.std(ddof=1) / np.sqrt(len(gains)):
        return None
    gain = -criterion.cost(criterion.pool(lower.mean()), criterion.pool(losses.mean()))
    return f"about {criterion.cost_text(round(gain, 2))}" if gain >= _CLEAR_GAIN[criterion.for_classes] else None


def _curved_column(fit: FittedRecipe, seed: int) -> Iterator[str]:
    """A permutation test of the column whose curved polynomials explain most of the target."""
    dataset, rng = fit.dataset, np.random.default_rng(seed)
    one_per_group = np.unique(group_numbers(dataset.groups, len(dataset.X)), return_index=True)[1]
    rows = rng.permutation(one_per_group)[:_MOST_ROWS]
    batches = np.zeros(len(rows)) if dataset.batches is None else group_numbers(dataset.batches, len(dataset.X))[rows]
    rows, batches = rows[batches.argsort()], np.sort(batches)
    y = np.asarray(dataset.y)[rows]
    Y = _standardised(indicators(y) if dataset.classes else rankdata(y.reshape(len(y), -1), axis=0))
    orders = [np.arange(len(y)), *(np.lexsort((rng.random(len(y)), batches)) for _ in range(_SHUFFLES))]
    shuffled = np.hstack([Y[order] for order in orders])

    places = 2 * rankdata(fit.complete_spectra[rows], axis=0) / (len(y) + 1) - 1
    curves = (_standardised(np.polynomial.Legendre.basis(degree)(places)) for degree in _DEGREES)
    explained = np.sum([((curve.T @ shuffled) ** 2).reshape(-1, len(orders), Y.shape[1]).sum(2) for curve in curves], 0)
    if explained[:, 0].max() > (1 + 1e-9) * explained[:, 1:].max():
        column = fit.prepared.offered.columns.text(fit.prepared.origins[[explained[:, 0].argmax()]])
        kernel = type(model_named("kernel", dataset.classes)).__name__
        yield (
            f"There seems to be a nonlinear signal that this study has missed: the target follows a curve in the "
            f'column {column}. Plot the one against the other. To model it, use model="auto" with a selector that can '
            f"see a curve, such as Exchange(estimator={kernel}())."
        )


def _standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    return centred / np.maximum(centred.std(axis=0), 1e-9)
