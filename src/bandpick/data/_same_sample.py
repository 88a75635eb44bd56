"""Which rows are scans of one sample, by their ids, their other columns and their spectra."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Indices, Mask
from bandpick._labels import id_text
from bandpick.data._collection import BATCH, SAMPLE, coordinates, is_measured, own_columns, says
from bandpick.data._dataset import Dataset
from bandpick.data._replicates import first_copies
from bandpick.validation import group_numbers

# A1_2, A1 (2), A1-rep2.spc and A1b
_SCAN = re.compile(
    r"(?:[ _.#(-]+(?:r|rep|s|scan)?[ _]?\d{1,2}\)?|(?<=\d)[ _-]?[a-z])(?:\.[a-z]\w{1,3})?$", re.IGNORECASE
)
_LEAST_REPEATED = 5  # samples with several rows, before a pattern counts
_LEAST_SAMPLES = 5
_ROUNDING, _LEAST_COLUMNS = 0.03, 10  # of the usual distance to a neighbour, which few columns can give by chance
_LEAST_LEVELS = 10  # of a column that names samples; fewer are batches


class Samples(NamedTuple):
    """The sample of each row, numbered from 0, and what showed more rows to belong together than their groups do."""

    numbers: Indices
    signs: list[str]

    @property
    def sentence(self) -> str:
        """For the user, if there are any `signs`."""
        return (
            f"The {len(self.numbers):,} rows are {self.numbers.max() + 1:,} samples, as shown by "
            f"{' and by '.join(self.signs)}. The rows of a sample were kept together."
        )


def same_sample(dataset: Dataset) -> Samples:
    """Join the data set's groups by every sign that rows are scans of one sample."""
    samples, signs = dataset.design.samples, []
    n_classes = pd.Series(dataset.y).nunique() if dataset.classes else 0
    least = max(_LEAST_SAMPLES, 2 * n_classes)  # fewer labels may only name the classes
    for sign, labels in [*_signs(dataset), ("identical or nearly identical spectra", None)]:
        joined = _joined(samples, _alike(dataset, samples) if labels is None else labels)
        if least <= joined.max() + 1 <= samples.max():
            samples = joined
            signs.append(sign)
    return Samples(samples, signs)


def are_copies(rows: Dataset, originals: Dataset) -> Mask:
    """Which rows repeat a spectrum of the originals, also if another program has rounded it."""
    from sklearn.neighbors import NearestNeighbors

    exact = first_copies(np.vstack([originals.X, rows.X]))[len(originals.X) :] < len(originals.X)
    if rows.X.shape[1] < _LEAST_COLUMNS or len(originals.X) < 2 or np.isnan(rows.X.sum() + originals.X.sum()):
        return exact
    search = NearestNeighbors().fit(originals.X)
    usual = np.median(search.kneighbors(originals.X[:: len(originals.X) // 500 + 1], 2)[0][:, 1])
    return exact | (search.kneighbors(rows.X, 1)[0][:, 0] < _ROUNDING * usual)


def further_scans(dataset: Dataset, known: Mask) -> Mask:
    """Which other rows may be scans of the `known` ones. A lab value often stands only beside a sample's first scan."""
    ids = _id_texts(dataset)
    found = [dataset.design.samples, _numbered(ids)]
    columns = [column for name, column in own_columns(dataset).items() if says(name, SAMPLE)]
    for labels in map(_numbered, [ids.map(sample_name, na_action="ignore"), *columns]):
        if len(set(labels[known])) >= _LEAST_SAMPLES:  # S_1 and S_2 are no scans of one sample S
            found.append(labels)
    scans = np.any([np.isin(labels, labels[known]) for labels in found], axis=0) & ~known
    scans[~known] |= are_copies(dataset.take(~known), dataset.take(known))
    return scans


def sample_name(scan: str) -> str:
    """The name of a scan without its number."""
    return _SCAN.sub("", scan) or scan


def _id_texts(dataset: Dataset) -> pd.Series:
    ids = [None] * len(dataset.X) if dataset.ids is None else dataset.ids
    return pd.Series([None if pd.isna(name) or name == "" else id_text(name) for name in ids])


def _signs(dataset: Dataset) -> Iterator[tuple[str, Indices]]:
    ids = _id_texts(dataset)
    yield "repeated ids", _numbered(ids)
    stems = _numbered(ids.map(sample_name, na_action="ignore"))
    if _share_their_target(stems, dataset):
        yield "the names of the scans", stems
    for name, column in own_columns(dataset).items():
        labels = _numbered(column)
        if column.nunique() < _LEAST_LEVELS or column.dtype.kind == "M" or says(name, BATCH):
            continue
        is_most_rows = 2 * column.dropna().duplicated(keep=False).sum() > len(column)
        if (says(name, SAMPLE) and not is_measured(column)) or (is_most_rows and _share_their_target(labels, dataset)):
            yield f"the column {name!r}", labels
    if (places := coordinates(dataset)) is not None and len(np.unique(places, axis=0)) >= 3 * _LEAST_LEVELS:
        yield "equal coordinates", np.unique(places, axis=0, return_inverse=True)[1].ravel()


def _alike(dataset: Dataset, samples: Indices) -> Indices:
    """Of the samples that are known already one row counts, or their own scans would make any tie look like one."""
    alike, firsts = np.arange(len(samples)), np.unique(samples, return_index=True)[1]
    for rows in dataset.take(firsts).likely_replicates():
        alike[firsts[rows]] = firsts[rows[0]]
    return _joined(alike, first_copies(dataset.X))


def _numbered(labels: pd.Series) -> Indices:
    """A row without a label is a sample of its own."""
    numbers = pd.factorize(labels)[0]
    return np.where(numbers < 0, len(labels) + np.arange(len(labels)), numbers)


def _share_their_target(labels: Indices, dataset: Dataset) -> bool:
    """Whether enough labels repeat, and nearly all of those with one value of the target."""
    if dataset.y is None:
        return False
    rows = pd.DataFrame(dataset.y).groupby(labels)
    n_values = rows.nunique().max(axis=1)[rows.size() > 1]
    return len(n_values) >= _LEAST_REPEATED and (n_values == 1).mean() >= 0.9


def _joined(first: Indices, second: Indices) -> Indices:
    """Rows are together if either labelling, or a chain of both, puts them together."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = first.max() + second.max() + 2
    links = coo_array((np.ones(len(first)), (first, first.max() + 1 + second)), shape=(size, size))
    return group_numbers(connected_components(links, directed=False)[1][first], len(first))
