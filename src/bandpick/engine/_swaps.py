"""By how much swapping a member of a subset for each other column would lower the loss of a ridge fit.

Removing a member frees one direction of the subset's span. That is a rank-one update of what is left of each column
outside the span, and of its covariance with each target. Each SIMD lane holds one column.
"""

import numpy as np

from bandpick._arrays import Floats
from bandpick.engine._columns import aligned_zeros
from bandpick.engine._compile import entry, no_unrolling
from bandpick.engine._simd import REGISTER, maximum, unsigned, vectors, zero

_COLUMNS = 4 * REGISTER  # at a time, so that a sum need not wait for its own last step


def swap_gains(products: Floats, covariances: Floats, root: Floats, fitted: Floats, penalty: float) -> Floats:
    """The gains (fits, members, columns), for columns of length 1. They mean nothing for columns that are members.

    `products` holds the members' inner products with all columns, and `covariances` those of the targets. `root` is
    the inverse Cholesky factor of each fit's penalised Gram matrix, and `fitted` holds the targets' coordinates in its
    span (fits, members, targets).
    """
    n_fits, size, n_columns = products.shape
    root, fitted = np.ascontiguousarray(root), np.ascontiguousarray(fitted)  # another layout would be compiled anew
    norms = np.sqrt(np.einsum("fij,fij->fj", root, root))[:, :, None]
    freeing = np.divide(root.mT, norms, order="C")  # each row is the direction that one member frees
    padded = -(-n_columns // _COLUMNS) * _COLUMNS
    gains, targets = aligned_zeros(n_fits * size, padded), aligned_zeros(len(covariances), padded)
    gains = gains.reshape(n_fits, size, -1)
    gains[:, :, :n_columns], targets[:, :n_columns] = products, covariances
    scratch = aligned_zeros(1, (size + len(targets)) * _COLUMNS)[0]
    _to_gains(gains, targets, root, fitted, freeing, freeing @ fitted, float(penalty), scratch)
    return gains[:, :, :n_columns]


@entry
def _to_gains(
    products: Floats,
    covariances: Floats,
    root: Floats,
    fitted: Floats,
    freeing: Floats,
    lost: Floats,
    penalty: float,
    scratch: Floats,
) -> None:
    """Replace the products by the gains. `lost` holds the targets' coordinates in the freed directions."""
    no_unrolling()
    x, xy, along = vectors(products, _COLUMNS), vectors(covariances, _COLUMNS), vectors(scratch, _COLUMNS)
    size, n_targets = unsigned(x.shape[1]), unsigned(len(xy))
    for f in range(len(x)):
        for j in range(x.shape[2]):
            inside = zero(_COLUMNS)
            for i in range(size):  # the column's coordinates in the span
                coordinate = zero(_COLUMNS)
                for m in range(i + unsigned(1)):
                    coordinate += root[f, i, m] * x[f, m, j]
                along[i] = coordinate
                inside += coordinate * coordinate
            length = maximum(1.0 - inside, zero(_COLUMNS)) + penalty
            for y in range(n_targets):  # and after them, its covariances outside the span
                covariance = xy[y, j]
                for i in range(size):
                    covariance -= fitted[f, i, y] * along[i]
                along[size + y] = covariance
            for m in range(size):
                freed, gained, given_up = zero(_COLUMNS), zero(_COLUMNS), 0.0
                for i in range(m, size):
                    freed += freeing[f, m, i] * along[i]
                for y in range(n_targets):
                    covariance = along[size + y] + lost[f, m, y] * freed
                    gained += covariance * covariance
                    given_up += lost[f, m, y] * lost[f, m, y]
                x[f, m, j] = gained / (length + freed * freed) - given_up
