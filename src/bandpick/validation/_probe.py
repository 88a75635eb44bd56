"""Find out cheaply whether leaving out whole blocks of rows makes predictions worse than leaving out random rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices

_MOST_ROWS = 700
_N_SHUFFLES = 20
_PENALTIES = np.logspace(-8, 1, 10)  # beside a kernel whose diagonal averages 1
_LEAST_SKILL = 0.1  # a model that explains less has nothing to lose
_CURVE = 0.1  # the weight of the Gaussian kernel, which lets the model recognise a block as the study's models can


class Rise(NamedTuple):
    """The root mean squared error with blocks left out, over that with random rows left out, and over a guess's."""

    over_random: float
    over_guess: float
    standard_errors: float  # by which it exceeds the errors of random rows

    @property
    def lost_skill(self) -> float:
        """The share of the variance explained with random rows left out that is not explained with blocks left out."""
        skill = 1 - (self.over_guess / self.over_random) ** 2
        return 1 - (1 - self.over_guess**2) / skill if skill > _LEAST_SKILL else 0.0


class Probe:
    """Kernel ridge regression, whose residuals for any rows that are left out follow from one inverse.

    Parameters
    ----------
    X : ndarray of shape (n_rows, n_columns)
    Y : ndarray of shape (n_rows, n_targets)
        Quantities on one scale, or the indicators of classes.
    samples : ndarray of shape (n_rows,)
        The sample of each row, numbered from 0.
    """

    def __init__(self, X: Floats, Y: Floats, samples: Indices) -> None:
        rng = np.random.default_rng(0)
        self._rows = rows = np.sort(np.argsort(rng.permutation(samples.max() + 1)[samples], kind="stable")[:_MOST_ROWS])
        self._samples, self._Y = samples[rows], Y[rows] - Y[rows].mean(axis=0)
        values, vectors = np.linalg.eigh(_kernel(X[rows]))
        inverses = ((vectors / (np.maximum(values, 0) + penalty)) @ vectors.T for penalty in _PENALTIES)
        folds = rng.permutation(samples.max() + 1)[self._samples] % 10
        self._inverse = min(inverses, key=lambda inverse: self._error(inverse, folds))

    def rise(self, blocks: Indices) -> Rise:
        """The random rows are these blocks shuffled, so that both leave equally many rows to train on."""
        blocks, rng = blocks[self._rows], np.random.default_rng(0)
        pairs, pair = np.unique(np.column_stack([self._samples, blocks]), axis=0, return_inverse=True)
        shuffled = (rng.permutation(pairs[:, 1])[pair.ravel()] for _ in range(_N_SHUFFLES))
        random = np.log([self._error(self._inverse, one) for one in shuffled])
        error = self._error(self._inverse, blocks)
        excess = np.log(error) - random.mean()
        return Rise(np.exp(excess), error / np.sqrt(np.mean(self._Y**2)), excess / (random.std(ddof=1) + 1e-6))

    def _error(self, inverse: Floats, blocks: Indices) -> float:
        weights = inverse @ self._Y
        members = (np.flatnonzero(blocks == block) for block in np.unique(blocks))
        residuals = [np.linalg.solve(inverse[np.ix_(rows, rows)], weights[rows]) for rows in members]
        return float(np.sqrt(np.mean(np.vstack(residuals) ** 2))) + 1e-12


def _kernel(X: Floats) -> Floats:
    """Linear and Gaussian on autoscaled columns, with a constant for the intercept. A gap counts as the mean."""
    frame = pd.DataFrame(X)
    scaled = ((frame - frame.mean()) / frame.std()).replace([np.inf, -np.inf], 0).fillna(0).to_numpy()
    scaled = scaled / np.sqrt(X.shape[1])
    linear = scaled @ scaled.T
    distances = np.diag(linear)[:, None] + np.diag(linear) - 2 * linear
    return linear + _CURVE * np.exp(-distances / (distances.mean() or 1)) + 10
