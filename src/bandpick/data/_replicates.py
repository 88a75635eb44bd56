"""Find rows that look like repeated scans of one sample.

Real repeats are often no closer to each other than to other samples, so distance alone finds few of them. Each test
below looks for one trace that repeats leave, and answers only if chance would hardly ever leave it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices

_MAX_SCANS = 12  # of one sample; more rows with one target are a level of a design, or a class
_MIN_SAMPLES = 5  # with repeats, before a pattern counts
_MIN_Z = 4.0  # standard errors; about 3 in 100,000 by chance
_GAP = 4.0  # how much farther than its own scans every other row is, for a tight cluster
_N_DIMENSIONS = 48  # of the random projection, which keeps distances to about 10 %
_MIN_VALUES = 10  # in a row, for it to have a shape
_MIN_DISTINCT = 10  # values in a row


def find_replicates(X: Floats, y: NDArray[Any] | None, classes: bool) -> list[Indices]:
    """Return the likely replicates as disjoint sets of row numbers, in order of their first row."""
    levels = np.zeros(len(X), dtype=np.intp) if y is None else _levels(y)
    views = list(_views(X))
    found = _sets(first_copies(X))
    if y is not None and not classes:
        once = levels.copy()
        for rows in found:
            once[rows[1:]] = -1  # or a few copies would make every tie in the target look like a repeat
        for view in views:
            if pattern := _sharing_a_target(view, once):
                return _merged(found + pattern, len(X))
    for view in views:
        if pattern := _tight_clusters(view, levels, classes) or _in_blocks(view, levels):
            return _merged(found + pattern, len(X))
    return found


def _levels(y: NDArray[Any]) -> Indices:
    """Return the rank of each row's target among the distinct ones; -1 where it is missing."""
    frame = pd.DataFrame(y)
    return frame.groupby(list(frame.columns)).ngroup().fillna(-1).to_numpy(dtype=np.intp)


def _views(X: Floats) -> Iterator[Floats]:
    """Yield the rows in a few dimensions: as they are, then without the offset, gain and drift that differ between
    scans.
    """
    n_columns = X.shape[1]
    projection = np.eye(n_columns) if n_columns <= _N_DIMENSIONS else _random_projection(n_columns)
    yield _standardised(X) @ projection
    if n_columns >= _MIN_VALUES:
        shapes = _standardised(X.T).T
        yield shapes @ projection
        yield np.diff(shapes) @ projection[1:]


def _random_projection(n_columns: int) -> Floats:
    return np.random.default_rng(0).standard_normal((n_columns, _N_DIMENSIONS))


def _standardised(X: Floats) -> Floats:
    centred = X - X.mean(axis=0)
    norms = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(norms > 0, norms, 1)
    return centred


def first_copies(X: Floats) -> Indices:
    """Return for each row the first row that is identical to it. Rows of few distinct values can be so by chance."""
    first: dict[bytes, int] = {}
    copies = [first.setdefault(row.tobytes(), number) for number, row in enumerate(X)]
    return np.array([n if copy == n or len(np.unique(X[n])) < _MIN_DISTINCT else copy for n, copy in enumerate(copies)])


def _sharing_a_target(view: Floats, levels: Indices) -> list[Indices]:
    """Find the rows that share a value of the target, if they are more alike than that value explains."""
    rows_at = _rows_by_label(levels)
    tied = [level for level, rows in enumerate(rows_at) if 1 < len(rows) <= _MAX_SCANS]
    if len(tied) < _MIN_SAMPLES:
        return []

    def spread(level: int, step: int) -> float:
        """Return the mean squared distance between the rows of `level` and those `step` levels away."""
        rows, others = rows_at[level], rows_at[level + step if level + step < len(rows_at) else level - step]
        others = others[:_MAX_SCANS]
        return ((view[rows, None] - view[others]) ** 2).sum() / (len(rows) * (len(others) - (step == 0)))

    same, next_level, next_but_one = np.array([[spread(level, step) for level in tied] for step in range(3)])
    # Where the target itself makes rows alike, distance goes on growing from one level to the next.
    if np.median(next_level - same) <= np.median(next_but_one - next_level):
        return []
    return [rows_at[level] for level in tied] if _clearly_smaller(same, next_level) else []


def _in_blocks(view: Floats, levels: Indices) -> list[Indices]:
    """Find runs of a fixed number of rows, if the steps within a run tend to be shorter than those between runs."""
    steps = np.linalg.norm(np.diff(view, axis=0), axis=1)
    for size in range(2, min(_MAX_SCANS, len(view) // _MIN_SAMPLES) + 1):
        blocks = np.arange(len(view) // size * size).reshape(-1, size)
        if (levels[blocks] != levels[blocks[:, :1]]).any():
            continue
        within, between = steps[blocks[:, :-1]], steps[blocks[:-1, -1]]
        between = between[levels[blocks[:-1, 0]] == levels[blocks[1:, 0]]]  # a change of class is a long step anyway
        if _clearly_smaller(within.max(axis=1), between):
            return list(blocks)
    return []


def _tight_clusters(view: Floats, levels: Indices, classes: bool) -> list[Indices]:
    """Find small clusters that lie far from every other row, if they hold most rows."""
    from sklearn.neighbors import NearestNeighbors

    if len(view) < 2 * _MIN_SAMPLES:
        return []
    search = NearestNeighbors(n_neighbors=min(_MAX_SCANS + 1, len(view))).fit(view)

    def close_to(points: Floats) -> tuple[Indices, Indices]:
        """Return the neighbours of each point, and how many of them, itself included, come before the last wide gap."""
        distances, neighbours = search.kneighbors(points)
        gaps = distances[:, 2:] > _GAP * distances[:, 1:-1]
        return neighbours, (gaps * np.arange(2, distances.shape[1])).max(axis=1)

    if (close_to(view[:: len(view) // 200 + 1])[1] > 0).mean() < 0.5:  # spares most data the full, quadratic search
        return []
    neighbours, sizes = close_to(view)
    proposals = pd.Series([frozenset(neighbours[row, :size]) for row, size in enumerate(sizes) if size], dtype=object)
    clusters = [np.array(sorted(rows)) for rows, votes in proposals.value_counts().items() if votes == len(rows)]
    clusters = [rows for rows in clusters if np.ptp(view[rows], axis=0).any()]  # equal rows have their own test
    if classes:
        class_sizes = np.bincount(levels + 1)
        clusters = [rows for rows in clusters if len(rows) < class_sizes[levels[rows[0]] + 1]]
    return clusters if len(clusters) >= _MIN_SAMPLES and sum(map(len, clusters)) >= 0.7 * len(view) else []


def _clearly_smaller(first: Floats, second: Floats) -> bool:
    """Return whether the Mann-Whitney test finds `first` smaller, and by enough to matter at any number of rows."""
    m, n = len(first), len(second)
    if min(m, n) < _MIN_SAMPLES:
        return False
    from scipy.stats import mannwhitneyu  # slow to import

    share_smaller = mannwhitneyu(second, first, method="asymptotic").statistic / (m * n)
    return share_smaller - 0.5 > max(0.2, _MIN_Z * np.sqrt((m + n + 1) / (12 * m * n)))


def _sets(labels: Indices) -> list[Indices]:
    return sorted((rows for rows in _rows_by_label(labels) if len(rows) > 1), key=lambda rows: rows[0])


def _rows_by_label(labels: Indices) -> list[Indices]:
    """Return the rows of each label, in the order of the labels and without -1."""
    return [rows for label, rows in sorted(pd.Series(labels).groupby(labels).indices.items()) if label >= 0]


def _merged(sets: list[Indices], n_rows: int) -> list[Indices]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    firsts = np.concatenate([np.full(len(rows), rows[0]) for rows in sets])
    links = coo_array((np.ones(len(firsts)), (firsts, np.concatenate(sets))), shape=(n_rows, n_rows))
    return _sets(connected_components(links, directed=False)[1])
