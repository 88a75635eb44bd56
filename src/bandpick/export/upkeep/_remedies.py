"""The ways to correct a model for a new condition, and the choice among them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from bandpick._arrays import Floats, Indices
from bandpick.export._range import Range
from bandpick.validation import clear_winner

NO_CHANGE, BIAS, SLOPE, SHIFT, REFIT = "no change", "bias", "bias and slope", "mean difference removed", "refit"
_MOST_FOLDS = 40  # more samples are left out a few at a time
_PENALTIES = np.logspace(2, -2, 9)
_USUAL_Q = 0.2  # as a share of its limit


class Correction(NamedTuple):
    """The new estimate is `slopes * estimate(x - shift) + weights @ (x - shift) + offsets`."""

    shift: Floats
    slopes: Floats
    weights: Floats
    offsets: Floats


class Standards(NamedTuple):
    """The samples to adapt on: their inputs, and what the model should give for them."""

    estimate: Callable[[Floats], Floats]
    known: Range
    inputs: Floats
    aims: Floats
    originals: Floats | None  # the same samples under the calibration's condition
    samples: Indices

    def remedies(self, classes: bool) -> list[str]:
        """The remedies that apply, the simplest first. Too few samples would choose among them by chance."""
        if classes:
            return [NO_CHANGE, SHIFT]
        first = [NO_CHANGE, BIAS, SHIFT] if self.originals is None else [NO_CHANGE, SHIFT, BIAS]
        return first + [SLOPE, REFIT] * bool(self.samples.max() + 1 >= 6)

    def fitted(self, remedy: str, rows: Indices | slice, classes: bool) -> Correction:
        """The correction that these rows give."""
        x, aims, n_targets = self.inputs[rows], self.aims[rows], self.aims.shape[1]
        differences = x - (self.known.means if self.originals is None else self.originals[rows])
        is_shifted = remedy == SHIFT or (remedy in (SLOPE, REFIT) and self.originals is not None)
        shift, slopes = differences.mean(axis=0) * is_shifted, np.ones(n_targets)
        weights = np.zeros((n_targets, len(shift)))
        if remedy == NO_CHANGE or (remedy == SHIFT and (classes or self.originals is not None)):
            return Correction(shift, slopes, weights, 0 * slopes)
        estimates = self.estimate(x - shift)
        if remedy == SLOPE:
            spread = estimates - estimates.mean(axis=0)
            squares = (spread**2).sum(axis=0)
            slopes = np.divide((spread * aims).sum(axis=0), squares, out=slopes, where=squares > 0)
        if remedy == REFIT:
            weights = self._refit(x - x.mean(axis=0), aims - estimates, self.samples[rows])
        return Correction(shift, slopes, weights, (aims - slopes * estimates - (x - shift) @ weights.T).mean(axis=0))

    def held_out(self, remedy: str, classes: bool) -> Floats:
        """The corrected estimate of each row, while its sample was left out."""
        predicted = np.empty_like(self.aims)
        for train, test in GroupKFold(min(self.samples.max() + 1, _MOST_FOLDS)).split(self.inputs, groups=self.samples):
            shift, slopes, weights, offsets = self.fitted(remedy, train, classes)
            shifted = self.inputs[test] - shift
            predicted[test] = slopes * self.estimate(shifted) + shifted @ weights.T + offsets
        return predicted

    def _refit(self, features: Floats, residuals: Floats, samples: Indices) -> Floats:
        """Ridge regression of the residuals, whose penalty is how much it changes the predictions of the calibration.

        So it needs no calibration row, and it changes the model most in directions in which those hardly varied. The
        weight of the penalty is the one of greatest evidence.
        """
        known, standardised = self.known, features * self.known.factors
        scores = standardised @ known.axes.T
        solved = scores / known.variances @ known.axes
        if n_left := known.n_inputs - len(known.axes):
            solved += (standardised - scores @ known.axes) / (_USUAL_Q * known.limits[1] / n_left)
        values, vectors = np.linalg.eigh(solved @ standardised.T)
        values, along = values.clip(0), vectors.T @ (residuals - residuals.mean(axis=0))
        # The scans of a sample share its lab error, so they must not fit each other.
        tried = _PENALTIES * (values.mean() or 1) * len(samples) / len(set(samples))
        variances = values[1:] + tried[:, None]  # centring leaves the first direction empty
        misfit = np.log(1 / variances @ along[1:] ** 2 + 1e-300) + np.log(variances).mean(axis=1, keepdims=True)
        penalties = tried[misfit.argmin(axis=0)]
        return (vectors @ (along / (values[:, None] + penalties))).T @ solved * known.factors


def chosen(losses: Floats, samples: Indices) -> int:
    """The number of the remedy to use, from the held-out losses of each. One replaces a simpler one if it clearly wins.

    The first correction needs only to beat no change, since new conditions seldom change nothing.
    """
    best = 0
    for other in range(1, len(losses)):
        if clear_winner(losses[[best, other]], samples, caution=0 if other == 1 else 1, least_gain=1e-6):
            best = other
    return best
