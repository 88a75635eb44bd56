"""Populations of random submodels, which CARS, BOSS, VISSA, IRIV and VCPA analyse."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.scoring import SharedWork
from bandpick.selectors.base._ties import ranked

T = TypeVar("T")


def drawn_once(shared: SharedWork, key: Hashable, rng: np.random.Generator, draw: Callable[[], T]) -> T:
    """`shared.once` for a result that also depends on the state of `rng`, which moves on as if it had been drawn."""
    if not shared.keeps:
        return draw()
    bits = rng.bit_generator
    result, bits.state = shared.once((key, repr(bits.state)), lambda: (draw(), bits.state))
    return result


def binary_matrix(shares: Floats, n_rows: int, rng: np.random.Generator) -> Mask:
    """Binary matrix sampling: one row per submodel, and each column in exactly its share of them."""
    columns = np.arange(n_rows) < np.round(shares * n_rows)[:, None]
    return np.ascontiguousarray(rng.permuted(columns, axis=1).T)


def weighted_draws(weights: Floats, n_draws: int, rng: np.random.Generator) -> Mask:
    """Mark the entries of each row that are picked at least once in `n_draws` weighted draws with replacement.

    This has the same distribution as drawing, and is faster. Entries are first picked in the order of their weights
    divided by exponential variates. The number of draws until the next new entry is geometric, with the share of the
    weight not yet picked as its probability.
    """
    rows, drawn = np.arange(len(weights))[:, None], np.empty(weights.shape, dtype=bool)
    order_noise, wait_noise = rng.standard_exponential((2, *weights.shape))
    last_first = (weights / order_noise).argsort()
    unseen = weights[rows, last_first].cumsum(axis=1)[:, ::-1]
    with np.errstate(divide="ignore"):
        waits = 1 + np.floor(wait_noise / np.abs(np.log(1 - unseen / unseen[:, :1])))
    drawn[rows, last_first[:, ::-1]] = waits.cumsum(axis=1) <= n_draws
    return drawn


def best_submodels(rmse: Floats, share: float) -> Indices:
    """The best `share` of the submodels, the best first."""
    return ranked(-rmse)[: max(1, round(share * len(rmse)))]
