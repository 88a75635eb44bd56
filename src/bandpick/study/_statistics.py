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
_EXACT = 1e-24  # a loss this small beside that of the guess is rounding


class Estimate(NamedTuple):
    """A figure for each model, with its interval."""

    value: Floats
    low: Floats
    high: Floats


class Evidence:
    """The held-out losses of several models in repeated K-fold validation, and the intervals that follow from them.

    Methods that take `weights` count each group that often, and answer for each row of `weights`: one bootstrap draw.

    Parameters
    ----------
    losses : ndarray of shape (n_models, n_passes, n_rows)
    folds : ndarray of shape (n_passes, n_rows)
        The fold in which each row was held out.
    groups : ndarray of shape (n_rows,)
        Numbered from 0.
    classes : bool
        Whether errors are rates, compared by difference, or else RMSEs, compared by ratio.
    """

    def __init__(self, losses: Floats, folds: Indices, groups: Indices, classes: bool) -> None:
        self.classes = classes
        self._n_rows = np.bincount(groups).astype(float)
        self.n_groups = len(self._n_rows)
        if not classes:  # every RMSE stays positive, and no square overflows
            self._unit = losses[GUESS].mean()
            losses = losses / self._unit + _EXACT
        members = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
        by_pass = np.stack([model @ members for model in losses])
        self._totals = by_pass.mean(axis=1)
        self._departures = (by_pass - self._totals[:, None]) / len(groups)
        self._folds = folds[:, np.unique(groups, return_index=True)[1]]

    def mean_loss(self, weights: Floats | None = None) -> Floats:
        """Each model's loss for a row; for quantities, relative to that of the guess."""
        weights = np.ones(self.n_groups) if weights is None else weights
        return weights @ self._totals.T / (weights @ self._n_rows)[..., None]

    def errors(self, loss: Floats | None = None) -> Estimate:
        """The error that one fit of each model makes on new rows, about its own mean loss or about `loss`."""
        own = self.mean_loss()
        loss = own if loss is None else loss
        residuals = (self._totals - own[:, None] * self._n_rows) / self._n_rows.sum()
        sampling = (residuals**2).sum(axis=1) * self.n_groups / (self.n_groups - 1)
        refitting = self._between_fits(self._departures)
        if self.classes:
            return Estimate(loss, *self._wilson(loss, sampling + refitting, own))
        reach = self._t(TAIL) * np.sqrt(sampling / own**2 + np.log1p(refitting / own**2)) / 2
        rmse = np.sqrt(loss * self._unit)
        return Estimate(rmse, rmse * np.exp(-reach), rmse * np.exp(reach))

    def costs(self, reference: int, weights: Floats | None = None, tail: float = TAIL) -> Estimate:
        """How much worse each model is than the `reference` model on the same rows."""
        weights = np.ones(self.n_groups) if weights is None else weights
        compare = self._difference if self.classes else self._log_ratio
        value, variance = compare(reference, weights)
        reach = self._t(tail) * np.sqrt(np.maximum(variance, 0))
        estimate = value, value - reach, value + reach
        return Estimate(*(part if self.classes else np.expm1(part / 2) for part in estimate))

    def _difference(self, reference: int, weights: Floats) -> tuple[Floats, Floats]:
        gaps = self._totals - self._totals[reference]
        n = (weights @ self._n_rows)[..., None]
        value = weights @ gaps.T / n
        sampling = self._sum_of_squares(weights, gaps, self._n_rows, 1 / n, value / n)
        # One made-up disagreement each way, or models that happen to agree on few groups would seem surely equal.
        unseen = 2 / self.n_groups**2
        return value, sampling + unseen + self._between_fits(self._departures - self._departures[reference])

    def _log_ratio(self, reference: int, weights: Floats) -> tuple[Floats, Floats]:
        sums = weights @ self._totals.T
        base = sums[..., [reference]]
        sampling = self._sum_of_squares(weights, self._totals, self._totals[reference], 1 / sums, 1 / base)
        relative = self._departures / self.mean_loss()[:, None, None]
        return np.log(sums / base), sampling + np.log1p(self._between_fits(relative - relative[reference]))

    def _sum_of_squares(self, weights: Floats, x: Floats, y: Floats, a: Floats, b: Floats) -> Floats:
        """The variance of a sum, over groups, of the centred terms a x - b y; multiplied out, for all draws at once."""
        total = a**2 * (weights @ (x**2).T) - 2 * a * b * (weights @ (x * y).T) + b**2 * (weights @ y**2)[..., None]
        return total * self.n_groups / (self.n_groups - 1)

    def _between_fits(self, departures: Floats) -> Floats:
        """The variance of the true loss from one fit to the next, which resampling the rows cannot see.

        A poor fit raises the loss of all the groups that it is tested on, so the covariance of two different groups
        under one fit estimates that variance, free of the luck of single groups.
        """
        n_passes = len(self._folds)
        if n_passes == 1:
            return np.zeros(len(departures))
        products, n_pairs = np.zeros(len(departures)), 0
        for index, folds in enumerate(self._folds):
            for fold in np.unique(folds):
                tested = departures[:, index, folds == fold]
                products += tested.sum(axis=1) ** 2 - (tested**2).sum(axis=1)
                n_pairs += tested.shape[1] * (tested.shape[1] - 1)
        return np.maximum(products, 0) / max(n_pairs, 1) * self.n_groups**2 * n_passes / (n_passes - 1)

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


def _passes(evidence: Evidence, margin: float, weights: Floats | None = None) -> Mask:
    """Clearly within the margin, and clearly better than guessing, which a weak full spectrum does not ensure."""
    return (evidence.costs(FULL, weights).high <= margin) & (evidence.costs(GUESS, weights).high < 0)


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
    rng, n = np.random.default_rng(seed), evidence.n_groups
    picks, fresh = [], []
    for _ in range(N_DRAWS // 100):  # in blocks, to bound the memory
        weights = rng.multinomial(n, np.full(n, 1 / n), size=100).astype(float)
        weights = weights[(weights == 0).any(axis=1)]
        picks.append(_pick(evidence.mean_loss(weights), _passes(evidence, margin, weights), sizes))
        fresh.append(evidence.mean_loss((weights == 0).astype(float))[np.arange(len(weights)), picks[-1]])
    pick, left_out = np.concatenate(picks), np.concatenate(fresh)
    shares = np.bincount(pick, minlength=len(sizes)) / len(pick)
    if evidence.classes:
        return max(float(np.mean(left_out - leader_loss[pick])), 0), shares
    return max(float(np.mean(left_out / leader_loss[pick])), 1), shares
