"""Validate the smoothing of a map: the mean of the class probabilities over a window around each pixel."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import softmax

from bandpick._arrays import Floats, Indices, Split
from bandpick.criteria import CRITERIA
from bandpick.data import Dataset
from bandpick.export._held_out import class_scores
from bandpick.export.answers import settings_of
from bandpick.recipes import FittedRecipe
from bandpick.validation import clear_winner

WINDOWS = (1, 3, 5, 7, 9)
_BUFFER = WINDOWS[-1] // 2
_CAUTION = 2  # standard errors
_MOST_TESTED, _MOST_VALUES = 1000, 2**24  # pixels per split, and values of their windows
_STEPS = np.mgrid[-_BUFFER : _BUFFER + 1, -_BUFFER : _BUFFER + 1].reshape(2, -1)


def with_smoothing(
    document: dict[str, Any], dataset: Dataset, splits: Sequence[Split], refit: Callable[[int, Indices], FittedRecipe]
) -> dict[str, Any]:
    """Return the document of a model of a scene's classes with the window that is best for its maps, and the errors.

    `refit` fits the recipe of a split on some rows. Training pixels within a window's reach of a tested pixel are left
    out, since the model knows their classes too well. A window takes in all pixels, labelled or not, as a map does.
    """
    if dataset.origin is None or not dataset.classes or not {".x", ".y"} <= set(dataset.fields):
        return document
    try:
        with dataset.origin.reopened() as scene:
            rows, predicted = _predictions(document, dataset, scene, splits, refit)
    except (OSError, ValueError):  # the scene has gone or changed, or the buffer leaves too little to train on
        return document
    criterion, y = CRITERIA[document["verdict"]["metric"]], np.asarray(dataset.y)[rows]
    places, by_class = pd.factorize(dataset.design.samples[rows])[0], CRITERIA["balanced_error"].losses(y, predicted)
    # A window that wipes out thin classes, such as roads, is no gain.
    fair = [n for n in range(len(WINDOWS)) if not clear_winner(by_class[[n, 0]], places, _CAUTION)]
    best = fair[clear_winner(criterion.losses(y, predicted[fair]), places, _CAUTION)]
    errors = [[side, criterion.error(y, classes)] for side, classes in zip(WINDOWS, predicted, strict=True)]
    return document | {"scene": document["scene"] | {"smooth": WINDOWS[best], "smoothing_errors": errors}}


def _predictions(
    document: dict[str, Any],
    dataset: Dataset,
    scene: Any,
    splits: Sequence[Split],
    refit: Callable[[int, Indices], FittedRecipe],
) -> tuple[Indices, Any]:
    """Return the tested rows, and their classes for each window."""
    places = np.column_stack(scene.grid.pixels_at(*dataset.fields[[".x", ".y"]].to_numpy().T)[:2])
    classes, sharpness = pd.Index(document["classes"]), settings_of(document, "shares")["sharpness"]
    reach, rng, tested, found = np.abs(_STEPS).max(axis=0), np.random.default_rng(0), [], []
    for run, (train, test) in enumerate(splits):
        test = np.sort(rng.permutation(test)[:_MOST_TESTED])
        fit = refit(run, train[KDTree(places[test]).query(places[train], p=np.inf)[0] > _BUFFER])
        for season, view in dataset.origin.views.items():
            own = test if season is None else test[np.asarray(dataset.batches)[test] == season]
            for part in np.array_split(own, len(own) * len(reach) * dataset.X.shape[1] // _MOST_VALUES + 1):
                if len(part):
                    shares = _around(scene, view, places[part], dataset.X[part], fit, classes, sharpness)
                    tested.append(part)
                    found.append([shares[:, reach <= side // 2].sum(axis=1).argmax(axis=1) for side in WINDOWS])
    return np.concatenate(tested), classes.to_numpy()[np.concatenate(found, axis=1)].astype(np.asarray(dataset.y).dtype)


def _around(
    scene: Any, view: Any, places: Indices, X: Floats, fit: FittedRecipe, classes: pd.Index, sharpness: float
) -> Floats:
    """Return pixels x neighbours x classes: the probabilities, which are 0 off the scene and without data."""
    from bandpick.data.scenes import viewed

    height, width, needed = scene.grid.height, scene.grid.width, fit.needs[1]
    rows, columns = places.T[:, :, None] + _STEPS[:, None]
    inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    numbers = rows.clip(0, height - 1) * width + columns.clip(0, width - 1)
    pixels, of_neighbour = np.unique(numbers, return_inverse=True)
    of_neighbour = of_neighbour.reshape(rows.shape)
    if len(view.columns) != X.shape[1]:
        raise ValueError("The data set has other columns than its scene.")
    values = np.tile(np.nan_to_num(X[0]), (len(pixels), 1))
    values[:, needed] = viewed(scene, view.take(needed), *np.divmod(pixels, width))
    centres = values[of_neighbour[:, _STEPS.shape[1] // 2]][:, needed]
    if not np.allclose(np.where(np.isnan(X[:, needed]), np.nan, centres), X[:, needed], equal_nan=True):
        raise ValueError("The data set has other values than its scene.")
    gaps = np.isnan(values[:, needed])
    usable = ~gaps.any(axis=1) if fit.recipe.gap_filler is None else ~gaps.all(axis=1)
    shares = np.zeros((len(pixels), len(classes)))
    shares[usable] = softmax(sharpness * class_scores(fit, values[usable], classes), axis=1)
    return shares[of_neighbour] * inside[..., None]
