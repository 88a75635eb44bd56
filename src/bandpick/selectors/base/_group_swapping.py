"""Forward selection and then swaps of whole groups of columns, such as dates, on a ridge fit."""

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.scoring import GroupFits
from bandpick.selectors.base._ties import TOLERANCE, best, ranked


def group_optima(fits: GroupFits, size: int, n_starts: int) -> list[list[int]]:
    """The distinct sets of groups that searches from evenly spaced starts end in, the best first."""
    regions = np.array_split(np.arange(fits.n_groups), min(n_starts, fits.n_groups))
    alone = fits.losses_with([], size)
    found = dict(_search(fits, int(region[best(-alone[region])]), size) for region in regions)
    order: Indices = ranked(-np.array(list(found.values())))
    return [list(list(found)[place]) for place in order]


def _search(fits: GroupFits, start: int, size: int) -> tuple[tuple[int, ...], float]:
    chosen, settled = [start], 0
    while len(chosen) < size:
        chosen.append(best(-fits.losses_with(chosen, size)))
    for _ in range(size**2):  # the oldest member leaves, and the best of all takes its place
        leaving = chosen.pop(0)
        losses: Floats = fits.losses_with(chosen, size)
        is_better = losses.min() < (1 - TOLERANCE) * losses[leaving]
        chosen.append(best(-losses) if is_better else leaving)
        settled = 1 if is_better else settled + 1
        if settled == size:
            break
    return tuple(sorted(chosen)), float(losses[chosen[-1]])
