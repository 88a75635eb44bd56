"""Spectra without a measured target, and what a full-spectrum model predicts for them.

With few rows, a search among hundreds of channels finds some that fit those rows by chance. They do not also fit the
many spectra of a lesson.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax
from sklearn.pipeline import Pipeline

from bandpick._arrays import Floats
from bandpick.models.blend._curves import missed_curves
from bandpick.models.kernel import shuffled_rows

_MADE_UP = 400
_MOST_UNLABELLED = 1000
_SPREAD, _NOVELTY = 0.35, 0.6
_NOISE_WIDTH = 8  # in channels


class Lesson(NamedTuple):
    """For classes, a prediction is a probability for each class."""

    X: Floats
    predicted: Floats  # (rows of `X`, targets)
    fitted: Floats  # the same for the training rows
    residuals: Floats  # of the training rows, each while its group was left out, in comparable units
    n_samples: int  # among the training rows

    def missed_curves(self, X: Floats) -> dict[int, Floats]:
        """The curves in columns of the training rows that the teacher has not learnt, and so cannot teach."""
        return missed_curves(X, self.residuals, self.n_samples)


def lesson_from(teacher: Any, X: Floats, unlabelled: Floats | None = None) -> Lesson:
    """What a blend of `X`, or a pipeline that ends in one, says of those rows, `unlabelled` ones, and mixes."""
    others = X[:0] if unlabelled is None else _in_own_order(unlabelled)[:_MOST_UNLABELLED]
    spectra = np.vstack([others, _made_up(np.vstack([_in_own_order(X), others]))])
    blend = teacher[-1] if isinstance(teacher, Pipeline) else teacher
    predicted, fitted = np.split(_outputs(teacher, np.vstack([spectra, X])), [len(spectra)])
    return Lesson(spectra, predicted, fitted, blend.held_out_residuals_, blend.n_samples_)


def _in_own_order(X: Floats) -> Floats:
    return X[shuffled_rows(X)]


def _outputs(teacher: Any, X: Floats) -> Floats:
    if not hasattr(teacher, "classes_"):
        return teacher.predict(X).reshape(len(X), -1)
    scores = teacher.decision_function(X)
    return softmax(scores if scores.ndim == 2 else np.column_stack([np.zeros(len(X)), scores]), axis=1)


def _made_up(X: Floats) -> Floats:
    """Each is one row plus a share of the difference of two others. It has the gaps of the first."""
    rng, gaps = np.random.default_rng(0), np.isnan(X)
    first, second, third = (rng.permutation(max(_MADE_UP, len(X)))[:_MADE_UP] % len(X) for _ in range(3))
    mean = np.nansum(X, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    centred = np.where(gaps, 0, X - mean)
    mixes = centred[first] + _SPREAD * (centred[second] - centred[third])
    if len(X) < min(X.shape[1], _MADE_UP):
        noisy = mixes[: _MADE_UP // 2]
        noisy += _NOVELTY * novel_parts(centred, len(noisy), rng)
    # A mix beyond the range of a column, such as a negative reflectance, is drawn towards the mean as a whole.
    limits = np.where(mixes > 0, centred.max(axis=0), centred.min(axis=0))
    mixes /= np.divide(mixes, limits, out=np.ones_like(mixes), where=limits != 0).max(axis=1, initial=1)[:, None]
    return np.where(gaps[first], np.nan, mean + mixes)


def novel_parts(centred: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Random rows like those by which a new row differs from every mix of the given ones."""
    return _novelty(centred)[rng.integers(len(centred), size=count)] * _smooth_noise(rng, (count, centred.shape[1]))


def _novelty(centred: Floats) -> Floats:
    """The part of each row that no mix of the others gives. Every new spectrum will have such a part too."""
    scale = centred.std(axis=0)
    scaled = centred / np.where(scale > 0, scale, 1)
    products = scaled @ scaled.T
    size = products.trace() / len(products) or 1
    inverse = np.linalg.inv(products / size + 1 + 1e-9 * np.eye(len(products)))
    return inverse @ centred / inverse.diagonal()[:, None]


def _smooth_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """Multiplying by it keeps the size and the local shape of a row's novelty, and makes distant channels unrelated."""
    noise = gaussian_filter1d(rng.normal(size=shape[0] + shape[1] * 8), _NOISE_WIDTH, mode="wrap")
    starts = rng.integers(len(noise) - shape[1], size=shape[0])
    return np.lib.stride_tricks.sliding_window_view(noise / noise.std(), shape[1])[starts]
