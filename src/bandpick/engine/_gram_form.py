"""PLS on cross-products: the fastest form for few columns, one target and folds that partition the rows.

One pass gives each fold's held-out X'X, X'y and y'y. Those of its training rows follow by subtraction from their sum,
and the second improved kernel algorithm of Dayal and MacGregor (1997) and the held-out error need nothing else. Every
number below is a vector with one subset in each lane.

Cross-products square the condition number, so each result comes with an estimate of its rounding error, and a subset
that cannot be vouched for is handed back.
"""

from typing import NamedTuple

import numpy as np

from bandpick._arrays import Floats, Indices, Mask
from bandpick.engine._columns import Data, Folds, length_of
from bandpick.engine._compile import entry, inner
from bandpick.engine._simd import unsigned, vectors, zero

LANES = 4
_BLOCK = 32  # rows gathered at a time
_EPSILON = float(np.finfo(np.float64).eps)
_TRUSTED = 2e-8  # the estimated relative error in a fold's PRESS up to which it is kept


class Partition(NamedTuple):
    """Folds in which every row is held out once and otherwise trained on."""

    rows: Indices  # sorted by the fold that holds them out
    bounds: Indices  # where each fold starts among them, and the last one ends


class _Work(NamedTuple):
    """Arrays with LANES floats in place of each. Of `size` variables, the first is the target."""

    block: Floats  # (_BLOCK, size)
    held_out: Floats  # (folds, size, size)
    everything: Floats  # (size, size)
    R: Floats  # (components, size)
    P: Floats
    state: Floats  # (5, size)
    results: Floats  # (3, components): PRESS, and the two terms of its error estimate


@inner
def _cross_products(data: Data, partition: Partition, variables: Indices, work: _Work) -> None:
    Z, held_out, everything = vectors(work.block, LANES), vectors(work.held_out, LANES), vectors(work.everything, LANES)
    size = len(everything)
    for f in range(len(held_out)):
        G = held_out[f]
        for start in range(partition.bounds[f], partition.bounds[f + 1], _BLOCK):
            rows = partition.rows[start : min(start + _BLOCK, partition.bounds[f + 1])]
            for j in range(0, len(variables), 2):
                left, right = data.columns[variables[j]], data.columns[variables[j + 1]]
                for i in range(len(rows)):
                    row = unsigned(rows[i])
                    work.block[i, j], work.block[i, j + 1] = left[row], right[row]
            for j in range(0, size, 3):  # the lower triangle, in squares of nine running sums
                for k in range(0, j + 1, 3):
                    a0, a1, a2 = G[j, k], G[j, k + 1], G[j, k + 2]
                    b0, b1, b2 = G[j + 1, k], G[j + 1, k + 1], G[j + 1, k + 2]
                    c0, c1, c2 = G[j + 2, k], G[j + 2, k + 1], G[j + 2, k + 2]
                    for i in range(len(rows)):
                        a, b, c, z0, z1, z2 = Z[i, j], Z[i, j + 1], Z[i, j + 2], Z[i, k], Z[i, k + 1], Z[i, k + 2]
                        a0, a1, a2 = a0 + a * z0, a1 + a * z1, a2 + a * z2
                        b0, b1, b2 = b0 + b * z0, b1 + b * z1, b2 + b * z2
                        c0, c1, c2 = c0 + c * z0, c1 + c * z1, c2 + c * z2
                    G[j, k], G[j, k + 1], G[j, k + 2] = a0, a1, a2
                    G[j + 1, k], G[j + 1, k + 1], G[j + 1, k + 2] = b0, b1, b2
                    G[j + 2, k], G[j + 2, k + 1], G[j + 2, k + 2] = c0, c1, c2
        for j in range(size):
            for k in range(j + 1):
                G[k, j] = G[j, k]
                everything[k, j] = everything[j, k] = everything[j, k] + G[j, k]


@inner
def _extract(f: int, n_train: float, n_test: float, work: _Work) -> None:
    """Fill `work.results` for one fold, given its means and weights in the first two rows of `work.state`."""
    G, H = vectors(work.everything, LANES), vectors(work.held_out, LANES)[f]
    R, P, state = vectors(work.R, LANES), vectors(work.P, LANES), vectors(work.state, LANES)
    mean, weight, xy, xy_test, p_test = state[0], state[1], state[2], state[3], state[4]
    results, size = vectors(work.results, LANES), len(G)

    # The columns sum to 0 over all rows, so centring on the training mean m adds only a multiple of mm'.
    test_factor = 2 * n_train + n_test
    for j in range(size):
        xy[j] = G[0, j] - H[0, j] - n_train * mean[0] * mean[j]
        xy_test[j] = H[0, j] + test_factor * mean[0] * mean[j]
    press, magnitude, amplification = xy_test[0], G[0, 0], zero(LANES)

    for a in range(len(R)):
        r, p = R[a], P[a]
        for j in range(size):
            r[j] = weight[j] * xy[j]
        for b in range(a - 1, -1, -1):
            s0 = s1 = s2 = zero(LANES)
            for j in range(0, size, 3):
                s0, s1, s2 = s0 + P[b, j] * r[j], s1 + P[b, j + 1] * r[j + 1], s2 + P[b, j + 2] * r[j + 2]
            overlap = s0 + s1 + s2
            for j in range(size):
                r[j] -= overlap * R[b, j]
        offset = spread = ty = ty_test = zero(LANES)
        for j in range(size):
            offset += mean[j] * r[j]
            spread += G[j, j] * r[j] * r[j]
            ty += xy[j] * r[j]
            ty_test += xy_test[j] * r[j]

        tt = tt_test = zero(LANES)
        for j in range(0, size, 3):
            g0 = g1 = g2 = h0 = h1 = h2 = zero(LANES)
            for k in range(size):
                g0, g1, g2 = g0 + G[j, k] * r[k], g1 + G[j + 1, k] * r[k], g2 + G[j + 2, k] * r[k]
                h0, h1, h2 = h0 + H[j, k] * r[k], h1 + H[j + 1, k] * r[k], h2 + H[j + 2, k] * r[k]
            p[j], p[j + 1], p[j + 2] = g0 - h0, g1 - h1, g2 - h2
            p_test[j], p_test[j + 1], p_test[j + 2] = h0, h1, h2
        for j in range(size):
            p[j] -= n_train * offset * mean[j]
            p_test[j] += test_factor * offset * mean[j]
            tt += p[j] * r[j]
            tt_test += p_test[j] * r[j]

        inverse = 1.0 / tt
        q = ty * inverse
        for j in range(size):
            xy[j] -= q * p[j]
            xy_test[j] -= q * p_test[j]
            p[j] *= inverse
        press += q * (q * tt_test - 2.0 * ty_test)
        magnitude += q * q * spread
        amplification += spread * inverse * spread * inverse
        results[0, a], results[1, a], results[2, a] = press, magnitude, amplification


@entry
def cross_validate(
    data: Data, folds: Folds, partition: Partition, table: Indices, press: Floats, doubtful: Mask, which: Indices
) -> None:
    """Fill `press[s, fold, components - 1]` for the subsets `table[s]`, LANES to a row of `which`."""
    n_folds, n_components = press.shape[1:]
    target, lengths = data.targets[0], np.empty(LANES, np.intp)
    for group in which:
        longest = 0
        for lane in range(LANES):
            lengths[lane] = length_of(table[group[lane]])
            longest = max(longest, lengths[lane])
        size, limit = (longest + 3) // 3 * 3, min(n_components, longest)
        variables = np.empty(size * LANES, np.intp)
        for j in range(size):
            for lane in range(LANES):  # the target also fills the gaps, with a weight of 0
                variables[j * LANES + lane] = table[group[lane], j - 1] if 0 < j <= lengths[lane] else target
        n = len(variables)
        work = _Work(
            np.empty((_BLOCK, n)),
            np.zeros((n_folds, size, n)),
            np.zeros((size, n)),
            np.empty((limit, n)),
            np.empty((limit, n)),
            np.empty((5, n)),
            np.empty((3, limit * LANES)),
        )
        _cross_products(data, partition, variables, work)

        for f in range(n_folds):
            for j in range(n):
                work.state[0, j] = folds.mean[f, variables[j]]
                work.state[1, j] = folds.weight[f, variables[j]] if variables[j] != target else 0.0
            n_test = partition.bounds[f + 1] - partition.bounds[f]
            _extract(f, float(len(partition.rows) - n_test), float(n_test), work)
            for lane in range(LANES):
                for a in range(n_components):
                    at = min(a, lengths[lane] - 1) * LANES + lane
                    value, magnitude, amplification = work.results[0, at], work.results[1, at], work.results[2, at]
                    press[group[lane], f, a] = value
                    if not _is_accurate(value, magnitude, amplification):
                        doubtful[group[lane]] = True


@inner
def _is_accurate(press: float, magnitude: float, amplification: float) -> bool:
    """Rounding enters PRESS directly, as a difference of terms of this magnitude, and through the coefficients."""
    direct, allowed = _EPSILON * magnitude, _TRUSTED * press
    through_coefficients = _EPSILON * direct * press  # squared, and still to be amplified
    return direct < allowed and through_coefficients**2 * amplification < (allowed * allowed) ** 2
