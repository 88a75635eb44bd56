"""Coefficients on most of very many rows: take the few rows left out away from the cross-products of all.

A fit then reads only those rows, once, where the data form reads all rows for each component. It is the second improved
kernel algorithm of Dayal and MacGregor (1997), for one target. Cross-products square the condition number, so a fit
that cannot be vouched for is handed back.
"""

import numpy as np

from bandpick._arrays import EPSILON, Floats, Indices, Mask
from bandpick.engine._columns import Data
from bandpick.engine._data_form import Fits

_TRUSTED = 1e-8  # the estimated relative error in a component's sum of squares up to which it is kept
_LEAST_LEFT = 0.01  # of a column's sum of squares; with less, the subtraction has cost too many digits


class Downdate:
    """The cross-products of all columns on all rows."""

    def __init__(self, data: Data, n_samples: int) -> None:
        self._data, self._n_samples = data, n_samples
        self._products = data.columns @ data.columns.T

    def fit(self, table: Indices, rows: Mask, counts: Indices, fits: Fits, doubtful: Mask, which: Indices) -> None:
        """Fit the subsets `table[s]` to `rows[s]` with `counts[s]` components, for `s` in `which`."""
        for s in which:
            doubtful[s] = not self._try_fit(table[s][table[s] >= 0], np.flatnonzero(rows[s] == 0), counts[s], fits, s)

    def _try_fit(self, subset: Indices, left_out: Indices, n_components: int, fits: Fits, s: int) -> bool:
        variables, n_rows = np.append(subset, self._data.targets), self._n_samples - len(left_out)
        out = np.array([self._data.columns[j].take(left_out) for j in variables])
        sums = out.sum(axis=1)  # the columns sum to 0 over all rows, so these also centre the remaining ones
        G = self._products[np.ix_(variables, variables)]
        before, rounding = G.diagonal().copy(), self._data.rounding[variables] * n_rows
        G -= out @ out.T + np.outer(sums, sums / n_rows)
        if (G.diagonal() <= _LEAST_LEFT * before + rounding).any():
            return False

        weight = (n_rows - 1) / G.diagonal() if self._data.scale else np.ones(len(G))
        noise = EPSILON / _TRUSTED * before + rounding
        model = _extract(G[:-1, :-1], G[-1, :-1], weight[:-1], noise[:-1], min(n_components, len(subset)))
        if model is None:
            return False
        (coefficients, explained), inverse_scale = model, np.sqrt(weight[:-1])
        fits.coefficients[s, 0, 0, : len(subset)] = coefficients / inverse_scale
        fits.inverse_scale[s, 0, : len(subset)] = inverse_scale
        fits.explained[s, 0, : len(explained)] = weight[-1] * explained
        return True


def _extract(XX: Floats, xy: Floats, weight: Floats, noise: Floats, n_components: int) -> tuple[Floats, Floats] | None:
    """The coefficients and what each component explains, or None if a component's scores do not rise above `noise`."""
    R, P = np.empty((2, n_components, len(xy)))
    q, tt = np.empty((2, n_components))
    for a in range(n_components):
        w = weight * xy
        r = w - P[:a] @ w @ R[:a]
        r -= P[:a] @ r @ R[:a]  # what rounding left of the earlier components
        p = XX @ r
        tt[a] = p @ r
        if tt[a] <= noise @ (w * w + r * r):
            return None
        R[a], P[a], q[a] = r, p / tt[a], xy @ r / tt[a]
        xy = xy - q[a] * p
    return q @ R, q * q * tt
