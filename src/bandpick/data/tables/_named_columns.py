"""Look up the columns that are not features, in the table of spectra or in others that are joined to it by id."""

import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np

from bandpick._arrays import Indices
from bandpick.data._cell_text import NO_LABEL, looks_missing, visible
from bandpick.data._classes import are_class_codes, check_is_no_quantity
from bandpick.data._dates import in_order_of_time, readings_of_dates
from bandpick.data._labels import counts, folded, names_ids
from bandpick.data._messages import listed
from bandpick.data.formats import Table
from bandpick.data.tables._join import JoinSide, join

_CODE = re.compile(r"0\d+|\d{16,}")  # a float would not keep these digits


@dataclass(frozen=True)
class AlignedColumn:
    """A column of any table, in the row order of the spectra."""

    table: Table
    place: int
    rows: Indices  # of `table`, for each spectrum; -1 where it has none

    @property
    def label(self) -> str:
        return self.table.labels[self.place] or self.table.names[self.place]

    def texts(self) -> Any:
        """Return the column as text, with None where a value is missing."""
        texts = [None if text in NO_LABEL else text for text in self.table.texts(self.place)]
        return np.array([*texts, None], dtype=object)[self.rows]

    def field(self) -> Any:
        """Return the column as dates, or as floats if it holds only numbers and no code such as 007, or as text."""
        texts = self.texts()
        dates = in_order_of_time(readings_of_dates(texts, self.label), texts, np.zeros(len(texts)))
        if len(dates) == 1:
            return dates.popitem()[1]
        cells = self.table.cells
        values, words = cells.values[:, self.place], cells.words[np.unique(cells.codes[:, self.place])]
        if np.isinf(values).any() or any(map(_CODE.fullmatch, words)):
            return texts
        return np.append(values, np.nan)[self.rows]

    def target(self, classes: bool | None) -> Any:
        """Return the column as floats, or as objects if it holds class labels."""
        texts = self.texts()
        known = [text for text in texts if text is not None and not looks_missing(text)]
        if not known:
            raise ValueError(f"The column {self.label!r} of {self.table.source} has no value for any spectrum.")
        if classes is None and not self.table.numeric[self.place]:
            check_is_no_quantity(known, self.table.numbers, f"The column {self.label!r} of {self.table.source}")
            classes = True
        if classes is None:
            where = f"The column {self.label!r} of {self.table.source}"
            classes = are_class_codes(self.label, self.table.cells.values[self.rows[self.rows >= 0], self.place], where)
        if not classes or all(re.fullmatch(r"-?\d{1,15}([.,]0)?", text) for text in known):
            values = np.append(
                self.table.floats([self.place], ", or set `classes` if the column holds class labels"), np.nan
            )
            return values[self.rows].astype(object) if classes else values[self.rows]
        return texts


class NamedColumns:
    """The named columns of `main` and of `others`. Those of `preferred` hide any of the same name."""

    def __init__(
        self, main: Table, others: list[Table], preferred: list[Table], id_column: str | None, taken: list[str]
    ) -> None:
        self.main, self.others, self.preferred = main, others, preferred
        self._id_name, self._taken = id_column, {folded(name) for name in taken}
        if id_column is not None and all(table.find(id_column) is None for table in [main, *others, *preferred]):
            raise self._unknown(id_column, "id_column")
        self.id_place = self.id_column_of(main)
        self.ids = self._ids_of(main)
        self._rows: dict[int, Indices] = {id(main): np.arange(len(main.cells))}

    @property
    def sample_ids(self) -> Any:
        return np.array(self.ids[0], dtype=object) if self.ids else None

    @cached_property
    def id_table(self) -> Table:
        """Ids that have no header, or that come from the names of files, go by the name "id"."""
        ids = np.array(self.ids[-1:], dtype=object).reshape(-1, len(self.main.cells)).T
        return Table.of_array(self.main.source, ids, ["id"] * ids.shape[1])

    def has(self, name: str) -> bool:
        tables = [*self.preferred, self.main, *self.others, self.id_table]
        return any(table.find(name) is not None for table in tables)

    def get(self, name: str, option: str) -> AlignedColumn:
        if self.id_table.find(name) is not None and self.main.find(name) is None:
            return AlignedColumn(self.id_table, 0, np.arange(len(self.main.cells)))
        for tables in (self.preferred, [self.main], self.others):
            found = [(table, place) for table in tables if (place := table.find(name)) is not None]
            if len(found) > 1:
                names = listed(table.name or table.source for table, _ in found)
                raise ValueError(f"{name!r} is a column of several tables: {names}. Set `targets_from` to one of them.")
            if found:
                table, place = found[0]
                if id(table) not in self._rows:
                    self._rows[id(table)] = join(self._side(self.main), self._side(table), self._id_name is not None)
                return AlignedColumn(table, place, self._rows[id(table)])
        raise self._unknown(name, option)

    def other_columns(self, features: list[int], targets: list[str]) -> list[AlignedColumn]:
        """Return the named columns that are neither features nor targets, of `main` and of the tables joined so far."""
        found = []
        for table in (*self.preferred, self.main, *self.others):
            if id(table) in self._rows and table.named:
                used = set(features) if table is self.main else {self.id_column_of(table)}  # the key of the join
                places = [place for place in self.named(table) if place not in used]
                found += [
                    AlignedColumn(table, place, self._rows[id(table)])
                    for place in places
                    if table.labels[place] not in targets
                ]
        return found

    def named(self, table: Table, unlabelled: bool = False) -> list[int]:
        """Return the columns of a table that could be targets or groups."""
        on_axis = {place for family in table.families for place in family}
        return [place for place, label in enumerate(table.labels) if (label or unlabelled) and place not in on_axis]

    def id_column_of(self, table: Table) -> int | None:
        """Find the ids: the column that the user names, one called id or the like, or a first one of text or without a
        label.
        """
        if self._id_name is not None and (place := table.find(self._id_name)) is not None:
            return place
        if table.ids:
            return None
        free = [place for place in self.named(table) if folded(table.labels[place]) not in self._taken]
        called = [place for place in free if names_ids(table.labels[place]) and table.texts(place).any()]
        if table is not self.main and self.id_place is not None:
            shared = folded(self.main.labels[self.id_place])
            called = [place for place in free if folded(table.labels[place]) == shared] or called
        if called:
            return min(called, key=lambda place: not re.search("id|sample|file", table.labels[place].lower()))
        if "system:index" in table.labels:  # Earth Engine's id
            return table.labels.index("system:index")
        for place in range(min(2, len(table.labels))):
            texts = table.texts(place)
            if not table.labels[place] and (table.names[place] in self._taken or _is_measured(table, place)):
                continue
            if (not table.labels[place] or (place in free and not table.numeric[place])) and texts.all():
                is_numbering = all(map(str.isdecimal, texts)) and counts(texts.astype(float))
                has_better = (
                    place == 0 and 1 in free and not table.numeric[1] and len(set(table.texts(1))) == len(texts)
                )
                if not (is_numbering and has_better) and (not table.labels[place] or 8 * len(set(texts)) > len(texts)):
                    return place
            if table.labels[place]:
                break
        return None

    def _ids_of(self, table: Table) -> list[list[str]]:
        place = self.id_place if table is self.main else self.id_column_of(table)
        return [list(map(visible, ids)) for ids in table.ids] if place is None else [table.texts(place).tolist()]

    def _side(self, table: Table) -> JoinSide:
        place = self.id_place if table is self.main else self.id_column_of(table)
        free = [place for place in self.named(table, unlabelled=True) if folded(table.names[place]) not in self._taken]
        return JoinSide(table, self._ids_of(table), place, free)

    def _unknown(self, name: str, option: str) -> ValueError:
        tables = [self.main, *self.preferred, *self.others]
        labels = [names[place] for table in tables for names in [table.names] for place in self.named(table, True)]
        labels = list(dict.fromkeys(labels + self.id_table.labels * (self.id_place is None)))
        close = get_close_matches(folded(name), by_spelling := {folded(label): label for label in labels}, 1)
        advice = (
            f"Did you mean {by_spelling[close[0]]!r}?" if close else "If it is in another file, set `targets_from`."
        )
        has = f"The named columns are {listed(labels, 20)}." if labels else "It has only spectra."
        return ValueError(f"{self.main.source} has no column {name!r} for `{option}`. {has} {advice}")


def _is_measured(table: Table, place: int) -> bool:
    """Fractions are ids only where they rise, as 1.1, 1.2 and 2.1 do."""
    values = table.cells.values[:, place]
    return bool(np.isfinite(values).all() and (values % 1).any() and not (np.diff(values) > 0).all())
