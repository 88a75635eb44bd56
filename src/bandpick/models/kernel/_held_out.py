"""The residuals of a penalised least-squares fit when each group of rows is left out, without refitting."""

from typing import Any

import numpy as np

from bandpick._arrays import Floats, Indices
from bandpick.validation import group_numbers

_SMALL_GROUP = 5  # up to this size, the products of all pairs of rows are formed once for all fits
_VALUES_AT_A_TIME = 100_000


def tuning_groups(groups: Any, n_rows: int) -> Indices:
    """The number of each row's group."""
    group = group_numbers(groups, n_rows)
    if not group.any():
        raise ValueError("groups holds only one group, so none can be left out for tuning. Give at least 2.")
    return group


def blocks_of(group: Indices) -> list[Indices]:
    """The row numbers of the groups: one array for each size of group, with one group per row."""
    rows = np.argsort(group, kind="stable")
    sizes = np.bincount(group)[group[rows]]
    return [rows[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


def held_out_residuals(basis: Floats, gains: Floats, Y: Floats, blocks: list[Indices]) -> Floats:
    """The residuals, of shape (fits, rows, targets), of the fits whose hat matrices are `basis * gain @ basis.T`.

    `gains` has one row per fit. Leaving out a group multiplies its residuals by the inverse of I - H, where H is the
    group's block of the hat matrix.
    """
    fitted = np.tensordot(gains[:, :, None] * (basis.T @ Y), basis, (1, 1))
    residuals = Y - fitted.transpose(0, 2, 1)
    for rows in blocks:
        if (size := rows.shape[1]) == 1:
            alone = slice(None) if len(rows) == len(basis) else rows[:, 0]  # a slice copies nothing
            residuals[:, alone] /= 1 - (gains @ (basis[alone] ** 2).T)[..., None]
            continue
        own = basis[rows]
        if size <= _SMALL_GROUP:
            hats = np.tensordot(gains, own[:, :, None] * own[:, None], (1, 3))
            residuals[:, rows] = np.linalg.solve(np.eye(size) - hats, residuals[:, rows])
        elif size <= basis.shape[1]:
            step = 1 + _VALUES_AT_A_TIME // own.size
            for fits in (slice(start, start + step) for start in range(0, len(gains), step)):
                hats = (own * gains[fits, None, None]) @ own.mT
                residuals[fits, rows] = np.linalg.solve(np.eye(size) - hats, residuals[fits, rows])
        else:  # Woodbury's identity gives a smaller system for a group with more rows than the basis has columns.
            products = own.swapaxes(1, 2) @ own
            for fit, root in zip(residuals, np.sqrt(gains)[:, :, None], strict=True):
                system = np.eye(len(root)) - root * products * root.T
                fit[rows] += own @ (root * np.linalg.solve(system, root * (own.swapaxes(1, 2) @ fit[rows])))
    return residuals
