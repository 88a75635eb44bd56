"""From held-out losses to a verdict: intervals, the picking rule, and the allowance for having picked.

A loss is a squared error, or 1 for a wrong class. Groups of rows are the independent units throughout.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from bandpick._arrays import Floats, Indices, Mask

TAIL = 0.05  # on each side of a 90 % interval
N_DRAWS = 2000
FULL, GUESS = 0, 1  # the first two models are the full spectrum, and the mean or majority class
_UNSTEADY_FREEDOM = 4  # degrees of freedom, set by simulation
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
    classes : bool
        Whether errors are rates, compared by difference, or else RMSEs, compared by ratio.
    unsteady : ndarray of shape (n_models,), optional
        For RMSEs, the share of each model's loss that is the variance of a row's prediction between passes.
    """

    def __init__(
        self, losses: Floats, folds: Indices, groups: Indices, classes: bool, unsteady: Floats | float = 0.0
    ) -> None:
        self.classes, self._unsteady = classes, unsteady
        self._n_rows = np.bincount(groups).astype(float)
        self.n_groups = len(self._n_rows)
        if not classes:  # every RMSE stays positive, and no square overflows
            self._unit = losses[GUESS].mean()
            losses = losses / self._unit + _EXACT
        members = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
        by_pass = np.stack([model @ members for model in losses])
        self._totals = by_pass.mean(axis=1)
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
        variance = self._jackknife(self._scaled(self._without_each)) + self._refitting(self._departures)
        if self.classes:
            return Estimate(loss, *self._wilson(loss, variance, own))
        # The last fit's luck with the unsteady share, taken as chi-squared, of which the folds' overlap hides most.
        variance = variance + np.square(self._unsteady) * 2 / _UNSTEADY_FREEDOM / 4
        rmse, reach = np.sqrt(loss * self._unit), self._t(TAIL) * np.sqrt(variance)
        return Estimate(rmse, rmse * np.exp(-reach), rmse * np.exp(reach))

    def costs(self, reference: int, loss: Floats | None = None, tail: float = TAIL) -> Estimate:
        """How much worse each model is than the `reference` model on the same rows.

        With `loss`, a row of mean losses for each bootstrap draw, the intervals keep their width and move with it.
        """

        def gaps(loss: Floats) -> Floats:
            return self._scaled(loss) - self._scaled(loss[..., [reference]])

        variance = self._jackknife(gaps(self._without_each))
        variance += self._refitting(self._departures - self._departures[reference])
        if self.classes:  # a made-up disagreement each way, or models that agree on few groups would seem surely equal
            variance += 2 / self.n_groups**2
        gap, reach = gaps(self.mean_loss() if loss is None else loss), self._t(tail) * np.sqrt(variance)
        return Estimate(*(end if self.classes else np.expm1(end) for end in (gap, gap - reach, gap + reach)))

    def largest_share(self, model: int) -> float:
        """The share of a model's loss that its worst group makes."""
        return float(self._totals[model].max() / (self._totals[model].sum() or 1))

    def _scaled(self, loss: Floats) -> Floats:
        """The scale on which errors are compared: the rate itself, or the logarithm of the RMSE."""
        return loss if self.classes else np.log(np.maximum(loss, _EXACT)) / 2

    def _jackknife(self, without_each: Floats) -> Floats:
        return without_each.var(axis=0) * (self.n_groups - 1)

    def _refitting(self, departures: Floats) -> Floats:
        """`_between_fits` on the scale of `_scaled`; for RMSEs, as for a log-normal loss."""
        variance = self._between_fits(departures)
        return variance if self.classes else np.log1p(variance) / 4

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
        """Wilson's interval, for as many independent trials as the variance allows and at most one a group."""
        per_trial = np.divide(variance, seen * (1 - seen), out=np.zeros_like(seen), where=(seen > 0) & (seen < 1))
        k = self._t(TAIL) ** 2 * np.maximum(per_trial, 1 / self.n_groups)
        centre, reach = rate + k / 2, np.sqrt(k * rate * (1 - rate) + k**2 / 4)
        return np.clip((centre - reach) / (1 + k), 0, rate), np.clip((centre + reach) / (1 + k), rate, 1)

    def _t(self, tail: float) -> float:
        return stats.t.isf(tail, self.n_groups - 1)


@dataclass(frozen=True)
class Decision:
    """The verdict. Arrays have an entry for each model of the evidence."""

    outcome: str
    winner: int
    error: float
    error_interval: tuple[float, float]
    standings: list[str]
    picked: Floats


def decide(evidence: Evidence, sizes: Indices, margin: float, seed: int) -> Decision:
    """Pick among the models with a positive entry in `sizes`, their number of bands. The others are baselines."""
    loss, passes = evidence.mean_loss(), _passes(evidence, margin)
    winner = int(_pick(loss, passes, sizes))
    costs = evidence.costs(FULL)
    worse = costs.low > margin
    if not _has_signal(evidence, sizes > 0):
        outcome = "no_signal"
    elif passes[winner]:
        outcome = "select"
    else:
        outcome = "keep_full_spectrum" if worse[sizes > 0].all() else "inconclusive"
    standings = np.select([passes, worse, costs.high <= margin], ["within margin", "worse", "no skill"], "unclear")

    allowance, picked = _replay(evidence, sizes, margin, seed)
    allowed = evidence.errors(np.minimum(loss + allowance, 1) if evidence.classes else loss * allowance)
    # The allowance is itself uncertain, so it raises only the upper end.
    interval = float(evidence.errors().low[winner]), float(allowed.high[winner])
    return Decision(outcome, winner, float(allowed.value[winner]), interval, standings.tolist(), picked)


def _passes(evidence: Evidence, margin: float, loss: Floats | None = None) -> Mask:
    """Clearly within the margin, and clearly better than guessing, which a weak full spectrum does not ensure."""
    return (evidence.costs(FULL, loss).high <= margin) & (evidence.costs(GUESS, loss).high < 0)


def _pick(loss: Floats, passes: Mask, sizes: Indices) -> Indices:
    """The rule: the lowest error among the fewest bands that pass; where none pass, the lowest error of all."""
    competes = sizes > 0
    rank = np.where(passes & competes, sizes, np.where(competes, sizes.max() + 1, sizes.max() + 2))
    return np.lexsort(np.broadcast_arrays(sizes, loss, rank), axis=-1)[..., 0]


def _has_signal(evidence: Evidence, competes: Mask) -> bool:
    """Whether any model beats the guess. The full spectrum gets half the risk of a false yes; the rest share half."""
    full = evidence.costs(GUESS, tail=TAIL / 2).high[FULL]
    candidates = evidence.costs(GUESS, tail=TAIL / 2 / competes.sum()).high[competes]
    return bool(full < 0 or (candidates < 0).any())


def _replay(evidence: Evidence, sizes: Indices, margin: float, seed: int) -> tuple[float, Floats]:
    """The winner's luck, as a factor on the loss (a term, for classes), and how often each model is picked.

    Each draw picks on a bootstrap sample of the groups and scores its pick on the groups left out. That score is set
    against what the leader of the same size shows on all groups: a draw that settles on more bands makes a smaller
    error, but the model that is handed over does not.
    """
    loss, passes = evidence.mean_loss(), _passes(evidence, margin)
    leader_loss = np.array([loss[_pick(loss, passes, np.where(sizes == size, size, 0))] for size in sizes])
    drawn, left_out = _bootstrap(evidence, seed)
    pick = _pick(drawn, _passes(evidence, margin, drawn), sizes)
    left_out = left_out[np.arange(len(pick)), pick]
    shares = np.bincount(pick, minlength=len(sizes)) / len(pick)
    if evidence.classes:
        return max(float(np.mean(left_out - leader_loss[pick])), 0), shares
    return max(float(np.mean(left_out / leader_loss[pick])), 1), shares


def _bootstrap(evidence: Evidence, seed: int) -> tuple[Floats, Floats]:
    """Each model's mean loss on the groups of each draw, and on the groups that the draw left out."""
    rng, n = np.random.default_rng(seed), evidence.n_groups
    drawn, left_out = [], []
    for _ in range(N_DRAWS // 100):  # in blocks, to bound the memory
        counts = rng.multinomial(n, np.full(n, 1 / n), size=100)
        counts = counts[(counts == 0).any(axis=1)]
        drawn.append(evidence.mean_loss(counts.astype(float)))
        left_out.append(evidence.mean_loss((counts == 0).astype(float)))
    return np.vstack(drawn), np.vstack(left_out)
