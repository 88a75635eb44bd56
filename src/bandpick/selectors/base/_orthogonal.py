"""The Gram-Schmidt step of the methods that project each chosen column out of the rest."""

import numpy as np

from bandpick._arrays import Floats


def new_direction(basis: Floats, column: Floats, least_share: float) -> Floats | None:
    """The unit vector that `column` adds to the orthonormal columns of `basis`.

    It is None if no more than `least_share` of the column's sum of squares lies outside their span.
    """
    new = column
    for _ in range(2):  # a single pass leaves a nearly collinear column far from orthogonal
        new = new - basis @ (basis.T @ new)
    return new / np.linalg.norm(new) if new @ new > least_share * (column @ column) else None
