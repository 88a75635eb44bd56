"""Match the rows of a table of targets to the spectra."""

import re
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from bandpick._arrays import Indices
from bandpick.data._labels import folded, names_ids
from bandpick.data._messages import listed
from bandpick.data.formats import Table

_CONFLICT = -2
_MOST_KEYS = 8
_DATE_OR_TIME = re.compile(r"(\d{1,4}[-/.]\d\d?[-/.]\d{1,4})?[ T]?(\d\d?:\d\d.*)?(?<=.)")


class JoinSide(NamedTuple):
    table: Table
    ids: list[list[str]]  # in one or more spellings; empty where there are none
    id_place: int | None
    free: list[int]  # the columns that are neither features on an axis nor targets


class _Key(NamedTuple):
    """Something that may identify the rows of one side."""

    name: str
    ids: list[list[str]]
    is_called_id: bool
    is_text: bool


def join(spectra: JoinSide, other: JoinSide, is_stated: bool) -> Indices:
    """Return the row of `other` for each spectrum, or -1. Unless the user names the ids, other columns are tried."""
    has_ids = bool(spectra.ids and other.ids)
    rows = _rows(spectra.ids, other.ids[0], other.table) if has_ids else None
    if not is_stated and (better := _better_keys(spectra, other, rows)):
        ours, theirs = better
        return _checked(spectra.table, other.table, ours, theirs, _rows(ours.ids, theirs.ids[0], other.table))
    if rows is None:
        return _row_by_row(spectra.table, other.table)
    return _checked(spectra.table, other.table, _own_key(spectra), _own_key(other), rows)


def _better_keys(spectra: JoinSide, other: JoinSide, rows: Indices | None) -> tuple[_Key, _Key] | None:
    """Each table may number its rows in its own order, so columns that name the samples come before such numbers."""
    has_no_match = rows is None or (rows == -1).all()
    is_weak = has_no_match or _is_running(spectra.ids[0]) or _is_running(other.ids[0])
    is_suspect = is_weak or _may_be_positions(spectra, other)
    usual = np.arange(len(spectra.table.cells)) if rows is None else rows
    their_keys = [key for key in _keys(other) if _are_distinct(key.ids[0])]
    for ours, theirs in product(_keys(spectra), their_keys):
        are_called_ids = ours.is_called_id and theirs.is_called_id
        is_same_name = folded(ours.name) == folded(theirs.name)
        n_running = _is_running(ours.ids[0]) + _is_running(theirs.ids[0])
        if n_running > is_same_name:
            continue
        are_related = ours.is_text or are_called_ids or is_same_name or _are_codes(ours.ids[0])
        if not (are_related and is_suspect) and not (are_called_ids and is_same_name and not n_running):
            continue
        found = _rows(ours.ids, theirs.ids[0], other.table)
        matched = found >= 0
        n_shared = len(set(found[matched]))
        if 2 * n_shared <= min(len(set(ours.ids[0])), len(theirs.ids[0])) or n_shared < 2:
            continue
        if (found == usual)[matched].all() or (not is_weak and (usual[matched] < 0).any()):
            continue
        if is_weak and not n_running and (are_called_ids or (has_no_match and ours.is_text)):
            return ours, theirs
        first = "row by row" if rows is None else f"by {_own_key(spectra).name!r}"
        raise ValueError(
            f"Matching {other.table.source} to {spectra.table.source} {first} and by {ours.name!r} pairs different "
            "rows. Set `id_column` to the column that identifies the samples, and give it one name in both."
        )
    return None


def _may_be_positions(spectra: JoinSide, other: JoinSide) -> bool:
    """Return whether both tables have the same ids in the same order, and these count upwards or are not called ids."""
    ids = spectra.ids[0]
    if ids != other.ids[0] or spectra.id_place is None:
        return False
    count_upwards = all(map(_is_number, ids)) and bool((np.diff(list(map(int, ids))) == 1).all())
    return count_upwards or not names_ids(spectra.table.labels[spectra.id_place])


def _are_codes(ids: list[str]) -> bool:
    """Return whether these are numbers so large that two tables would not share most of them by chance."""
    return all(map(_is_number, ids)) and min(map(int, ids)) >= 1000


def _is_number(name: str) -> bool:
    return name.isdecimal() and len(name) < 16


def _own_key(side: JoinSide) -> _Key:
    name = "id" if side.id_place is None else side.table.names[side.id_place]
    return _Key(name, side.ids, is_called_id=True, is_text=not all(map(str.isdecimal, side.ids[0])))


def _keys(side: JoinSide) -> Iterator[_Key]:
    """Yield the ids and the other columns of text or of whole numbers, except for dates."""
    table = side.table
    if side.ids and not _is_running(side.ids[0]):
        yield _own_key(side)
    places = [place for place in side.free[:200] if place != side.id_place]
    places = [place for place in places if not table.numeric[place] or _are_whole(table.cells.values[:, place])]
    for place in sorted(places, key=lambda place: not names_ids(table.labels[place]))[:_MOST_KEYS]:
        texts = table.texts(place).tolist()
        if not _DATE_OR_TIME.fullmatch(texts[0]):
            yield _Key(table.names[place], [texts], names_ids(table.labels[place]), not table.numeric[place])


def _are_whole(values: np.ndarray) -> bool:
    return not (values[np.isfinite(values)] % 1).any()


def _are_distinct(ids: list[str]) -> bool:
    return len(set(ids) - {""}) > 0.8 * len(ids)


def _is_running(ids: list[str]) -> bool:
    """Return whether the ids count the rows from near the top, perhaps with some rows removed."""
    if not all(map(_is_number, ids)):
        return False
    numbers = np.array(list(map(int, ids)))
    return bool(numbers[0] <= 10 and (np.diff(numbers) > 0).all() and numbers[-1] <= 2 * len(ids))


def _rows(spellings: list[list[str]], their_ids: list[str], other: Table) -> Indices:
    if their_ids == spellings[0]:
        return np.arange(len(their_ids))
    rows = np.full(len(spellings[0]), -1)
    for spelling in (str, _loosely):
        index = _index(other, their_ids, spelling)
        for ids in spellings:
            if len(set(map(spelling, ids))) == len(set(ids)):
                rows = np.where(rows < 0, [index.get(spelling(name), -1) for name in ids], rows)
    return rows


def _index(table: Table, ids: list[str], spelling: Callable[[str], str]) -> dict[str, int]:
    """Return the row of each id. An id may repeat if its rows agree."""
    index: dict[str, int] = {}
    for row, name in enumerate(ids):
        first = index.setdefault(spelling(name), row) if name else row
        if first != row and (first == _CONFLICT or (table.cells.texts(first) != table.cells.texts(row)).any()):
            index[spelling(name)] = _CONFLICT
    return index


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


def _checked(main: Table, other: Table, ours: _Key, theirs: _Key, rows: Indices) -> Indices:
    ids = np.array(ours.ids[0], dtype=object)
    if (rows == _CONFLICT).any():
        raise ValueError(
            f"{other.source} has rows that differ for the id {listed(sorted(set(ids[rows == _CONFLICT])), 3)}. "
            "Keep one row per id, or set `id_column`."
        )
    if (rows < 0).all():
        raise ValueError(
            f"No id of {main.source} ({listed(ids, 3)}) is among those of {other.source} "
            f"({listed(theirs.ids[0], 3)}). Set `id_column` to the column that holds them."
        )
    if (rows < 0).any():
        warnings.warn(f"{other.source} has no row for {listed(ids[rows < 0], 5)}.", stacklevel=2)
    main.decide("id_column", f"{other.source} is matched by its column {theirs.name!r} to the spectra's {ours.name!r}.")
    return rows
