"""Populations of random submodels, which VISSA, IRIV and VCPA analyse."""

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.selectors._ties import ranked


def binary_matrix(shares: Floats, n_rows: int, rng: np.random.Generator) -> Mask:
    """Binary matrix sampling: a row a submodel, and each column in exactly its share of them."""
    columns = np.arange(n_rows) < np.round(shares * n_rows)[:, None]
    return np.ascontiguousarray(rng.permuted(columns, axis=1).T)


def elite(rmse: Floats, share: float) -> Indices:
    """The best `share` of the submodels, the best first."""
    return ranked(-rmse)[: max(1, round(share * len(rmse)))]
