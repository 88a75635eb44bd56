"""Whether the rows were collected in batches, over time or at places in a way that random folds would hide."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Indices
from bandpick._labels import id_text
from bandpick.data import BATCH, Dataset, coordinates, is_measured, own_columns, says, times
from bandpick.models import indicators
from bandpick.validation import LEAST_BATCHES, Probe, Rise

_N_BLOCKS = 10
_LEAST_ROWS = 20
_LEAST_RISE = 1.05
_SERIES_STEP = 0.2  # the median step of the target over the root mean square one; noise or a random walk gives 0.67
_LEAST_JUMPS = 5
_CONFINED = 0.85  # a class with this share of its rows in one block can hardly be learnt without it
_MOST_CONFINED = 0.1  # the share of all rows that such classes may hold


class Bar(NamedTuple):
    """What it takes for blocks to matter. A weak model's error cannot rise much, so its loss of skill counts too."""

    rise: float  # a factor on the error
    lost_skill: float
    standard_errors: float
    least_error: float = 0.0  # as a share of the error of a guess

    def is_cleared(self, rise: Rise) -> bool:
        is_large = rise.over_random > self.rise or (
            rise.over_random > _LEAST_RISE and rise.lost_skill > self.lost_skill
        )
        return is_large and rise.standard_errors > self.standard_errors and rise.over_guess >= self.least_error


# The less the file says that blocks exist, the more it takes. Doubtful ones may be varieties or treatments that will
# come again, so they count only if they are most of what a model learns.
_NAMED, _IN_ORDER, _DOUBTFUL = Bar(1.1, 0.1, 3.5), Bar(1.25, 0.1, 5), Bar(np.inf, 0.5, 3.5, 0.8)


class Blocks(NamedTuple):
    """One way to divide the rows."""

    kind: str  # "batches", "time" or "places"
    labels: NDArray[Any]
    words: str  # what is left out, as in "leaving out ..."
    bar: Bar = _NAMED


def blocks_that_matter(dataset: Dataset) -> tuple[tuple[Blocks, float] | None, list[str]]:
    """The blocks that clearly raise the error of a quick model most, if any do, with the factor.

    Also the words for blocks that the file names, but that cannot be left out because they hold whole classes.
    """
    if len(dataset.X) < _LEAST_ROWS or ".x" in dataset.fields:  # the pixels of a scene are in blocks already
        return None, []
    y = np.asarray(dataset.y)
    Y = indicators(y) if dataset.classes else (y / y.std(axis=0)).reshape(len(y), -1)
    probe, confounded = cache(lambda: Probe(dataset.X, Y, dataset.design.samples)), []
    for candidates in _by_column(dataset), _by_order(dataset):  # a column says more of what the blocks are
        found = []
        for blocks in candidates:
            if pd.Series(blocks.labels).value_counts(normalize=True).iloc[0] > 0.8:
                continue
            if _hold_whole_classes(blocks.labels, dataset):
                confounded += [blocks.words] * (blocks.bar is _NAMED)
            elif blocks.bar.is_cleared(rise := probe().rise(pd.factorize(blocks.labels)[0])):
                found.append((blocks, float(rise.over_random)))
        if found:
            return max(found, key=lambda pair: pair[1]), confounded
    return None, confounded


def _by_column(dataset: Dataset) -> Iterator[Blocks]:
    dated, samples = times(dataset), dataset.design.samples
    for name, column in dated.items():
        if column.nunique() > LEAST_BATCHES:
            yield Blocks("time", _periods(column, samples), f"whole periods of {name!r}")
    for name, column in own_columns(dataset).items():
        count, words = column.nunique(), f"all rows with one value of {name!r}"
        if not 2 <= count <= len(column) / 3 or (name in dated and count > LEAST_BATCHES):
            continue
        labels = np.array(["unknown" if pd.isna(label) else id_text(label) for label in column])
        if says(name, BATCH) or name in dated:
            yield Blocks("batches", labels, words)
        elif count >= LEAST_BATCHES and not is_measured(column):
            yield Blocks("batches", labels, words, _DOUBTFUL)
    if (places := coordinates(dataset)) is not None:
        yield Blocks("places", _areas(places, dataset), "whole areas")


def _by_order(dataset: Dataset) -> Iterator[Blocks]:
    """An order that comes from sorting by the target says nothing. One that follows another column may be time."""
    samples, rows = dataset.design.samples, pd.Series(np.arange(1, len(dataset.X) + 1))
    targets = [column for _, column in pd.DataFrame(np.asarray(dataset.y)).items()]
    is_explained = any(_is_sorted(column, samples, is_measured(column)) for column in own_columns(dataset).values())
    bar = _DOUBTFUL if is_explained or coordinates(dataset) is not None else _IN_ORDER
    if not dataset.classes and (series := _series(targets[0], samples)) is not None:
        yield Blocks("batches", _periods(rows, series, "rows "), "whole series of neighbouring rows", bar)
    elif not any(_is_sorted(column, samples, not dataset.classes) for column in targets):
        yield Blocks("time", _periods(rows, samples, "rows "), "whole stretches of the file", bar)


def _series(target: pd.Series, samples: Indices) -> Indices | None:
    """The series of each row, if the target moves in small steps and then jumps, as in dilutions or runs of a process.

    A drift has no such breaks. Each series is a batch, so a model may learn from those on both sides of it.
    """
    signed = target.groupby(samples, sort=False).mean().diff()
    steps, typical = signed.abs(), np.sqrt((signed**2).mean())
    is_smooth = steps.median() < _SERIES_STEP * typical and typical < target.std()  # unrelated rows give 1.4 times that
    is_sorted, jumps = abs(signed.sum()) > steps.sum() / 2, steps > typical
    return jumps.cumsum()[samples].to_numpy() if is_smooth and not is_sorted and jumps.sum() >= _LEAST_JUMPS else None


def _periods(when: pd.Series, together: Indices, prefix: str = "") -> NDArray[Any]:
    """Periods of about equally many rows, whose labels sort in time. Rows that belong `together` go by the first."""
    start = when.groupby(together).transform("min")
    period = ((start.rank(method="min") - 1) * _N_BLOCKS // len(when)).rank(method="dense").astype(int)
    ends = when.groupby(period).agg(["min", "max"]).map(lambda end: id_text(end).removesuffix(" 00:00:00"))
    names = {number: f"{number:02}: {prefix}{' to '.join(dict.fromkeys(span))}" for number, *span in ends.itertuples()}
    return period.map(names).to_numpy(dtype=str)


def _areas(places: NDArray[Any], dataset: Dataset) -> NDArray[Any]:
    from sklearn.cluster import KMeans

    centres = pd.DataFrame(places).groupby(dataset.design.samples).transform("mean").to_numpy()
    count = min(_N_BLOCKS, len(np.unique(centres, axis=0)))
    return np.array([f"area {area + 1:02}" for area in KMeans(count, n_init=3, random_state=0).fit_predict(centres)])


def _is_sorted(column: pd.Series, samples: Indices, is_quantity: bool) -> bool:
    column = column[np.diff(samples, prepend=-1) != 0].dropna()
    n_runs, count = (column != column.shift()).sum(), column.nunique()
    if 2 <= count <= len(column) / 3 and n_runs <= 3 * count:
        return True
    steps = np.sign(column.diff().dropna()) if is_quantity else pd.Series()
    return bool(abs(steps.sum()) > 0.8 * steps.abs().sum())


def _hold_whole_classes(labels: NDArray[Any], dataset: Dataset) -> bool:
    if not dataset.classes:
        return False
    counts = pd.crosstab(np.asarray(dataset.y), labels)
    sizes = counts.sum(axis=1)
    return bool(sizes[counts.max(axis=1) > _CONFINED * sizes].sum() > _MOST_CONFINED * len(labels))
