"""Match the rows of a table of targets to the spectra."""

import re
import warnings
from itertools import product
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Indices
from bandpick.data._labels import folded, names_ids
from bandpick.data._messages import listed
from bandpick.data.formats import Table

_CONFLICT = -2
_DATE_OR_TIME = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4})?[ T]?(\d\d?:\d\d.*)?(?<=.)")


class Key(NamedTuple):
    """Something that may identify the rows of a table."""

    name: str
    spellings: list[list[str]]

    @property
    def ids(self) -> list[str]:
        return self.spellings[0]

    @property
    def numbers(self) -> Indices | None:
        return np.array(self.ids, dtype=int) if all(name.isdecimal() and len(name) < 16 for name in self.ids) else None

    @property
    def is_running(self) -> bool:
        """Whether it only counts the rows, perhaps with some rows removed."""
        numbers = self.numbers
        return numbers is not None and bool((np.diff(numbers) > 0).all() and np.ptp(numbers) < 2 * len(numbers))


def join(main: Table, our_keys: list[Key | None], other: Table, their_keys: list[Key | None]) -> Indices:
    """Return the row of `other` for each spectrum, or -1. The first key of each table is its ids, if it has any."""
    ours, theirs = _better_keys(main, our_keys, other, their_keys) or (our_keys[0], their_keys[0])
    if ours is None or theirs is None:
        return _row_by_row(main, other)
    rows, ids = _rows(ours, theirs, other), np.array(ours.ids, dtype=object)
    if (rows == _CONFLICT).any():
        raise ValueError(
            f"{other.source} has rows that differ for the id {listed(sorted(set(ids[rows == _CONFLICT])), 3)}. "
            "Keep one row per id, or set `id_column`."
        )
    if (rows < 0).all():
        raise ValueError(
            f"No id of {main.source} ({listed(ids, 3)}) is among those of {other.source} "
            f"({listed(theirs.ids, 3)}). Set `id_column` to the column that holds them."
        )
    if (rows < 0).any():
        warnings.warn(f"{other.source} has no row for {listed(ids[rows < 0], 5)}.", stacklevel=2)
    main.decide("id_column", f"{other.source} is matched by its column {theirs.name!r} to the spectra's {ours.name!r}.")
    return rows


def _better_keys(
    main: Table, our_keys: list[Key | None], other: Table, their_keys: list[Key | None]
) -> tuple[Key, Key] | None:
    """Each table may number its rows in its own order, so other columns that both have must pair the rows alike.

    If they do not, names of samples replace running numbers, and anything else is refused.
    """
    own, their_own = our_keys[0], their_keys[0]
    usual = _rows(own, their_own, other) if own and their_own else np.arange(len(main.cells))
    has_no_match = not (own and their_own) or (usual == -1).all()
    is_weak = has_no_match or any(key and key.is_running for key in (own, their_own))
    is_sure = not is_weak and own is not None and (names_ids(own.name) or (usual != np.arange(len(usual))).any())
    for ours, theirs in product(filter(None, our_keys), filter(None, their_keys)):
        are_called_ids = names_ids(ours.name) and names_ids(theirs.name)
        is_same_name = folded(ours.name) == folded(theirs.name)
        is_telling = (numbers := ours.numbers) is None or numbers.min() >= 1000  # not shared by chance
        is_related = (are_called_ids and is_same_name) if is_sure else (are_called_ids or is_same_name or is_telling)
        n_running = sum(key.is_running and int(key.ids[0]) < 1000 for key in (ours, theirs))
        if not is_related or n_running > is_same_name or _DATE_OR_TIME.fullmatch(ours.ids[0]):
            continue
        matched = (found := _rows(ours, theirs, other)) >= 0
        is_shared = 2 * len(set(found[matched])) > max(2, min(len(set(ours.ids)), len(theirs.ids)))
        if not is_shared or (found == usual)[matched].all() or (not is_weak and (usual[matched] < 0).any()):
            continue
        if is_weak and not n_running and (are_called_ids or (has_no_match and numbers is None)):
            return ours, theirs
        first = f"by {own.name!r}" if own and their_own else "row by row"
        raise ValueError(
            f"Matching {other.source} to {main.source} {first} and by {ours.name!r} pairs different rows. "
            "Set `id_column` to the column that identifies the samples, and give it one name in both."
        )
    return None


def _rows(ours: Key, theirs: Key, other: Table) -> Indices:
    """Match exactly, and then loosely. An id may repeat in `other` if its rows agree."""
    if theirs.ids == ours.ids:
        return np.arange(len(ours.ids))
    rows = np.full(len(ours.ids), -1)
    for spelling in (str, _loosely):
        index: dict[str, int] = {}
        for row, name in enumerate(theirs.ids):
            first = index.setdefault(spelling(name), row) if name else row
            if first != row and (first == _CONFLICT or not _agree(other, first, row)):
                index[spelling(name)] = _CONFLICT
        for ids in ours.spellings:
            if len(set(map(spelling, ids))) == len(set(ids)):
                rows = np.where(rows < 0, [index.get(spelling(name), -1) for name in ids], rows)
    return rows


def _agree(table: Table, first: int, second: int) -> bool:
    values, words = table.cells.values[[first, second]], table.cells.words[table.cells.codes[[first, second]]]
    return np.array_equal(values[0], values[1], equal_nan=True) and np.array_equal(*words[:, np.isinf(values[0])])


def _loosely(name: str) -> str:
    """Spreadsheets turn 007 into 7, and pandas turns 7 into 7.0."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", folded(name))


def _row_by_row(main: Table, other: Table) -> Indices:
    if len(other.cells) != len(main.cells):
        raise ValueError(
            f"{other.source} has {len(other.cells)} rows for the {len(main.cells)} spectra of {main.source}, and "
            "they share no ids. Give both a column of ids, and name it with `id_column`."
        )
    if not other.name or other.decisions:  # in arrays, order is all there is
        warnings.warn(
            f"{other.source} was matched to the spectra row by row, as no ids were found in both. "
            "Set `id_column` to match by id.",
            stacklevel=2,
        )
    main.decide("id_column", f"{other.source} is matched to the spectra row by row.")
    return np.arange(len(main.cells))
