"""The points that Gaussian kernels are centred on. An exported model holds them, so none may be a training row."""

from functools import cache

import numpy as np
from scipy.linalg import lapack

from bandpick._arrays import Floats, Indices

LEAST_NOVELTY = 1e-7  # a landmark whose kernel the others reproduce better than this is dropped
ROWS_PER_LANDMARK = 3


def landmarks(points: Floats, group: Indices, most: int) -> Floats:
    """The mean of each set of `neighbours`."""
    return points[neighbours(points, group, most)].mean(axis=1)


def neighbours(points: Floats, group: Indices, most: int) -> Indices:
    """Up to `most` sets of three neighbours each, among the first rows.

    No row is in two sets, so none can be worked out from their means (Domingo-Ferrer and Mateo-Sanz 2002). The means of
    other sets would give it away, so all kernels of a model must use the same ones. Copies and rows of one group count
    as far apart, since their mean would be that very sample.
    """
    if (n_rows := len(points)) < 2 * ROWS_PER_LANDMARK:
        return np.arange(n_rows)[None]
    points, group = points[: ROWS_PER_LANDMARK * most], group[: ROWS_PER_LANDMARK * most]
    size, lengths = ROWS_PER_LANDMARK, (points**2).sum(axis=1)
    squares = lengths[:, None] + lengths - 2 * points @ points.T
    far = 2 * squares.max()
    alike = far * ((squares <= 1e-12 * far) | (group[:, None] == group))
    sets, taken = np.empty((len(points) // size, size), dtype=np.intp), np.zeros(len(points))
    for members in sets:
        row = taken.argmin()
        distances = squares[row]
        for place in range(size):
            members[place], taken[row] = row, np.inf
            distances = distances + alike[row]
            row = (distances + taken).argmin()
    # A model also holds the mean of all rows, and so that of the rows which are left over.
    return sets[:-1] if 0 < n_rows - sets.size < size else sets


@cache
def drawn_landmarks(count: int, n_columns: int) -> Floats:
    """Always the same standard normal points. Scaled to the spread of some rows, they tell nothing more of those."""
    return np.random.default_rng(0).normal(size=(n_columns, count)).T


def kernels(points: Floats, centres: Floats) -> Floats:
    """exp(-squared distance) from each point to each centre."""
    exponents = points @ (2 * centres.T)
    exponents -= np.einsum("ij,ij->i", points, points)[:, None]
    exponents -= np.einsum("ij,ij->i", centres, centres)
    return np.exp(exponents.clip(-100, 0, out=exponents), out=exponents)  # denormal numbers would be slow


def nystroem(offered: Floats) -> tuple[Floats, Floats]:
    """The centres that add something, and the lower triangle that turns their kernels into Nyström features.

    A ridge penalty on those features is the kernel's own norm.
    """
    factor, pivots, rank, _ = lapack.dpstrf(kernels(offered, offered), tol=LEAST_NOVELTY, lower=True)
    # The pivoting bounds the factor's condition, so its inverse is accurate, and faster to apply than a solver.
    return offered[pivots[:rank] - 1], np.tril(lapack.dtrtri(factor[:rank, :rank], lower=True)[0])
