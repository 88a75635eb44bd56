"""Principal components, as the kernel models and the tuned models need them."""

import numpy as np

from bandpick._arrays import Floats

_LEAST_EIGENVALUE = 1e-13  # as a share of the largest; rounding decides the directions of smaller ones


def principal_axes(deviations: Floats) -> tuple[Floats, Floats]:
    """The variances, largest first, and the directions (one per column) in which the rows vary by more than rounding.

    They come from the smaller of the two matrices of cross-products, which is several times cheaper than an SVD.
    """
    wide = deviations.shape[1] > len(deviations)
    squares, vectors = np.linalg.eigh(deviations @ deviations.T if wide else deviations.T @ deviations)
    kept = np.flatnonzero(squares > _LEAST_EIGENVALUE * squares[-1])[::-1]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares / len(deviations), deviations.T @ vectors / np.sqrt(squares) if wide else vectors
