"""Long tables, which have one row per sample and channel, or one row per pixel and date with a column per band."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.data._labels import (
    axis_families,
    counts,
    names_a_quantity,
    names_an_axis,
    names_bookkeeping,
    names_ids,
    words_in,
)
from bandpick.data._messages import listed
from bandpick.data.formats import Hints, Table

_TIME = re.compile(r"(.+[ :])?(date|datetime|time|timestamp|time start|doy|datum|fecha)|day( of year)?|t|image( ?id)?")
_BAND = re.compile(r"(band|channel|feature|variable)s?( name| id)?")
_VARIABLE = re.compile(rf"{_BAND.pattern}|name|key|var ?2?|x")
_SPECIMEN = re.compile(r"(sample|specimen|spectrum|probe|file)s?( .*)?")
_REMOTE_SENSING = re.compile(r"(pixel|geo|lon(gitude)?|lat(itude)?|system:\w+|ndvi|evi|ndwi|savi|nbr)\b.*")
_PLACE = re.compile(r"(pixel|point|plot|site|field|parcel|polygon|station|location|cell|geo|fid|pid|lon|lat|x$|y$).*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[ T]\d\d:)")
_MOST_BANDS = 40
_MOST_COLUMNS = 200
_SCAN_VARIANCE = 0.1  # the most that repeated scans have, as a share of the variance of all rows


@dataclass(frozen=True)
class LongLayout:
    """The places of the columns, and for each row the number of its sample and of its channel."""

    sample_columns: list[int]
    channel_columns: list[int]
    value_columns: list[int]
    constant_columns: list[int]  # those with one value per sample, such as the target
    samples: Indices
    channels: Indices
    is_series: bool


def find_long_layout(table: Table, hints: Hints) -> LongLayout | None:
    is_stated = hints.channel_column is not None
    is_wide = len(table.labels) > _MOST_COLUMNS or (table.families and len(table.families[0]) > 2)
    if not is_stated and (hints.samples_in or is_wide or not table.named or len(table.cells) < 4):
        return None
    search = _Search(table, hints)
    for columns, is_sure in search.channel_candidates():
        if layout := search.layout(columns, is_sure):
            return layout
    if is_stated:
        raise ValueError(
            f"No column of {table.source} tells which sample a row belongs to, given the `channel_column` "
            f"{hints.channel_column!r}. Name it with `id_column`."
        )
    search.check_for_unequal_axes()
    return None


class _Search:
    def __init__(self, table: Table, hints: Hints) -> None:
        self.table, self.hints, self.is_stated = table, hints, hints.channel_column is not None
        self.words = [words_in(label) for label in table.labels]
        self.asked = {place for name in hints.text_columns if (place := table.find(name)) is not None}
        self.id_place = None if hints.id_column is None else table.find(hints.id_column)
        self.levels = cache(table.cells.levels)

    def channel_candidates(self) -> Iterator[tuple[list[int], bool]]:
        """Yield the columns that may give each row's channel, and whether their label says so clearly."""
        labels = self.table.labels
        if (stated := self.hints.channel_column) is not None:
            names = [stated] if self.table.find(stated) is not None else stated.split(",")
            yield [self._place(name, "channel_column") for name in names], True
            return
        free = [place for place in range(len(labels)) if labels[place] and place not in self.asked]
        yield from (([place], True) for place in free if names_an_axis(labels[place]) and not self._counts(place))
        variables = [place for place in free if _VARIABLE.fullmatch(self.words[place])]
        times = [place for place in free if self._is_time(place) and not self.hints.of_targets]
        times.sort(key=lambda place: "date" not in self.words[place])
        if not any(map(names_a_quantity, labels)):
            variables = [
                place for place in variables if _BAND.fullmatch(self.words[place]) and not self.hints.of_targets
            ]
        yield from (([variable, time], False) for variable in variables for time in times[:1])
        yield from (([variable], False) for variable in variables)
        yield from (([time], False) for time in times)
        if len(labels) <= 12 and not self.hints.of_targets:
            yield from (([place], False) for place in free if not names_ids(labels[place]) and self._holds_axis(place))

    def layout(self, channel_columns: list[int], is_sure: bool) -> LongLayout | None:
        table, channels = self.table, _combined([self.levels(place) for place in channel_columns])
        n_rows, n_channels = len(channels), channels.max() + 1
        if not self.is_stated and (n_channels < 2 + (not is_sure) or 2 * n_channels > n_rows * (1 + is_sure)):
            return None
        is_series = any(map(self._is_time, channel_columns))
        has_bands = is_series and len(channel_columns) == 1
        sample_columns, samples = self._samples(channel_columns, channels, has_bands)
        if not sample_columns or (has_bands and not self.is_stated and self._rows_are_samples(sample_columns)):
            return None
        others = [place for place in range(len(table.labels)) if place not in channel_columns]
        varying = {place: rows for place in others if len(rows := _disagreeing(self._contents(place), samples))}
        is_repeat = pd.Index(samples * n_channels + channels).duplicated()
        unsteady = sorted(self.asked & varying.keys())
        mostly_varies = any(2 * len(set(samples[varying[place]])) > samples.max() + 1 for place in unsteady)
        if not self.is_stated and (mostly_varies or (not is_sure and is_repeat.mean() > 0.2)):
            return None
        value_columns = self._values(list(varying), channels, has_bands, is_sure)
        if not value_columns or (
            has_bands and not self.is_stated and self._are_scans(sample_columns, samples, value_columns)
        ):
            return None
        self._check_rows(channel_columns, is_repeat, {place: varying[place][0] for place in unsteady})
        constant = [place for place in others if place not in varying and place not in value_columns]
        return LongLayout(sample_columns, channel_columns, value_columns, constant, samples, channels, is_series)

    def check_for_unequal_axes(self) -> None:
        """Spectra in long form whose samples do not share their positions must not be read row by row."""
        table = self.table
        free = [place for place in range(len(table.labels)) if place not in self.asked and table.labels[place]]
        axes = [place for place in free if names_an_axis(table.labels[place]) and table.numeric[place]]
        keys = [place for place in free if names_ids(table.labels[place]) or not table.numeric[place]]
        if not axes or self.hints.of_targets or sum(table.numeric[place] for place in set(free) - set(keys)) != 2:
            return
        positions = pd.Index(table.cells.values[:, axes[0]]).dropna()
        if self._counts(axes[0]) or positions.is_monotonic_increasing or positions.is_monotonic_decreasing:
            return
        for key in keys:
            if 2 <= self.levels(key).max() + 1 <= len(table.cells) / 5:
                raise ValueError(
                    f"{table.source} seems to have one row per {table.labels[key]!r} and {table.labels[axes[0]]!r}, "
                    "but its samples do not share their positions. Export them on one axis, or set `samples_in` to "
                    "'rows' if each row is a sample."
                )

    def _samples(self, channel_columns: list[int], channels: Indices, has_bands: bool) -> tuple[list[int], Indices]:
        """Combine columns, ids first, until no sample has a channel twice. Each sample must keep most channels."""
        labels, n_rows, n_channels = self.table.labels, len(channels), channels.max() + 1

        def rank(place: int) -> int:
            if place == self.id_place or names_ids(labels[place]):
                return int(place != self.id_place)
            if _PLACE.fullmatch(self.words[place]):
                return 2
            return 5 if place in self.asked else 3 if names_bookkeeping(labels[place]) else 4 - (not numeric[place])

        numeric = self.table.numeric
        candidates = sorted(set(range(len(labels))) - set(channel_columns), key=lambda place: (rank(place), place))
        chosen: list[int] = []
        samples, n_pairs, least_share = np.zeros(n_rows, dtype=np.intp), n_channels, 0.5
        for place in candidates:
            if (n_pairs == n_rows and rank(place) > 1) or (
                has_bands and rank(place) > (3 if chosen or self.is_stated else 2)
            ):
                break
            if (self.levels(place) < 0).any():
                continue
            finer = _combined([samples, self.levels(place)])
            n_finer = _combined([finer, channels]).max() + 1
            share = n_finer / ((finer.max() + 1) * n_channels)
            is_lone_sample = not chosen and n_pairs == n_rows and not has_bands and not finer.any() and rank(place) < 2
            is_stated = self.is_stated and not chosen and (place == self.id_place or rank(place) < 3)
            if is_lone_sample or (
                n_finer > n_pairs and (share >= least_share or (is_stated and finer.max() + 1 < n_rows))
            ):
                chosen.append(place)
                samples, n_pairs, least_share = finer, n_finer, 0.8 * share
        return chosen, samples

    def _rows_are_samples(self, sample_columns: list[int]) -> bool:
        """Repeated visits may each be a sample. Ids of their own, or options that fit the rows, say so."""
        table, hints = self.table, self.hints
        ids = [place for place, label in enumerate(table.labels) if names_ids(label) or place == self.id_place]
        names = [name for given in hints.features for name in given.split(",")]
        return (
            any(self.levels(place).max() + 1 == len(table.cells) for place in ids)
            or (hints.group is not None and [table.find(hints.group)] == sample_columns)
            or (bool(names) and all(table.find(name) is not None for name in names))
        )

    def _are_scans(self, sample_columns: list[int], samples: Indices, value_columns: list[int]) -> bool:
        """Return whether dated rows are repeated scans in a laboratory, which stay samples, and no time series of a
        place.
        """
        if any(map(_REMOTE_SENSING.fullmatch, self.words)):
            return False
        if any(_SPECIMEN.fullmatch(self.words[place]) for place in sample_columns):
            return True
        if any(family.keys() >= set(value_columns) for family in self.table.families):
            return True
        values = pd.DataFrame(self.table.parsed(value_columns)[0])
        return bool((values.groupby(samples).var().mean() < _SCAN_VARIANCE * values.var()).all())

    def _values(self, varying: list[int], channels: Indices, has_bands: bool, is_sure: bool) -> list[int]:
        table = self.table
        if self.hints.value_column is not None:
            return [self._place(self.hints.value_column, "value_column")]
        is_one_sample = channels.max() + 1 == len(channels)
        found = [
            place
            for place in varying
            if table.numeric[place]
            and place not in self.asked
            and not (names_bookkeeping(table.labels[place]) or self.words[place].startswith("system:"))
            and not counts(table.cells.values[:, place])
            and (is_one_sample or len(_disagreeing(self.levels(place), channels)))
        ]
        if has_bands:
            return found if self.is_stated or len(found) <= _MOST_BANDS else []
        named = [place for place in found if names_a_quantity(table.labels[place])]
        if len(found) > 1 and len(named) == 1 and is_sure:
            return named
        # A column called ppm or shift that has only a few levels is more likely a factor of an experiment.
        if len(found) > 1 and is_sure and not is_one_sample and (named or channels.max() >= 4 or self.is_stated):
            raise ValueError(
                f"{table.source} has one row per sample and channel, with values in "
                f"{listed(table.labels[place] for place in found)}. Set `value_column` to one of them, "
                "or `samples_in` to 'rows' if each row is a sample."
            )
        return found if len(found) == 1 else []

    def _check_rows(self, channel_columns: list[int], is_repeat: np.ndarray, unsteady: dict[int, int]) -> None:
        table = self.table
        faults = [(row, place, "differs from an earlier row of its sample") for place, row in unsteady.items()]
        faults += [
            (row, channel_columns[0], "repeats a channel of its sample") for row in np.flatnonzero(is_repeat)[:1]
        ]
        faults += [
            (row, place, "is empty") for place in channel_columns for row in np.flatnonzero(self.levels(place) < 0)[:1]
        ]
        if faults:
            row, place, fault = faults[-1]
            raise ValueError(
                f"{table.where(row, place)} {fault}. The table was read with one row per sample and "
                f"{table.labels[channel_columns[-1]]!r}. Correct that row, give each scan its own `id_column`, or set "
                "`samples_in` to 'rows' if each row is a sample."
            )

    def _contents(self, place: int) -> Indices:
        """Number the contents as `levels` does, but compare numbers by value, and count marks such as NA as empty."""
        values = self.table.cells.values[:, place]
        return np.where(np.isnan(values), -1, self.levels(place)) if np.isinf(values).any() else pd.factorize(values)[0]

    def _is_time(self, place: int) -> bool:
        return bool(_TIME.fullmatch(self.words[place]) or _ISO_DATE.match(self.table.cells.text(0, place)))

    def _counts(self, place: int) -> bool:
        return counts(np.unique(self.table.cells.values[:, place]))

    def _holds_axis(self, place: int) -> bool:
        rows = first_rows(self.levels(place))
        if not 5 <= len(rows) <= len(self.table.cells) / 2:
            return False
        families = axis_families(self.table.cells.texts(rows[:200], place).tolist(), self.table.numbers)
        return bool(families) and len(families[0]) == len(rows[:200]) and min(families[0].values()) >= 100

    def _place(self, name: str, option: str) -> int:
        if (place := self.table.find(name.strip())) is None:
            raise ValueError(f"{self.table.source} has no `{option}` {name!r}. It has {listed(self.table.names, 20)}.")
        return place


def _combined(levels: list[Indices]) -> Indices:
    combined = np.zeros(len(levels[0]), dtype=np.intp)
    for column in levels:
        combined = pd.factorize(combined * (column.max() + 2) + column)[0]
    return combined


def first_rows(levels: Indices) -> Indices:
    return np.flatnonzero(~pd.Index(levels).duplicated() & (levels >= 0))


def _disagreeing(levels: Indices, sets: Indices) -> Indices:
    """Return the rows whose content differs from the first that their set has. Empty cells agree with any."""
    rows = np.flatnonzero(levels >= 0)
    firsts = rows[first_rows(sets[rows])]
    expected = np.zeros(sets.max() + 1, dtype=np.intp)
    expected[sets[firsts]] = levels[firsts]
    return rows[levels[rows] != expected[sets[rows]]]
