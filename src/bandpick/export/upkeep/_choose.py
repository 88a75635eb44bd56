"""Which of many spectra to send to the lab."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.utils.extmath import randomized_svd

from bandpick._arrays import Floats, Indices, Mask, varies
from bandpick.data import Dataset
from bandpick.export.upkeep._samples import checked, inputs_of, samples_of
from bandpick.models import check_count

_MOST_COMPONENTS = 20
_FAULTY = 20  # times the usual deviation from the median spectrum


def choose_samples(dataset: Dataset, n: int, model: Any = None) -> Indices:
    """Say which spectra to send to the lab, so that few lab values stand for all of them.

    The spectra are divided into `n` clusters, and the one nearest to the middle of each is taken. A sample is chosen
    only once, whatever its number of scans, and a grossly faulty spectrum never. Lab values are not looked at.

    Parameters
    ----------
    dataset : Dataset
    n : int
        The number of samples.
    model : ExportedModel, optional
        The model that they will validate or adapt. Only its bands count then, and the samples span its predictions.

    Returns
    -------
    ndarray of shape (n,)
        The numbers of the rows, from 0 and in ascending order. They are the same at each call.
    """
    X, n = checked(dataset).X, check_count("`n`", n, 1)
    if model is not None:
        X = model._program.completed(inputs_of(model, dataset))
    X = pd.DataFrame(X).pipe(lambda table: table.fillna(table.mean().fillna(0))).to_numpy()
    rows = np.flatnonzero(~_faulty(X))
    _, first, samples = np.unique(samples_of(dataset)[rows], return_index=True, return_inverse=True)
    if n > len(first):
        raise ValueError(f"`n` is {n}, but there are only {len(first)} usable samples to choose from.")
    X = pd.DataFrame(X[rows]).groupby(samples).mean().to_numpy()
    points = _components(X, min(n, _MOST_COMPONENTS))
    if model is not None:
        points = np.hstack([points, _components(model._program.run(X).prediction, _MOST_COMPONENTS)])
    distinct = np.unique(points, axis=0)
    distances = KMeans(min(n, len(distinct)), n_init=3, random_state=0).fit(points).transform(points)
    return np.sort(rows[first[linear_sum_assignment(distances[:, np.arange(n) % distances.shape[1]])[0]]])


def _faulty(X: Floats) -> Mask:
    deviations = np.abs(X - np.median(X, axis=0))
    usual = np.quantile(deviations, 0.9, axis=0)
    return ((deviations > _FAULTY * usual) & (usual > 0)).any(axis=1) | (~X.any(axis=1) & (X.min() >= 0))


def _components(X: Floats, most: int) -> Floats:
    """Half-whitened scores with a total variance of 1. Unwhitened, the baseline of the spectra would decide alone."""
    if not (used := varies(X)).any():
        return np.zeros((len(X), 1))
    scores, singular, _ = randomized_svd((X - X.mean(axis=0))[:, used] / X[:, used].std(axis=0), most, random_state=0)
    return scores * np.sqrt(len(X) * singular / singular.sum())
