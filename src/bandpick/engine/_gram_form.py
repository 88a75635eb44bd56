"""PLS on cross-products: the fastest form for few columns, one target and folds that partition the rows.

One pass gives each fold's held-out X'X, X'y and y'y. Those of its training rows follow by subtraction from their sum,
and the second improved kernel algorithm of Dayal and MacGregor (1997) and the held-out error need nothing else. Every
number below is a vector with one subset in each lane.

Cross-products square the condition number. So they are taken of Z, each column less the one before, which in a
spectrum is far less collinear and gives the same model. Each result also comes with an estimate of its rounding error,
and a subset that cannot be vouched for is handed back.
"""

from typing import Any, NamedTuple

import numpy as np

from bandpick._arrays import EPSILON, Floats, Indices, Mask
from bandpick.engine._columns import Data, Folds, aligned_blocks, length_of
from bandpick.engine._compile import entry, inlined, inner, no_unrolling
from bandpick.engine._simd import REGISTER as LANES
from bandpick.engine._simd import unsigned, vectors, zero
from bandpick.engine._triangles import add_cross_products, diagonal, n_squares, quadratic_form, times

_BLOCK = 32  # rows gathered at a time
_TRUSTED = 2e-8  # the estimated relative error in a fold's PRESS up to which it is kept
_NOISE = 1e-4 / EPSILON  # a difference of columns may be all rounding: this weight on it has such a model handed back


class Partition(NamedTuple):
    """Folds in which every row is held out once and otherwise trained on."""

    rows: Indices  # sorted by the fold that holds them out
    bounds: Indices  # where each fold starts among them, and the last one ends


class _Work(NamedTuple):
    """Arrays with LANES floats in place of each. Of `size` variables, the first is the target."""

    block: Floats  # (_BLOCK, size)
    triangles: Floats  # (folds + 2, squares, 9): each fold's held-out rows, all rows, and the present training rows
    R: Floats  # (components, size)
    P: Floats
    state: Floats  # (5, size)
    results: Floats  # (3, size), by component: PRESS, its squared error estimate over what is trusted, and scratch


@inlined
def _take_differences(values: Any) -> None:
    no_unrolling()
    for j in range(len(values) - 1, 1, -1):
        values[unsigned(j)] -= values[unsigned(j - 1)]


@inlined
def _dot(left: Any, right: Any) -> Any:
    no_unrolling()
    s0 = s1 = s2 = zero(LANES)
    for third in range(len(left) // 3):
        j = 3 * third
        s0, s1, s2 = s0 + left[j] * right[j], s1 + left[j + 1] * right[j + 1], s2 + left[j + 2] * right[j + 2]
    return s0 + s1 + s2


@inner
def _cross_products(data: Data, partition: Partition, variables: Indices, work: _Work) -> None:
    Z, triangles = vectors(work.block, LANES), vectors(work.triangles, LANES)
    everything = triangles[len(triangles) - 2]
    for f in range(len(partition.bounds) - 1):
        for start in range(partition.bounds[f], partition.bounds[f + 1], _BLOCK):
            rows = partition.rows[start : min(start + _BLOCK, partition.bounds[f + 1])]
            for quarter in range(len(variables) // 4):
                j = 4 * quarter
                a, b = data.columns[variables[j]], data.columns[variables[j + 1]]
                c, d = data.columns[variables[j + 2]], data.columns[variables[j + 3]]
                for i in range(len(rows)):
                    row, out = unsigned(rows[i]), work.block[i]
                    out[j], out[j + 1], out[j + 2], out[j + 3] = a[row], b[row], c[row], d[row]
            for i in range(len(rows)):
                _take_differences(Z[i])
            add_cross_products(triangles[f], Z[: len(rows)], 1.0)
        for square in range(len(everything)):
            for i in range(9):
                everything[square, i] += triangles[f, square, i]
    squares = vectors(work.state, LANES)[2]
    for j in range(len(squares)):
        squares[j] += diagonal(everything, j)


@inner
def _extract(f: int, n_train: float, n_test: float, work: _Work) -> None:
    """Fill `work.results` for one fold, given the first three rows of `work.state`."""
    triangles, state, results = vectors(work.triangles, LANES), vectors(work.state, LANES), vectors(work.results, LANES)
    held_out, everything, G = triangles[f], triangles[len(triangles) - 2], triangles[len(triangles) - 1]
    R, P, size, overlap = vectors(work.R, LANES), vectors(work.P, LANES), state.shape[1], results[2]
    mean, weight, squares, zy, b = state[0], state[1], state[2], state[3], state[4]

    # The columns sum to 0 over all rows, so centring on the training mean m adds only a multiple of mm'.
    _take_differences(mean)
    for square in range(len(G)):
        for i in range(9):
            G[square, i] = everything[square, i] - held_out[square, i]
    add_cross_products(G, state[:1], -n_train)
    for j in range(size):
        b[j] = zero(LANES)
    b[0] += 1.0  # the residuals are [y, Z] times b
    times(zy, G, b)
    magnitude, amplification = squares[0], zero(LANES)

    for a in range(len(R)):
        # X'y is the running sum of Z'y, and a direction's share of Z the running sum, from the end, of that of X.
        r, p, running = R[a], P[a], zero(LANES)
        for j in range(1, size):
            running += zy[j]
            r[j] = weight[j] * running
        running = zero(LANES)
        for j in range(size - 1, 0, -1):
            running += r[unsigned(j)]
            r[unsigned(j)] = running

        if a:  # in exact arithmetic only the last component overlaps, so the others can be removed at one go
            last = _dot(P[a - 1], r)
            for j in range(size):
                r[j] -= last * R[a - 1, j]
            for c in range(a - 1):
                overlap[c] = _dot(P[c], r)
            for third in range(size // 3):
                j = 3 * third
                r0, r1, r2 = r[j], r[j + 1], r[j + 2]
                for c in range(a - 1):
                    r0, r1, r2 = r0 - overlap[c] * R[c, j], r1 - overlap[c] * R[c, j + 1], r2 - overlap[c] * R[c, j + 2]
                r[j], r[j + 1], r[j + 2] = r0, r1, r2

        times(p, G, r)
        inverse = 1.0 / _dot(p, r)
        q, spread = _dot(zy, r) * inverse, zero(LANES)
        for j in range(size):
            spread += squares[j] * r[j] * r[j]
            zy[j], b[j], p[j] = zy[j] - q * p[j], b[j] - q * r[j], p[j] * inverse
        offset = _dot(mean, b)
        magnitude += q * q * spread
        amplification += spread * inverse * spread * inverse
        press = quadratic_form(held_out, b) + (2 * n_train + n_test) * offset * offset
        # Rounding enters PRESS directly, as a difference of terms of this magnitude, and through the coefficients.
        direct = EPSILON / _TRUSTED * magnitude / press
        results[0, a], results[1, a] = press, direct * direct * (1.0 + (EPSILON / _TRUSTED) ** 2 * amplification)


@entry
def cross_validate(
    data: Data, folds: Folds, partition: Partition, table: Indices, press: Floats, doubtful: Mask, which: Indices
) -> None:
    """Fill `press[s, fold, components - 1]` for the subsets `table[s]`, LANES to a row of `which`."""
    no_unrolling()
    n_folds, n_components = press.shape[1:]
    lengths, n_samples = np.empty(LANES, np.intp), len(partition.rows)
    for group in which:
        longest = 0
        for lane in range(LANES):
            lengths[lane] = length_of(table[group[lane]])
            longest = max(longest, lengths[lane])
        size, limit = (longest + 3) // 3 * 3, min(n_components, longest)
        variables = np.empty(size * LANES, np.intp)
        for lane in range(LANES):
            variables[lane] = data.targets[0]
            for j in range(1, size):  # the last column also fills the gaps, with a weight of 0
                variables[j * LANES + lane] = table[group[lane], min(j, lengths[lane]) - 1]
        n, length = len(variables), n_squares(size // 3)
        rows = aligned_blocks((1, _BLOCK + 2 * limit + 8, n))[0]
        state, R, P = rows[:5], rows[8 : 8 + limit], rows[8 + limit : 8 + 2 * limit]
        work = _Work(rows[8 + 2 * limit :], aligned_blocks((n_folds + 2, length, 9 * LANES)), R, P, state, rows[5:8])
        mean, weight, squares = work.state[0], work.state[1], work.state[2]
        for j in range(n):
            squares[j] = _NOISE * n_samples * data.rounding[variables[j]]
        _cross_products(data, partition, variables, work)

        for f in range(n_folds):
            for j in range(n):
                mean[j], weight[j] = folds.mean[f, unsigned(variables[j])], folds.weight[f, unsigned(variables[j])]
            for lane in range(LANES):
                for j in range(lengths[lane] + 1, size):
                    weight[j * LANES + lane] = 0.0
            n_test = partition.bounds[f + 1] - partition.bounds[f]
            _extract(f, float(n_samples - n_test), float(n_test), work)
            for lane in range(LANES):
                out, trusted = press[group[lane], f], True
                for a in range(n_components):
                    at = unsigned(min(a, lengths[lane] - 1) * LANES + lane)
                    out[a] = work.results[0, at]
                    trusted &= work.results[1, at] < 1
                if not trusted:
                    doubtful[group[lane]] = True
