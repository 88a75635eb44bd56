"""Look up the columns that are not features, in the table of spectra or in others that are joined to it by id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.data._cell_text import NO_LABEL, looks_missing, visible
from bandpick.data._classes import are_class_codes, check_is_no_quantity
from bandpick.data._dates import dates_in
from bandpick.data._labels import counts, folded, names_ids
from bandpick.data._messages import AmbiguousFile, listed
from bandpick.data.formats import Table
from bandpick.data.tables._join import Key, join
from bandpick.data.tables._request import TableRequest
from bandpick.data.tables._sources import tables_of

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

    def labels(self, option: str) -> Any:
        """Return the column as text, which every row must have."""
        if (missing := pd.isna(texts := self.texts())).any():
            row = self.rows[missing.argmax()]
            place = self.table.where(row, self.place) if row >= 0 else f"Spectrum {missing.argmax() + 1}"
            raise ValueError(f"{place} has no `{option}`. Give every row one.")
        return texts

    def field(self, date_order: str | None) -> Any:
        """Return the column as dates, or as floats if it holds only numbers and no code such as 007, or as text."""
        texts, values = self.texts(), self.table.cells.values[:, self.place]
        if (dates := dates_in(texts, self.label, np.zeros(len(texts)), date_order)) is not None:
            return dates
        is_text = np.isinf(values).any() or any(map(_CODE.fullmatch, filter(None, texts)))
        return texts if is_text else np.append(values, np.nan)[self.rows]

    def target(self, classes: bool | None, is_alone: bool) -> Any:
        """Return the column as floats, or as objects if it holds class labels."""
        texts, column = self.texts(), f"The column {self.label!r} of {self.table.source}"
        if not (known := [text for text in texts if text is not None and not looks_missing(text)]):
            raise ValueError(f"{column} has no value for any spectrum.")
        if classes is None and not self.table.numeric[self.place]:
            check_is_no_quantity(known, self.table.numbers, column)
            classes = True
        if classes and not is_alone:
            raise ValueError(f"{self.label!r} holds classes, so it must be the only `target`.")
        if classes and not all(re.fullmatch(r"-?\d{1,15}([.,]0)?", text) for text in known):
            return texts
        values = self.table.floats([self.place], ", or set `classes` if the column holds class labels")
        values = np.append(values, np.nan)[self.rows]
        is_coded = classes is None and is_alone and are_class_codes(self.label, values, column)
        return values.astype(object) if classes or is_coded else values


class NamedColumns:
    """The named columns of `main` and of `others`. Those of `preferred` hide any of the same name."""

    def __init__(self, asked: TableRequest) -> None:
        self.main, self.others, self.preferred = tables_of(asked)
        main, self._id_name, self._targets = self.main, asked.id_column, set(map(folded, asked.target))
        self.tables = [*self.preferred, main, *self.others]
        self._id_table = Table.of_array(main.source, np.empty((len(main.cells), 0)), [])
        if asked.id_column is not None and not self.has(asked.id_column):
            raise self._unknown(asked.id_column, "id_column")
        self.id_place = None
        self.id_place = self._id_column(main)
        self.ids, self._rows = None, {id(main): np.arange(len(main.cells))}
        if key := self._key(main, self.id_place):
            self.ids = np.array(key.spellings[0], dtype=object)
            # Ids that have no header, or that come from the names of files, go by the name "id".
            self._id_table = Table.of_array(main.source, np.array(key.spellings[-1:], dtype=object).T, ["id"])
        if self.id_place is not None:
            main.decide("id_column", f"The column {main.names[self.id_place]!r} holds the ids.")
        else:
            main.decide("id_column", "The ids have no header, and are called 'id'." if key else "No column holds ids.")

    def has(self, name: str) -> bool:
        return any(table.find(name) is not None for table in (*self.tables, self._id_table))

    def get(self, name: str, option: str) -> AlignedColumn:
        if self._id_table.find(name) is not None and self.main.find(name) is None:
            return AlignedColumn(self._id_table, 0, self._rows[id(self.main)])
        for tables in (self.preferred, [self.main], self.others):
            found = [(table, place) for table in tables if (place := table.find(name)) is not None]
            if len(found) > 1:
                names = listed(table.name or table.source for table, _ in found)
                raise AmbiguousFile(
                    f"{name!r} is a column of several tables: {names}. Set `targets_from` to one of them.",
                    f"{name!r} is a column of several tables. Which has the lab values?",
                    "targets_from",
                    {table.name or table.source: table.name or table.source for table, _ in found},
                )
            for table, place in found:
                if id(table) not in self._rows:
                    self._rows[id(table)] = join(self.main, self._keys(self.main), table, self._keys(table))
                return AlignedColumn(table, place, self._rows[id(table)])
        raise self._unknown(name, option)

    def only_target(self) -> tuple[str, ...]:
        """A second file with a single column leaves no choice."""
        found = [
            table.labels[place] for table in self.preferred for place in self._named(table, [self._id_column(table)])
        ]
        return tuple(found) if len(found) == 1 else ()

    def joined(self, features: list[int]) -> Iterator[AlignedColumn]:
        """Yield the named columns that are not features, of `main` and of the tables that were joined so far."""
        for table in self.tables:
            if id(table) in self._rows and table.named:
                used = features if table is self.main else [self._id_column(table)]
                yield from (AlignedColumn(table, place, self._rows[id(table)]) for place in self._named(table, used))

    def described(self, features: list[int], roles: dict[str, str]) -> Iterator[dict[str, Any]]:
        """Describe all columns that are not features."""
        for table in (self.main, *self.preferred, *self.others):
            is_main, names = table is self.main, table.names
            for place in self._named(table, features if is_main else [self._id_column(table)], unlabelled=True):
                is_text = np.isinf(table.cells.values[:, place]).any()
                cells = pd.Series(table.texts(place) if is_text else table.cells.values[:, place])
                known = cells[~np.isnan(table.cells.values[:, place])]
                role = roles.get(names[place], "id" if is_main and place == self.id_place else None)
                facts: dict[str, Any] = {"name": names[place], "role": role, "table": None if is_main else table.source}
                facts |= {"n_distinct": known.nunique(), "n_missing": len(cells) - len(known)}
                if is_text or known.empty:
                    yield facts | {"examples": known.unique()[:5].tolist()}
                else:
                    yield facts | {"min": float(known.min()), "max": float(known.max())}

    def _named(self, table: Table, but: Any = (), unlabelled: bool = False) -> list[int]:
        """Return the columns of a table that could be targets or groups."""
        used = {*but, *(place for family in table.families for place in family)}
        return [place for place, label in enumerate(table.labels) if (label or unlabelled) and place not in used]

    def _id_column(self, table: Table) -> int | None:
        """Find the column that the user names, one called id or the like, or a first one of text or without a label."""
        if self._id_name is not None and (place := table.find(self._id_name)) is not None:
            return place
        if table.ids:
            return None
        free = [place for place in self._named(table) if folded(table.labels[place]) not in self._targets]
        shared = None if self.id_place is None else folded(self.main.labels[self.id_place])
        called = [place for place in free if folded(table.labels[place]) == shared]
        called = called or [place for place in free if names_ids(table.labels[place]) and table.texts(place).any()]
        if called := called or [place for place in free if table.labels[place] == "system:index"]:
            return min(called, key=lambda place: not re.search("id|sample|file", table.labels[place].lower()))
        for place, label in enumerate(table.labels[:2]):
            texts, values = table.texts(place), table.cells.values[:, place]
            if label:
                is_text = place in free and not table.numeric[place] and texts.all()
                return place if is_text and 8 * len(set(texts)) > len(texts) else None
            # Fractions are ids only where they rise, as 1.1, 1.2 and 2.1 do.
            is_number = np.isfinite(values).all()
            is_measured = is_number and (values % 1).any() and not (np.diff(values) > 0).all()
            has_better = 1 in free and not table.numeric[1] and len(set(table.texts(1))) == len(texts)
            is_passed_over = is_measured or (is_number and counts(values) and has_better)
            if texts.all() and table.names[place] not in self._targets and not is_passed_over:
                return place
        return None

    def _key(self, table: Table, place: int | None) -> Key | None:
        if place is not None:
            return Key(table.names[place], [table.texts(place).tolist()])
        return Key("id", [list(map(visible, ids)) for ids in table.ids]) if table.ids else None

    def _keys(self, table: Table) -> list[Key | None]:
        """Return the ids, then the other columns that may identify rows, unless the user has named the ids."""
        own, names = self._id_column(table), table.names
        places = [] if self._id_name else self._named(table, [own], unlabelled=True)[:200]
        places = [place for place in places if folded(names[place]) not in self._targets]
        places = [place for place in places if not (np.nan_to_num(table.cells.values[:, place]) % 1).any()]
        places.sort(key=lambda place: not names_ids(names[place]))
        return [self._key(table, place) for place in (own, *places[:8])]

    def _unknown(self, name: str, option: str) -> ValueError:
        labels = [np.array(table.names)[self._named(table, unlabelled=True)].tolist() for table in self.tables]
        by_spelling = {folded(label): label for names in labels for label in names}
        by_spelling |= {label: label for label in self._id_table.labels if self.id_place is None}
        close = get_close_matches(folded(name), by_spelling, 1)
        has = f"The named columns are {listed(by_spelling.values(), 20)}." if by_spelling else "It has only spectra."
        advice = (
            f"Did you mean {by_spelling[close[0]]!r}?" if close else "If it is in another file, set `targets_from`."
        )
        if any(table.is_encoding_guessed for table in self.tables):
            advice += " If its letters look wrong here, set `encoding`, as to 'cp1252'."
        return ValueError(f"{self.main.source} has no column {name!r} for `{option}`. {has} {advice}")
