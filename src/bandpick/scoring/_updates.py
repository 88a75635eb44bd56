"""How `left' inv(scatter) right` changes when columns join or leave: the algebra behind the fast paths.

Ridge predictions and linear discriminants both have this form. One factorisation of the base subset serves all
candidates; each adds or takes away a term whose rank is its width, by the Schur complement.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bandpick._arrays import EPSILON, Floats, Indices

BATCH_VALUES = 2_000_000  # the size of the largest temporary array


class System(NamedTuple):
    """One fold, with a row for each column of X. The scatter is `train train' + diag(penalty)`, with unit diagonal."""

    train: Floats  # (n_columns, n_train)
    penalty: Floats  # (n_columns,)
    left: Floats  # (n_columns, n_left)
    right: Floats  # (n_columns, n_right)
    diagonal: Floats  # (n_columns,): that of the scatter in the units in which the estimator solves
    offset: Floats  # (n_columns,): mean / spread, by which centring magnifies rounding; infinite for a constant

    @classmethod
    def equilibrated(
        cls, train: Floats, left: Floats, right: Floats, level: Floats, *, alpha: float = 0, standardize: bool = False
    ) -> "System":
        """From centred training values, and the `level` that centring took from each column."""
        n_train = train.shape[1]
        squares = np.einsum("ij,ij->i", train, train)
        constant = squares <= n_train * (10 * n_train * EPSILON * level) ** 2
        variance = np.where(constant, 1, squares / n_train) if standardize else np.ones(len(train))
        diagonal = squares + alpha * variance
        # A penalty on raw columns makes a constant harmless. Otherwise the estimator has its own rule for one.
        special = constant & (standardize or not alpha)
        diagonal[special] = 1
        scale = diagonal[:, None] ** -0.5
        offset = np.where(special, np.inf, np.abs(level) * np.sqrt(n_train / diagonal))
        return cls(train * scale, alpha * variance / diagonal, left * scale, right * scale, diagonal / variance, offset)


class Forms(NamedTuple):
    """The form for a batch of candidates of one width, and what is needed to bound its rounding error."""

    candidates: Indices  # positions among the units
    n_columns: int
    values: Floats  # (n_candidates, n_right, n_left)
    left_norms: Floats  # (n_candidates, n_left): at least sqrt(left' inv(scatter) left)
    error: Floats  # (n_candidates,): the error of a value, over the product of its left and right norms
    inflation: Floats  # (n_candidates,): at least 1 / the least eigenvalue of the scatter
    condition: Floats  # (n_candidates,): at least the scatter's condition number in the estimator's units


def forms(
    system: System, base: Indices, units: Sequence[Indices], remove: bool, precision: float, least: float = -np.inf
) -> Iterator[Forms]:
    """The form on `base` plus (or minus) each unit that is not empty. `precision` is the estimator's epsilon.

    Directions in which a joining unit adds no more scatter than `least` are dropped.
    """
    train, left, right = system.train[base], system.left[base], system.right[base]
    root = _inverse_root(train @ train.T + np.diag(system.penalty[base]))
    white_left, white_right = root @ left, root @ right
    values, leverage = white_right.T @ white_left, (white_left**2).sum(axis=0)
    inverse_diagonal = (root**2).sum(axis=0)

    def joining(columns: Indices) -> tuple[Floats, Floats, Floats]:
        """Whitened left and right of what the base cannot explain of the columns, and the new inverse's diagonal."""
        block = system.train[columns]
        cross = _times(_times(block, train.T), root.T)
        schur = block @ block.mT - cross @ cross.mT + system.penalty[columns][..., None] * np.eye(columns.shape[1])
        whiten = _inverse_root(schur, least)
        grown = inverse_diagonal + ((whiten @ _times(cross, root)) ** 2).sum(axis=1)
        return (
            whiten @ (system.left[columns] - _times(cross, white_left)),
            whiten @ (system.right[columns] - _times(cross, white_right)),
            np.hstack([grown, (whiten**2).sum(axis=1)]),
        )

    def leaving(columns: Indices) -> tuple[Floats, Floats, Floats]:
        """Likewise. The arithmetic is only as good as the base's, so the base's diagonal stands for the new one."""
        block = root.T[np.searchsorted(base, columns)]
        basis = _inverse_root(block @ block.mT) @ block
        return _times(basis, white_left), -_times(basis, white_right), np.tile(inverse_diagonal, (len(columns), 1))

    for candidates, columns in _batches(units, system, len(base)):
        new_left, new_right, inverse = leaving(columns) if remove else joining(columns)
        involved = np.tile(base, (len(columns), 1))
        involved = involved if remove else np.hstack([involved, columns])
        inflation, diagonal = inverse.sum(axis=1), system.diagonal[involved]
        solving = involved.shape[1] * inflation
        centring = system.offset[involved].sum(axis=1) * np.sqrt(inflation)
        yield Forms(
            candidates,
            len(base) + (-1 if remove else 1) * columns.shape[1],
            values + new_right.mT @ new_left,
            np.sqrt(leverage + (new_left**2).sum(axis=1)),
            2 * precision * np.sqrt(system.train.shape[1]) * (solving + centring),
            inflation,
            diagonal.sum(axis=1) * (inverse / diagonal).sum(axis=1),
        )


def _batches(units: Sequence[Indices], system: System, n_base: int) -> Iterator[tuple[Indices, Indices]]:
    """Positions of units of one width, with their columns as a matrix."""
    widths = np.array([len(unit) for unit in units])
    longest = max(system.train.shape[1], system.left.shape[1], n_base)
    for width in np.unique(widths[widths > 0]):
        alike = np.flatnonzero(widths == width)
        size = max(1, BATCH_VALUES // (max(width, longest) * max(width, system.right.shape[1])))
        for start in range(0, len(alike), size):
            batch = alike[start : start + size]
            yield batch, np.array([units[position] for position in batch])


def _inverse_root(matrices: Floats, least: float = -np.inf) -> Floats:
    """R with R' R = the inverse. A singular matrix gives a huge R, and so a huge error bound, not an exception."""
    eigenvalues, vectors = np.linalg.eigh(matrices)
    return vectors.mT / np.sqrt(np.where(eigenvalues <= least, np.inf, np.maximum(eigenvalues, EPSILON)))[..., None]


def _times(stack: Floats, matrix: Floats) -> Floats:
    """`stack @ matrix` as one large product, which is faster than many small ones."""
    n_blocks, height, width = stack.shape
    return (stack.reshape(n_blocks * height, width) @ matrix).reshape(n_blocks, height, matrix.shape[1])
