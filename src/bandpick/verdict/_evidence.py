"""From held-out losses to errors and costs with their intervals.

Groups of rows are the independent units throughout. Where batches are left out, the batches are those groups.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from bandpick._arrays import Floats, Indices
from bandpick.criteria import Loss, PowerMean

TAIL = 0.05  # on each side of a 90 % interval
FULL, GUESS = 0, 1  # the first two models are the full spectrum, and the guess without spectra
_UNSTEADY_FREEDOM = 4  # degrees of freedom, set by simulation
_RARE_ERROR = 8  # the most that a rare sample is taken to be off, in typical errors; set on real spectra
# By how many times their own variance a few batches decide which fit one gets; set by simulation with 8 to 12.
_LUCK_OF_FEW_BATCHES, _MANY_BATCHES = 4, 40
_MOST_SCANS = 5  # of one sample
_EXACT = 1e-24  # a loss this small beside that of the guess is rounding


class Estimate(NamedTuple):
    """A figure for each model, with its interval."""

    value: Floats
    low: Floats
    high: Floats


class Evidence:
    """The held-out losses of several models in repeated K-fold validation, and the intervals that follow from them.

    The variance of a figure has two parts: which groups were sampled, by the jackknife, and which fit one gets.

    Parameters
    ----------
    losses : ndarray of shape (n_models, n_passes, n_rows)
    folds : ndarray of shape (n_passes, n_rows)
        The fold in which each row was held out.
    groups : ndarray of shape (n_rows,)
        Numbered from 0.
    criterion : Loss
        Rates are compared by their difference, and errors of quantities by their ratio.
    unsteady : ndarray of shape (n_models,), optional
        For quantities, the share of each model's squared error that is the variance of its predictions between passes.
    samples : ndarray, optional
        For rates, the number of independent samples in each class that counts alike. By default, `n_groups` in one.
    by_sample : Evidence, optional
        If the groups are batches, the same losses with the samples as groups.
    n_ahead : float
        If the errors are to hold for one further stretch of time, how many such stretches the batches span.
    """

    def __init__(
        self,
        losses: Floats,
        folds: Indices,
        groups: Indices,
        criterion: Loss,
        unsteady: Floats | float = 0.0,
        samples: Indices | None = None,
        by_sample: "Evidence | None" = None,
        n_ahead: float = 0.0,
    ) -> None:
        self.classes = classes = criterion.for_classes
        self._criterion, self._by_sample = criterion, by_sample
        # Refitting on other rows gives a slightly different model. Overlapping folds underestimate that variance,
        # so there is a term for it, with the unsteady share taken as chi-squared.
        self._last_fit = np.square(np.broadcast_to(unsteady, len(losses))) * 2 / _UNSTEADY_FREEDOM / 4
        self._power = criterion.power if isinstance(criterion, PowerMean) else 1
        self._n_rows = np.bincount(groups).astype(float)
        self.n_groups = len(self._n_rows)
        self._again = float(np.clip(_MANY_BATCHES / self.n_groups, 1, _LUCK_OF_FEW_BATCHES)) + n_ahead
        samples = np.array([self.n_groups]) if samples is None else samples
        self._weights = 1 / (len(samples) * samples)  # of one sample of each class, in the rate
        if not classes:  # every error stays positive, and no square overflows
            self._unit = losses[GUESS].mean()
            losses = losses / self._unit + _EXACT
        members = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
        by_pass = np.stack([model @ members for model in losses])
        self._totals = by_pass.mean(axis=1)
        self.loss_by_pass = by_pass.sum(axis=2).T / len(groups)
        self._without_each = ((self._totals.sum(axis=1, keepdims=True) - self._totals) / (len(groups) - self._n_rows)).T
        whole = len(groups) if classes else self._totals.sum(axis=1)[:, None, None]
        self._departures = (by_pass - self._totals[:, None]) / whole
        self._folds = folds[:, np.unique(groups, return_index=True)[1]]

    def mean_loss(self, weights: Floats | None = None) -> Floats:
        """Each model's loss for a row (for quantities, relative to the guess's). `weights` count each group."""
        weights = np.ones(self.n_groups) if weights is None else weights
        return weights @ self._totals.T / (weights @ self._n_rows)[..., None]

    def errors(self, loss: Floats | None = None) -> Estimate:
        """The error that one fit of each model makes on new rows, about its own mean loss or about `loss`."""
        own = self.mean_loss()
        loss = own if loss is None else loss
        variance = self._sampling(self._scaled, self._again) + self._refitting(self._departures)
        if self.classes:
            rate = np.clip(loss, 0, 1)
            return Estimate(rate, *self._wilson(rate, variance, own))
        variance = variance + self._last_fit
        error, reach = self._criterion.pool(loss * self._unit), self._t(TAIL) * np.sqrt(variance)
        return Estimate(error, error * np.exp(-reach), error * np.exp(reach))

    def on_new_samples(self, loss: Floats | None = None) -> Estimate:
        """`errors`, with a quantity's intervals widened, since new samples vary more than a small study shows.

        Where a few samples make most of the loss, the variance is itself poorly known, so Student's t gets the degrees
        of freedom that their kurtosis allows (Satterthwaite). And samples with a very large error are often too rare
        to be in the study at all, so the upper end allows for one more that was mixed up with another sample.
        """
        error, low, high = estimate = self.errors(loss)
        if self.classes:
            return estimate
        spread = np.square(self._without_each - self._without_each.mean(axis=0))
        freedom = 2 * self.n_groups * spread.mean(axis=0) ** 2 / (spread.var(axis=0) + np.finfo(float).tiny)
        stretch = stats.t.isf(TAIL, np.clip(freedom, 2, max(self.n_groups - 1, 2))) / self._t(TAIL)
        own = self.mean_loss()
        rare = np.minimum(2 ** (self._power / 2) * own[GUESS] / own, _RARE_ERROR**self._power)
        share = min(self._weights.mean(), _MOST_SCANS / self._n_rows.sum())  # a larger group is no single sample
        allowance = self._criterion.pool(1 + rare * share)
        return Estimate(error, error * (low / error) ** stretch, error * (high / error) ** stretch * allowance)

    def costs(self, reference: int, loss: Floats | None = None, tail: float = TAIL) -> Estimate:
        """How much worse each model is than the `reference` model on the same rows.

        With `loss`, a row of mean losses for each bootstrap draw, the intervals keep their width and move with it.
        """

        def gaps(loss: Floats) -> Floats:
            return self._scaled(loss) - self._scaled(loss[..., [reference]])

        variance = self._sampling(gaps, self._again * (reference != GUESS))  # skill is a matter of the average fit
        variance += self._refitting(self._departures - self._departures[reference])
        if reference != GUESS:  # two models that are fitted to the same rows share about half of that luck
            variance += (self._last_fit + self._last_fit[reference]) / 2 * (np.arange(len(variance)) != reference)
        if self.classes:  # a made-up disagreement each way, or models that agree on few groups would seem surely equal
            variance += 2 * np.mean(self._weights**2)
        gap, reach = gaps(self.mean_loss() if loss is None else loss), self._t(tail) * np.sqrt(variance)
        return Estimate(*(end if self.classes else np.expm1(end) for end in (gap, gap - reach, gap + reach)))

    def largest_share(self, model: int) -> float:
        """The share of a model's loss that its worst group makes."""
        return float(self._totals[model].max() / (self._totals[model].sum() or 1))

    def _scaled(self, loss: Floats) -> Floats:
        """The scale on which errors are compared: the rate itself, or the logarithm of the error."""
        return self._criterion.scaled(loss if self.classes else np.maximum(loss, _EXACT))

    def _sampling(self, figure: Callable[[Floats], Floats], again: float = 0.0) -> Floats:
        """The variance of a figure of the mean losses, by the jackknife.

        What batches add to that of their samples counts so many times `again`. They also decide which fit one gets,
        which one pass cannot show. And a further stretch of time is one more draw, not an average of many.
        """
        variance = figure(self._without_each).var(axis=0) * (self.n_groups - 1)
        if self._by_sample is None:
            return variance
        return variance + again * np.maximum(variance - self._by_sample._sampling(figure), 0)

    def _refitting(self, departures: Floats) -> Floats:
        """`_between_fits` on the scale of `_scaled`; for quantities, as for a log-normal loss."""
        variance = self._between_fits(departures)
        return variance if self.classes else np.log1p(variance) / self._power**2

    def _between_fits(self, departures: Floats) -> Floats:
        """The variance of the true loss from one fit to the next, which resampling the rows cannot see.

        A poor fit raises the loss of all the groups that it is tested on, so the covariance of two different groups
        under one fit estimates that variance. The estimate is noisy, and only what exceeds its own standard error
        counts; otherwise the width of an interval would be largely a matter of the seed.
        """
        n_passes = len(self._folds)
        if n_passes == 1:
            return np.zeros(len(departures))

        def over_pairs(values: Floats) -> Floats:
            """For each model, the sum of the products of two groups that were tested by one fit."""
            fits = [(index, folds == fold) for index, folds in enumerate(self._folds) for fold in np.unique(folds)]
            tested = [values[:, index, groups] for index, groups in fits]
            return np.sum([part.sum(axis=1) ** 2 - (part**2).sum(axis=1) for part in tested], axis=0)

        noise = np.sqrt(2 * np.maximum(over_pairs(departures**2), 0))
        covariance = np.maximum(over_pairs(departures) - noise, 0) / np.maximum(over_pairs(np.ones_like(departures)), 1)
        return covariance * self.n_groups**2 * n_passes / (n_passes - 1)

    def _wilson(self, rate: Floats, variance: Floats, seen: Floats) -> tuple[Floats, Floats]:
        """Wilson's interval, for as many independent trials as the variance allows and at most one per sample."""
        per_trial = np.divide(variance, seen * (1 - seen), out=np.zeros_like(seen), where=(seen > 0) & (seen < 1))
        k = self._t(TAIL) ** 2 * np.maximum(per_trial, self._weights.mean())
        centre, reach = rate + k / 2, np.sqrt(k * rate * (1 - rate) + k**2 / 4)
        return np.clip((centre - reach) / (1 + k), 0, rate), np.clip((centre + reach) / (1 + k), rate, 1)

    def _t(self, tail: float) -> float:
        return stats.t.isf(tail, self.n_groups - 1)
