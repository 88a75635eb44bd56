"""Add to a model what its held-out predictions show: intervals for quantities, and probabilities for classes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices
from bandpick.criteria import CRITERIA
from bandpick.data import Dataset
from bandpick.export._cases import retested
from bandpick.export._translate import entries, parts
from bandpick.export.answers import with_intervals, with_misfit, with_probabilities
from bandpick.export.steps import read_steps
from bandpick.recipes import FittedRecipe

_ENOUGH_ROWS = 3000  # to find one factor on the scores of many classes


def calibrated(
    document: dict[str, Any], dataset: Dataset, predicted: NDArray[Any], refits: Iterable[tuple[FittedRecipe, Indices]]
) -> dict[str, Any]:
    """Return the document of a model of `dataset`, which holds its verdict, with all outputs that say how sure it is.

    `predicted` holds the held-out predictions of each pass. A study keeps no scores of classes, so those come from
    `refits`: the same recipe, selection included, fitted without the rows that come with it.
    """
    y, verdict, samples = np.asarray(dataset.y), document["verdict"], dataset.design.samples
    criterion = CRITERIA[verdict["metric"]]
    if not dataset.classes:
        # The verdict's error allows for picking the best of several candidates, and these predictions do not.
        seen = criterion.error(y, predicted)
        measured, growth = y.reshape(len(y), -1), max(verdict["error"] / seen, 1) if seen else 1
        return retested(
            with_intervals(document, measured, predicted.reshape(-1, *measured.shape), dataset.design, growth)
        )

    classes = pd.Index(document["classes"])
    truth, (rows, scores) = classes.get_indexer(pd.Index(y)), _scores(refits, dataset.X, classes)
    weights = 1 / np.bincount(truth)[truth] if criterion.per_class else np.ones(len(y))
    document = with_probabilities(document, scores, truth[rows], samples[rows], weights[rows])
    return retested(with_misfit(document, dataset.X[:, document["channels"]], truth, samples))


def _scores(refits: Iterable[tuple[FittedRecipe, Indices]], X: Floats, classes: pd.Index) -> tuple[Indices, Floats]:
    """Return the tested rows and their scores."""
    scores, tested = np.full((len(X), len(classes)), -np.inf), np.zeros(len(X), dtype=bool)
    for fit, test in refits:
        scores[test], tested[test] = class_scores(fit, X[test], classes), True
        if len(classes) > 2 and tested.sum() >= _ENOUGH_ROWS:
            break
    return np.flatnonzero(tested), scores[tested]


def class_scores(fit: FittedRecipe, X: Floats, classes: pd.Index) -> Floats:
    """Return the scores that the exported fit would give. A class that it has not seen scores minus infinity."""
    *transformers, model = parts(fit.model)
    values = fit.prepared.for_test(X, fit.recipe.units, fit.dataset.X).values[:, fit.selected.columns]
    scores = np.full((len(X), len(classes)), -np.inf)
    for transformer in transformers:
        values = transformer.transform(values)
    for step in read_steps(entries(model, predicts=True), values.shape[1]):
        values = step.apply(values)
    scores[:, classes.get_indexer(model.classes_)] = values
    return scores
