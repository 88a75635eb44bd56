"""Which candidate is the best, and how much picking the best of several flatters its error."""

from functools import partial

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.verdict._evidence import Evidence
from bandpick.verdict._requirement import Demand, Losses

N_DRAWS = 2000
_DRAWS_AT_ONCE = 200  # to bound the memory


def pick(loss: Floats, passes: Mask, sizes: Indices, is_barred: Mask) -> Indices:
    """The lowest error among the fewest bands that pass; where none pass, the lowest that is not barred."""
    competes = sizes > 0
    rank = np.where(passes & competes, sizes, sizes.max() + np.where(competes, 1 + is_barred, 3))
    return np.lexsort(np.broadcast_arrays(sizes, loss, rank), axis=-1)[..., 0]


def replay(demands: list[Demand], is_barred: Mask, is_behind: Mask, sizes: Indices, seed: int) -> tuple[float, Floats]:
    """How much picking flatters the winner, as a factor on the loss (a term, for classes), and how often each wins.

    Each draw picks on a bootstrap sample of the groups and scores its pick on the groups left out. That score is set
    against what the leader of the same size shows on all groups: a draw that settles on more bands makes a smaller
    error, but the model that is handed over does not.

    Stopping a candidate that `is_behind` was a part of the picking, so a draw may pick it for its error. It cannot
    pass, since its one pass of splits gives too narrow an interval.
    """

    def passing(losses: Losses) -> Mask:
        return np.all([demand.excess(losses).high <= 0 for demand in demands], axis=0) & ~(is_barred | is_behind)

    evidence, rng = demands[0].evidence, np.random.default_rng(seed)
    loss, passes, n = evidence.mean_loss(), passing(Evidence.mean_loss), evidence.n_groups
    leader_loss = np.array([loss[pick(loss, passes, np.where(sizes == size, size, 0), is_barred)] for size in sizes])
    picks, scores = [], []
    for _ in range(N_DRAWS // _DRAWS_AT_ONCE):
        counts = rng.multinomial(n, np.full(n, 1 / n), size=_DRAWS_AT_ONCE)
        counts = counts[(counts == 0).any(axis=1)]
        drawn = partial(Evidence.mean_loss, weights=counts.astype(float))
        picks.append(pick(drawn(evidence), passing(drawn), sizes, is_barred))
        scores.append(evidence.mean_loss((counts == 0).astype(float))[np.arange(len(counts)), picks[-1]])
    picked, left_out = np.concatenate(picks), np.concatenate(scores)
    shares = np.bincount(picked, minlength=len(sizes)) / len(picked)
    if evidence.classes:
        return max(float(np.mean(left_out - leader_loss[picked])), 0), shares
    return max(float(np.mean(left_out / leader_loss[picked])), 1), shares
