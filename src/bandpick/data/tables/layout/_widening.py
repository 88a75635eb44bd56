"""Turn a long table into one with a row per sample."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.data._labels import axis_families, names_ids, unit_in
from bandpick.data._messages import listed
from bandpick.data.formats import Cells, Table, check_not_mostly_empty
from bandpick.data.tables.layout._long import LongLayout, first_rows


def widened(table: Table, layout: LongLayout) -> Table:
    """Make one row per sample, with its constant columns first. A channel that a sample lacks is an empty cell."""
    cells, samples, starts = table.cells, layout.samples, first_rows(layout.samples)
    names, channels = _ordered_channels(table, layout)
    n_constant, n_values = len(layout.constant_columns), len(layout.value_columns)
    shape = len(starts), n_constant + n_values * len(names)
    check_not_mostly_empty(shape[0] * shape[1], cells.size, f"{table.source}, with one row per sample,")
    values, codes = np.full(shape, np.nan), np.zeros(shape, dtype=np.int32)
    for column, place in enumerate(layout.constant_columns):
        rows = np.flatnonzero(cells.take(columns=[place]).filled())
        values[samples[rows], column], codes[samples[rows], column] = (
            cells.values[rows, place],
            cells.codes[rows, place],
        )
    for band, place in enumerate(layout.value_columns):
        columns = n_constant + band * len(names) + channels
        values[samples, columns], codes[samples, columns] = cells.values[:, place], cells.codes[:, place]

    def labels_of(places: list[int]) -> list[str]:
        return [table.labels[place] for place in places]

    if layout.is_series and len(layout.channel_columns) == 1:
        names = [f"{band}_{name}" for band in labels_of(layout.value_columns) for name in names]
    channel_labels, sample_labels = labels_of(layout.channel_columns), labels_of(layout.sample_columns)
    table.decide("samples_in", "It is a long table, with several rows per sample.")
    table.decide("id_column", f"Rows belong to one sample if they agree in {listed(sample_labels)}.")
    table.decide("channel_column", f"The channel of each row is in {listed(channel_labels)}.")
    table.decide("value_column", f"The values are in {listed(labels_of(layout.value_columns))}.")
    places = [*layout.constant_columns, *np.repeat(layout.value_columns, len(names) // n_values)]
    keys = zip(*(cells.texts(starts, place) for place in layout.sample_columns), strict=True)
    wide = replace(
        table,
        labels=labels_of(layout.constant_columns) + names,
        cells=Cells(values, codes, cells.words, cells.rows[starts], cells.columns[places]),
        unit=unit_in(channel_labels[0]) or table.unit,
        ids=[] if any(map(names_ids, sample_labels)) else [[" ".join(key) for key in keys]],
        is_long=True,
    )
    is_named = layout.is_series or not wide.families
    return replace(wide, named_features=wide.labels[n_constant:]) if is_named else wide


def _local_dates(texts: np.ndarray) -> np.ndarray:
    """Return dates such as 15/01/2020 if day and month can be told apart, and otherwise the order of the texts."""
    uniform = [re.sub(r"[.-]", "/", text) for text in texts]
    readings = [pd.to_datetime(uniform, format=form, errors="coerce") for form in ("%d/%m/%Y", "%m/%d/%Y")]
    valid = [dates for dates in readings if not dates.hasnans]
    return valid[0].to_numpy() if len(valid) == 1 else np.arange(len(texts))


def _ordered_channels(table: Table, layout: LongLayout) -> tuple[list[str], Indices]:
    """Return the label of each channel and the channel of each row.

    Positions and dates are sorted, unless they fall.
    """
    rows = first_rows(layout.channels)
    texts = [table.cells.texts(rows, place) for place in layout.channel_columns]
    names = ["_".join(parts) for parts in zip(*texts, strict=True)]
    family = next(iter(axis_families(texts[-1].tolist(), table.numbers)), {})
    if len(family) == len(names):
        keys = np.array(list(family.values()))
        keys = -keys if (np.diff(keys) < 0).all() and not layout.is_series else keys
    elif all(re.match(r"\d{4}[-_/]?\d\d", text) for text in texts[-1]):
        keys = texts[-1].astype(str)
    else:
        keys = _local_dates(texts[-1])
    order = np.lexsort([keys, *(pd.factorize(parts)[0] for parts in texts[:-1])])
    return [names[channel] for channel in order], np.argsort(order)[layout.channels]
