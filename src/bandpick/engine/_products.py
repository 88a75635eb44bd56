"""Products of a few short rows with chosen columns of the data, which is where the time goes.

BLAS would first copy the columns, and for five rows that costs as much as the product. All rows here are padded to a
multiple of WIDTH.
"""

from bandpick._arrays import Floats, Indices
from bandpick.engine._compile import inlined, inner
from bandpick.engine._simd import total, unsigned, vectors, zero

WIDTH = 8
TILE = 5  # rows that share each load of the data; five running sums fill ten of AVX2's sixteen registers
_COLUMN_PANEL = 32  # columns and vectors handled at a time, so that what is reused stays in the first cache
_ROW_PANEL = 48


@inlined
def padded(length: int) -> int:
    return (length + WIDTH - 1) // WIDTH * WIDTH


@inlined
def sum_of(values: Floats) -> float:
    v, s = vectors(values, WIDTH), zero(WIDTH)
    for i in range(len(v)):
        s += v[i]
    return total(s)


@inlined
def dot(left: Floats, right: Floats) -> float:
    a, b, s = vectors(left, WIDTH), vectors(right, WIDTH), zero(WIDTH)
    for i in range(len(a)):
        s += a[i] * b[i]
    return total(s)


@inlined
def weighted_dot(weights: Floats, left: Floats, right: Floats) -> float:
    w, a, b, s = vectors(weights, WIDTH), vectors(left, WIDTH), vectors(right, WIDTH), zero(WIDTH)
    for i in range(len(w)):
        s += w[i] * a[i] * b[i]
    return total(s)


@inlined
def add_multiple(out: Floats, factor: float, values: Floats) -> None:
    o, v = vectors(out, WIDTH), vectors(values, WIDTH)
    for i in range(len(o)):
        o[i] += factor * v[i]


@inlined
def multiply(out: Floats, left: Floats, right: Floats) -> None:
    o, a, b = vectors(out, WIDTH), vectors(left, WIDTH), vectors(right, WIDTH)
    for i in range(len(o)):
        o[i] = a[i] * b[i]


@inlined
def shift(out: Floats, values: Floats, amount: float) -> None:
    o, v = vectors(out, WIDTH), vectors(values, WIDTH)
    for i in range(len(o)):
        o[i] = v[i] + amount


@inlined
def clear(out: Floats) -> None:
    o = vectors(out, WIDTH)
    for i in range(len(o)):
        o[i] = zero(WIDTH)


@inner
def combine(out: Floats, weights: Floats, count: int, columns: Floats, subset: Indices) -> None:
    """`out = weights @ columns[subset]` for the first `count` of TILE rows."""
    x, o = vectors(columns, WIDTH), vectors(out, WIDTH)
    for f in range(count):
        clear(out[f])
    if count > 2:
        for start in range(0, len(subset), _COLUMN_PANEL):
            for i in range(x.shape[1]):
                s0, s1, s2, s3, s4 = o[0, i], o[1, i], o[2, i], o[3, i], o[4, i]
                for j in range(unsigned(start), unsigned(min(start + _COLUMN_PANEL, len(subset)))):
                    v = x[unsigned(subset[j]), i]
                    s0 += weights[0, j] * v
                    s1 += weights[1, j] * v
                    s2 += weights[2, j] * v
                    s3 += weights[3, j] * v
                    s4 += weights[4, j] * v
                o[0, i], o[1, i], o[2, i], o[3, i], o[4, i] = s0, s1, s2, s3, s4
        return
    for f in range(count):
        whole = len(subset) // 4 * 4
        for j in range(0, whole, 4):
            a, b, c, d = x[subset[j]], x[subset[j + 1]], x[subset[j + 2]], x[subset[j + 3]]
            wa, wb, wc, wd = weights[f, j], weights[f, j + 1], weights[f, j + 2], weights[f, j + 3]
            for i in range(len(a)):
                o[f, i] = o[f, i] + wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
        for j in range(whole, len(subset)):
            add_multiple(out[f], weights[f, j], columns[subset[j]])


@inner
def project(out: Floats, rows: Floats, count: int, columns: Floats, subset: Indices) -> None:
    """`out = rows @ columns[subset].T` for the first `count` of TILE rows."""
    x, u = vectors(columns, WIDTH), vectors(rows, WIDTH)
    for f in range(count):
        clear(out[f])
    if count > 2:
        for start in range(0, x.shape[1], _ROW_PANEL):
            for j in range(len(subset)):
                column = x[subset[j]]
                s0 = s1 = s2 = s3 = s4 = zero(WIDTH)
                for i in range(unsigned(start), unsigned(min(start + _ROW_PANEL, len(column)))):
                    v = column[i]
                    s0 += u[0, i] * v
                    s1 += u[1, i] * v
                    s2 += u[2, i] * v
                    s3 += u[3, i] * v
                    s4 += u[4, i] * v
                out[0, j] += total(s0)
                out[1, j] += total(s1)
                out[2, j] += total(s2)
                out[3, j] += total(s3)
                out[4, j] += total(s4)
        return
    for f in range(count):
        whole = len(subset) // 4 * 4
        for j in range(0, whole, 4):
            a, b, c, d = x[subset[j]], x[subset[j + 1]], x[subset[j + 2]], x[subset[j + 3]]
            s0 = s1 = s2 = s3 = zero(WIDTH)
            for i in range(len(a)):
                v = u[f, i]
                s0 += a[i] * v
                s1 += b[i] * v
                s2 += c[i] * v
                s3 += d[i] * v
            out[f, j], out[f, j + 1], out[f, j + 2], out[f, j + 3] = total(s0), total(s1), total(s2), total(s3)
        for j in range(whole, len(subset)):
            out[f, j] = dot(rows[f], columns[subset[j]])
