"""Long tables, which have one row per sample and channel, or one row per pixel and date with a column per band."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.data._dates import dates_in, in_local_time, looks_like_a_date, names_dates
from bandpick.data._labels import (
    axis_families,
    counts,
    names_a_quantity,
    names_an_axis,
    names_bookkeeping,
    names_ids,
    unit_in,
    words_in,
)
from bandpick.data._messages import AmbiguousFile, listed
from bandpick.data.formats import Cells, Hints, Table, check_not_mostly_empty

_STEP = re.compile(r"(.+[ :])?doy|day of year|t|image( ?id)?")
_BAND = re.compile(r"(band|channel|feature|variable)s?( name| id)?")
_VARIABLE = re.compile(rf"{_BAND.pattern}|name|key|var ?2?|x")
_SPECIMEN = re.compile(r"(sample|specimen|spectrum|probe|file)s?( .*)?")
_REMOTE_SENSING = re.compile(r"(pixel|geo|lon(gitude)?|lat(itude)?|system:\w+|ndvi|evi|ndwi|savi|nbr)\b.*")
_PLACE = re.compile(
    r"(pixel|point|plot|site|field|parcel|polygon|station|location|cell|geo|object|fid|pid|lon|lat|x$|y$).*"
)
_MOST_BANDS, _MOST_COLUMNS = 40, 200
_SCAN_VARIANCE = 0.1  # the most that repeated scans have, as a share of the variance of all rows


def widened(table: Table, hints: Hints) -> Table:
    """Return the table with one row per sample, which it may have already."""
    is_wide = len(table.labels) > _MOST_COLUMNS or (table.families and len(table.families[0]) > 2)
    if hints.channel_column is not None or not (hints.samples_in or is_wide or not table.named or len(table.cells) < 4):
        search = _Search(table, hints)
        for columns, is_sure in search.channel_candidates():
            if wide := search.widened(columns, is_sure):
                return wide
        search.check_is_not_long()
    table.decide("samples_in", "Each sample is a row.")
    return table


class _Search:
    def __init__(self, table: Table, hints: Hints) -> None:
        self.table, self.hints, self.is_stated = table, hints, hints.channel_column is not None
        self.words = [words_in(label) for label in table.labels]
        self.asked = {place for name in hints.text_columns if (place := table.find(name)) is not None}
        self.free = [place for place, label in enumerate(table.labels) if label and place not in self.asked]
        stated_id = table.find(hints.id_column) if hints.id_column else None
        self.ids = [stated_id] * (stated_id is not None) + np.flatnonzero(list(map(names_ids, table.labels))).tolist()
        self.levels = cache(table.cells.levels)

    def channel_candidates(self) -> Iterator[tuple[list[int], bool]]:
        """Yield the columns that may give each row's channel, and whether their label says so clearly."""
        table = self.table
        if (stated := self.hints.channel_column) is not None:
            names = [stated] if table.find(stated) is not None else stated.split(",")
            yield [table.place_of(name, "channel_column") for name in names], True
            return
        yield from (([place], True) for place in self._axes())
        if not self.hints.of_targets:
            kind = _VARIABLE if any(map(names_a_quantity, table.labels)) else _BAND
            bands = [place for place in self.free if kind.fullmatch(self.words[place])]
            times = sorted(filter(self._is_time, self.free), key=lambda place: "date" not in self.words[place])
            positions = filter(self._holds_positions, self.free if len(table.labels) <= 12 else [])
            yield from (([band, time], False) for band in bands for time in times[:1])
            yield from (([place], False) for place in (*bands, *times, *positions))

    def widened(self, channel_columns: list[int], is_sure: bool) -> Table | None:
        """Return one row per sample, with its constant columns first, or None if these are not the channels."""
        table, channels = self.table, _combined([self.levels(place) for place in channel_columns])
        n_rows, n_channels, is_guess = len(channels), channels.max() + 1, not self.is_stated
        if is_guess and (n_channels < 2 + (not is_sure) or 2 * n_channels > n_rows * (1 + is_sure)):
            return None
        is_series = any(map(self._is_time, channel_columns))
        has_bands = is_series and len(channel_columns) == 1
        keys, samples = self._samples(channel_columns, channels, has_bands)
        others = [place for place in range(len(table.labels)) if place not in channel_columns]
        varying = {place: rows for place in others if len(rows := _disagreeing(self.levels(place), samples))}
        unsteady = {place: varying[place] for place in self.asked & varying.keys()}
        repeats = np.flatnonzero(pd.Index(samples * n_channels + channels).duplicated())
        mostly_varies = any(2 * len(set(samples[rows])) > samples.max() + 1 for rows in unsteady.values())
        if not keys or (is_guess and (mostly_varies or (not is_sure and len(repeats) > 0.2 * n_rows))):
            return None
        bands = self._value_columns(list(varying), channels, has_bands, is_sure)
        if not bands or (has_bands and is_guess and self._rows_are_samples(keys, samples, bands)):
            return None
        faults = [(np.flatnonzero(self.levels(place) < 0), place, "is empty") for place in channel_columns]
        faults += [(repeats, channel_columns[0], "repeats a channel of its sample")]
        faults += [(rows, place, "differs from an earlier row of its sample") for place, rows in unsteady.items()]
        for rows, place, fault in faults:
            if len(rows):
                raise ValueError(
                    f"{table.where(rows[0], place)} {fault}. The table was read with one row per sample and "
                    f"{table.labels[channel_columns[-1]]!r}. Correct that row, give each scan its own `id_column`, or "
                    "set `samples_in` to 'rows' if each row is a sample."
                )
        names, channels = self._channels(channel_columns, samples)
        constant = [place for place in others if place not in varying and place not in bands]
        labels = [f"{table.labels[band]}_{name}" for band in bands for name in names] if has_bands else names
        table.decide("samples_in", "It is a long table, with several rows per sample.")
        table.decide("id_column", f"Rows belong to one sample if they agree in {self._listed(keys)}.")
        table.decide("channel_column", f"The channel of each row is in {self._listed(channel_columns)}.")
        table.decide("value_column", f"The values are in {self._listed(bands)}.")
        key_texts = zip(*(table.cells.texts(_first_rows(samples), place) for place in keys), strict=True)
        wide = replace(
            table,
            labels=[table.labels[place] for place in constant] + labels,
            cells=_spread_out(table, samples, channels, constant, bands),
            unit=unit_in(table.labels[channel_columns[0]]) or table.unit,
            ids=[] if set(keys) & set(self.ids) else [list(map(" ".join, key_texts))],
            is_long=True,
        )
        return replace(wide, named_features=labels) if is_series or not wide.families else wide

    def check_is_not_long(self) -> None:
        """Spectra in long form whose samples do not share their positions must not be read row by row."""
        table = self.table
        if self.is_stated:
            raise ValueError(
                f"No column of {table.source} tells which sample a row belongs to, given the `channel_column` "
                f"{self.hints.channel_column!r}. Name it with `id_column`."
            )
        keys = [place for place in self.free if place in self.ids or not table.numeric[place]]
        axes = [place for place in self._axes() if place not in keys and len(self.free) - len(keys) == 2]
        few = [key for key in keys if 2 <= self.levels(key).max() + 1 <= len(table.cells) / 5]
        if axes and few and not self.hints.of_targets and np.ptp(np.sign(np.diff(table.cells.values[:, axes[0]]))) == 2:
            raise ValueError(
                f"{table.source} seems to have one row per {self._listed(few[:1])} and {self._listed(axes[:1])}, but "
                "its samples do not share their positions. Export them on one axis, or set `samples_in` to 'rows' if "
                "each row is a sample."
            )

    def _samples(self, channel_columns: list[int], channels: Indices, has_bands: bool) -> tuple[list[int], Indices]:
        """Combine columns, ids first, until no sample has a channel twice. Each sample must keep most channels."""
        table, n_rows, n_channels = self.table, len(channels), channels.max() + 1

        def rank(place: int) -> int:
            if place in self.ids:
                return int(place != self.ids[0])
            if _PLACE.fullmatch(self.words[place]):
                return 2
            is_label = names_bookkeeping(table.labels[place]) or not table.numeric[place]
            return 5 if place in self.asked else 4 - is_label

        chosen: list[int] = []
        samples, n_pairs, least_share = np.zeros(n_rows, dtype=np.intp), n_channels, 0.5
        for place in sorted(
            set(range(len(table.labels))) - set(channel_columns), key=lambda place: (rank(place), place)
        ):
            if (n_pairs == n_rows and rank(place) > 1) or (
                has_bands and rank(place) > 2 + bool(chosen or self.is_stated)
            ):
                break
            finer = _combined([samples, self.levels(place)])
            n_samples, n_finer = finer.max() + 1, _combined([finer, channels]).max() + 1
            share = n_finer / (n_samples * n_channels)
            is_lone_sample = not chosen and n_pairs == n_rows and not has_bands and n_samples == 1
            is_stated = self.is_stated and not chosen and rank(place) < 3 and n_samples < n_rows
            if self.levels(place).min() >= 0 and (
                is_lone_sample or (n_finer > n_pairs and (share >= least_share or is_stated))
            ):
                chosen.append(place)
                samples, n_pairs, least_share = finer, n_finer, 0.8 * share
        return chosen, samples

    def _rows_are_samples(self, keys: list[int], samples: Indices, bands: list[int]) -> bool:
        """Dated rows stay samples if they have ids of their own, if the options fit them, or if they are scans."""
        table, hints = self.table, self.hints
        names = [name for given in hints.features for name in given.split(",")]
        if (
            any(self.levels(place).max() + 1 == len(samples) for place in self.ids)
            or (hints.group is not None and [table.find(hints.group)] == keys)
            or (names and all(table.find(name) is not None for name in names))
        ):
            return True
        values = pd.DataFrame(table.parsed(bands)[0])
        return not any(map(_REMOTE_SENSING.fullmatch, self.words)) and bool(
            any(_SPECIMEN.fullmatch(self.words[place]) for place in keys)
            or any(family.keys() >= set(bands) for family in table.families)
            or (values.groupby(samples).var().mean() < _SCAN_VARIANCE * values.var()).all()
        )

    def _value_columns(self, varying: list[int], channels: Indices, has_bands: bool, is_sure: bool) -> list[int]:
        table, is_one_sample = self.table, channels.max() + 1 == len(channels)
        if self.hints.value_column is not None:
            return [table.place_of(self.hints.value_column, "value_column")]
        found = [
            place
            for place in varying
            if place in self.free
            and table.numeric[place]
            and not (names_bookkeeping(table.labels[place]) or counts(table.cells.values[:, place]))
            and (is_one_sample or len(_disagreeing(self.levels(place), channels)))
        ]
        if has_bands:
            return found if self.is_stated or len(found) <= _MOST_BANDS else []
        named = [place for place in found if names_a_quantity(table.labels[place])]
        found = named if len(named) == 1 and is_sure else found
        # A column called ppm or shift that has only a few levels is more likely a factor of an experiment.
        if len(found) > 1 and is_sure and not is_one_sample and (named or channels.max() >= 4 or self.is_stated):
            raise AmbiguousFile(
                f"{table.source} has one row per sample and channel, with values in {self._listed(found)}. "
                "Set `value_column` to one of them, or `samples_in` to 'rows' if each row is a sample.",
                "The table has one row per sample and channel. Which column holds the spectra?",
                "value_column",
                {table.labels[place]: table.labels[place] for place in found},
            )
        return found if len(found) == 1 else []

    def _channels(self, columns: list[int], samples: Indices) -> tuple[list[str], Indices]:
        """Return the label of each channel and the channel of each row. Positions are sorted, unless they fall."""
        table, last = self.table, columns[-1]
        *bands, texts = (
            table.cells.texts(_first_rows(self.levels(place)), place)[self.levels(place)] for place in columns
        )
        order, distinct = pd.factorize(texts)
        family = next(iter(axis_families(distinct.tolist(), table.numbers)), {})
        local = in_local_time(distinct).to_numpy()[order]
        if (dates := dates_in(local, table.labels[last], samples, self.hints.date_order, table.source)) is not None:
            days = dates.astype("M8[D]")
            is_daily = not pd.MultiIndex.from_arrays([samples, *bands, days]).has_duplicates
            order, texts = dates, (days if is_daily else dates).astype(str)
        elif len(family) == len(distinct):
            positions = np.array(list(family.values()))
            order = (-positions if (np.diff(positions) < 0).all() and not self._is_time(last) else positions)[order]
            if self._is_time(last) and all(map(str.isdecimal, distinct)):
                form = "doy{:03}" if re.search("doy|day of year", self.words[last]) else "t{}"
                texts = np.array([form.format(int(text)) for text in texts], dtype=object)
        names = pd.Series(texts, dtype=object)
        for band in reversed(bands):
            names = band + "_" + names
        labels = names[np.lexsort([order, *(pd.factorize(band)[0] for band in bands)])].unique()
        return labels.tolist(), pd.Index(labels).get_indexer(names)

    def _axes(self) -> list[int]:
        named = (place for place in self.free if names_an_axis(self.table.labels[place]))
        return [place for place in named if not counts(np.unique(self.table.cells.values[:, place]))]

    def _is_time(self, place: int) -> bool:
        is_named = names_dates(self.table.labels[place]) or _STEP.fullmatch(self.words[place])
        return bool(is_named or looks_like_a_date(self.table.cells.text(0, place)))

    def _holds_positions(self, place: int) -> bool:
        rows = _first_rows(self.levels(place))
        if place in self.ids or not 5 <= len(rows) <= len(self.table.cells) / 2:
            return False
        families = axis_families(self.table.cells.texts(rows[:200], place).tolist(), self.table.numbers)
        return bool(families) and len(families[0]) == len(rows[:200]) and min(families[0].values()) >= 100

    def _listed(self, places: list[int]) -> str:
        return listed(self.table.labels[place] for place in places)


def _spread_out(table: Table, samples: Indices, channels: Indices, constant: list[int], bands: list[int]) -> Cells:
    """A channel that a sample lacks is an empty cell."""
    cells, n_channels = table.cells, channels.max() + 1
    places = [*constant, *np.repeat(bands, n_channels)]
    shape = samples.max() + 1, len(places)
    check_not_mostly_empty(shape[0] * shape[1], cells.size, f"{table.source}, with one row per sample,")
    values, codes = np.full(shape, np.nan), np.zeros(shape, dtype=np.int32)
    targets = [np.full(len(cells), column) for column in range(len(constant))]
    targets += [len(constant) + band * n_channels + channels for band in range(len(bands))]
    for place, columns in zip(constant + bands, targets, strict=True):
        rows = ~np.isnan(cells.values[:, place])
        values[samples[rows], columns[rows]] = cells.values[rows, place]
        codes[samples[rows], columns[rows]] = cells.codes[rows, place]
    return Cells(values, codes, cells.words, cells.rows[_first_rows(samples)], cells.columns[places])


def _combined(levels: list[Indices]) -> Indices:
    combined = np.zeros(len(levels[0]), dtype=np.intp)
    for column in levels:
        combined = pd.factorize(combined * (column.max() + 2) + column)[0]
    return combined


def _first_rows(levels: Indices) -> Indices:
    return np.unique(levels, return_index=True)[1]


def _disagreeing(levels: Indices, groups: Indices) -> Indices:
    """Return the rows whose content differs from the first that their group has."""
    known = pd.Series(np.where(levels < 0, np.nan, levels))
    return np.flatnonzero(known.notna() & (known != known.groupby(groups).transform("first")))
