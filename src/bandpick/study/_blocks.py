"""Whether the rows were collected in batches, over time or at places in a way that random folds would hide."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._labels import id_text
from bandpick.data import BATCH, Dataset, coordinates, is_measured, own_columns, says, times
from bandpick.models import indicators
from bandpick.validation import LEAST_BATCHES, Probe

_N_BLOCKS = 10
_LEAST_ROWS = 20
_STANDARD_ERRORS = 3.5
# By what factor the error must rise. The less the file says that blocks exist, the more it takes.
_RISE_IF_NAMED, _RISE_IN_ORDER = 1.1, 1.25
_LEAST_RISE, _LOST_SKILL = 1.05, 0.1  # a weak model's error cannot rise much, so the loss of its skill counts too
_NO_SKILL = 0.8  # of the error of a guess
_CONFINED = 0.85  # a class with this share of its rows in one block can hardly be learnt without it
_MOST_CONFINED = 0.1  # the share of all rows that such classes may hold


class Blocks(NamedTuple):
    """One way to divide the rows, and what it takes for it to matter."""

    kind: str  # "batches", "time" or "places"
    labels: NDArray[Any]
    words: str  # what is left out, as in "leaving out ..."
    least_rise: float = _RISE_IF_NAMED
    least_error: float = 0.0


def blocks_that_matter(dataset: Dataset) -> tuple[tuple[Blocks, float] | None, list[str]]:
    """The blocks that clearly raise the error of a quick model most, if any do, with the factor.

    Also the words for blocks that the file names, but that cannot be left out because they hold whole classes.
    """
    if len(dataset.X) < _LEAST_ROWS or ".x" in dataset.fields:  # the pixels of a scene are in blocks already
        return None, []
    divided = [blocks for blocks in _candidates(dataset) if pd.Series(blocks.labels).value_counts(True).iloc[0] <= 0.8]
    candidates = [blocks for blocks in divided if not _hold_whole_classes(blocks.labels, dataset)]
    named = [blocks.words for blocks in divided if blocks.least_rise == _RISE_IF_NAMED]
    confounded = [words for words in named if words not in [blocks.words for blocks in candidates]]
    return _worst(candidates, dataset) if candidates else None, confounded


def _worst(candidates: list[Blocks], dataset: Dataset) -> tuple[Blocks, float] | None:
    y = np.asarray(dataset.y)
    Y = indicators(y) if dataset.classes else (y / y.std(axis=0)).reshape(len(y), -1)
    probe, found = Probe(dataset.X, Y, dataset.design.samples), []
    for blocks in candidates:
        rise = probe.rise(pd.factorize(blocks.labels)[0])
        is_large = rise.over_random > blocks.least_rise or (
            rise.over_random > _LEAST_RISE and rise.lost_skill > _LOST_SKILL
        )
        if is_large and rise.standard_errors > _STANDARD_ERRORS and rise.over_guess >= blocks.least_error:
            found.append((blocks, float(rise.over_random)))
    return max(found, key=lambda pair: pair[1], default=None)


def _candidates(dataset: Dataset) -> Iterator[Blocks]:
    dated, columns = times(dataset), own_columns(dataset)
    for name, column in dated.items():
        if column.nunique() > LEAST_BATCHES:
            yield Blocks("time", _periods(column, dataset), f"whole periods of {name!r}")
    for name, column in columns.items():
        count, words = column.nunique(), f"all rows with one value of {name!r}"
        if not 2 <= count <= len(column) / 3 or (name in dated and count > LEAST_BATCHES):
            continue
        labels = np.array(["unknown" if pd.isna(label) else id_text(label) for label in column])
        if says(name, BATCH) or name in dated:
            yield Blocks("batches", labels, words)
        elif count >= LEAST_BATCHES and not is_measured(column):
            # It may be a variety or a treatment that will come again. It counts only if it is all that a model learns.
            yield Blocks("batches", labels, words, _RISE_IN_ORDER, _NO_SKILL)
    if (places := coordinates(dataset)) is not None:
        yield Blocks("places", _areas(places, dataset), "whole areas")
    if not dated and places is None and not _is_sorted(dataset):
        rows = pd.Series(np.arange(1, len(dataset.X) + 1))
        yield Blocks("time", _periods(rows, dataset, "rows "), "whole stretches of the file", _RISE_IN_ORDER)


def _periods(when: pd.Series, dataset: Dataset, prefix: str = "") -> NDArray[Any]:
    """Periods of about equally many rows, whose labels sort in time. A sample counts at its first row."""
    when = when.groupby(dataset.design.samples).transform("min")
    period = ((when.rank(method="min") - 1) * _N_BLOCKS // len(when)).rank(method="dense").astype(int)
    ends = when.groupby(period).agg(["min", "max"]).map(lambda end: id_text(end).removesuffix(" 00:00:00"))
    names = {number: f"{number:02}: {prefix}{' to '.join(dict.fromkeys(span))}" for number, *span in ends.itertuples()}
    return period.map(names).to_numpy(dtype=str)


def _areas(places: NDArray[Any], dataset: Dataset) -> NDArray[Any]:
    from sklearn.cluster import KMeans

    centres = pd.DataFrame(places).groupby(dataset.design.samples).transform("mean").to_numpy()
    count = min(_N_BLOCKS, len(np.unique(centres, axis=0)))
    return np.array([f"area {area + 1:02}" for area in KMeans(count, n_init=3, random_state=0).fit_predict(centres)])


def _is_sorted(dataset: Dataset) -> bool:
    """Whether the order of the rows comes from sorting them by a target or another column, and so is not time."""
    targets = [column for _, column in pd.DataFrame(np.asarray(dataset.y)).items()]
    samples = pd.Series(dataset.design.samples)
    for number, column in enumerate([*targets, *own_columns(dataset).values()]):
        column = column[samples != samples.shift()].dropna()
        n_runs, count = (column != column.shift()).sum(), column.nunique()
        if 2 <= count <= len(column) / 3 and n_runs <= 3 * count:
            return True
        if is_measured(column) or (number < len(targets) and column.dtype.kind in "iuf"):
            steps = np.sign(column.diff().dropna())
            if abs(steps.sum()) > 0.8 * steps.abs().sum():
                return True
    return False


def _hold_whole_classes(labels: NDArray[Any], dataset: Dataset) -> bool:
    if not dataset.classes:
        return False
    counts = pd.crosstab(np.asarray(dataset.y), labels)
    sizes = counts.sum(axis=1)
    return bool(sizes[counts.max(axis=1) > _CONFINED * sizes].sum() > _MOST_CONFINED * len(labels))
