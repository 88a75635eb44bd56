"""Find the header among the first rows of a CSV file or a sheet."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import NumberFormat, are_numeric, looks_missing, looks_numeric, plain
from bandpick.data._labels import axis_families, counts, folded, is_even, is_ordered, names_an_axis, names_ids, unit_in
from bandpick.data.formats import Hints, TextRows, surely_data

_THOUSANDS = re.compile(r"[ '](?=\d{3})")
_MOST_COLUMNS = 1000  # that are looked at to tell what kind of row it is
_REMARK = re.compile(r"^(#|//|%|;)|[:=]$|=")


@dataclass(frozen=True)
class Header:
    labels: list[str]  # empty where there is no header
    row: int  # from 0; the row before the data, where there is no header
    start: int  # the first row of numbers; any between the header and it hold text, such as units
    numeric: list[int]  # the columns that mostly hold numbers
    width: int  # up to the last label, or else up to the last column in use
    is_of_bare_spectrum: bool = False


def find_header(rows: TextRows, hints: Hints, source: str) -> Header:
    stated = hints.header
    filled = {place: row for place, row in enumerate(rows) if any(row) and not row[0].startswith("```")}
    if not filled:
        raise ValueError(f"{source} is empty.")
    if stated and stated - 1 not in filled:
        raise ValueError(f"{source} has nothing in row {stated}, which is given as the `header`.")
    used, numeric = _column_kinds([row for place, row in filled.items() if place + 1 >= (stated or 0)])
    if stated is None and (start := _start_of_bare_spectrum(rows, used, hints)) is not None:
        return Header([], start - 1, start, numeric, used[-1] + 1, is_of_bare_spectrum=True)
    some = used[:: len(used) // _MOST_COLUMNS + 1]
    full = [place for place, row in filled.items() if 2 * len(_cells(row, some)) > len(some)] or list(filled)
    if stated == 0:
        start = next((place for place in full if _has_numbers(rows[place], numeric)), full[0])
        return Header([], start - 1, start, numeric, used[-1] + 1)
    row = stated - 1 if stated else _header_row(rows, full, numeric or used, used[0])
    if stated is None and numeric and _looks_like_data(rows, row, used, numeric):
        raise ValueError(
            f"{source} seems to have no header: row {row + 1} looks like data. "
            f"Set `header` to 0 if there is none, or to the header's row, such as {row + 1}."
        )
    below = takewhile(lambda other: not _has_numbers(other, numeric), rows[row + 1 :] if numeric else [])
    labels = _labels(rows, row, [column for column in numeric if column != used[0]] or numeric)
    width = max((column + 1 for column, label in enumerate(labels) if label), default=1)
    return Header(labels, row, row + 1 + len(list(below)), numeric, width)


def _start_of_bare_spectrum(rows: TextRows, used: list[int], hints: Hints) -> int | None:
    """Many instruments export two columns, of positions and of values, with only remarks above them."""
    if len(used) != 2:
        return None
    pairs = [place for place, row in enumerate(rows) if _has_numbers(row, used[:1]) and not _has_text(row, used)]
    pairs = [place for place in pairs if len(rows[place]) > used[1]]
    runs = np.split(pairs, np.flatnonzero(np.diff(pairs) > 2) + 1)
    run = max(runs, key=len).tolist()
    positions = _values([rows[place][used[0]] for place in run])
    above = [row for row in rows[: run[0] if run else 0] if any(row)]
    if len(run) <= (4 if above else 10) or not is_even(positions):
        return None
    earlier = _values([row[used[0]] if len(row) > used[0] else "" for row in above[-1:]])
    if len(earlier) and is_even(np.append(earlier, positions[:4])):  # the table begins earlier, with empty cells
        return None
    titles = [_cells(row, used) for row in above[-2:] if len(_cells(row, used)) == 2]
    if not above or len(_cells(above[-1], used)) < 2:
        is_bare = not titles or not _is_title(titles[-1], hints)
        return run[0] if is_bare and len(run) > 10 else None
    if any(_is_title(title, hints) for title in titles) or hints.of_targets or counts(positions):
        return None
    return run[0] if _REMARK.search(titles[-1][0]) or (len(titles) == 2 and len(run) > 10) else None


def _is_title(pair: list[str], hints: Hints) -> bool:
    """Return whether two cells are the labels or the units of two columns, and no remark."""
    first, second = (cell.removeprefix("# ") for cell in pair)
    if re.search(r"[:=]$", first):
        return False
    asked = set(map(folded, hints.text_columns))
    is_of_axis = (names_an_axis(first) or unit_in(first) is not None) and not first.startswith("#")
    return is_of_axis or (names_ids(first) and first != "#") or bool(asked & {folded(first), folded(second)})


def _looks_like_data(rows: TextRows, row: int, used: list[int], numeric: list[int]) -> bool:
    if _has_text(rows[row], numeric) or _is_axis(rows, row, numeric):
        return False
    corner = "".join(_cells(rows[row], used[:1])).lower()
    return corner not in ("", "id", "sample", "name") or not is_ordered(_values(_cells(rows[row], numeric)))


def _column_kinds(rows: TextRows) -> tuple[list[int], list[int]]:
    """Return the columns that are in use, and those of them that hold numbers."""
    marks = [are_numeric(row) for row in rows]
    sample = surely_data([sum(row) for row in marks])
    n_numbers, n_texts = np.zeros((2, max(map(len, rows))), dtype=int)
    used: set[int] = set()
    for place in sample:
        n_numbers[np.flatnonzero(marks[place])] += 1
        others = [column for column, cell in enumerate(rows[place]) if cell and not marks[place][column]]
        n_texts[[column for column in others if not looks_missing(rows[place][column])]] += 1
        used.update(others)
    used.update(np.flatnonzero(n_numbers).tolist())
    return sorted(used), np.flatnonzero(n_numbers >= n_texts.clip(1)).tolist()


def _header_row(rows: TextRows, full: list[int], columns: list[int], first_column: int) -> int:
    """Find the first row that is about as wide as the table, unless it is a remark or a title above the axis."""
    row = full[0]
    for later in full[1:40]:
        if _ends_remarks(rows, row, later, columns):
            row = later
    if len(columns) < 3 or row + 1 not in full or not _is_axis(rows, row + 1, columns):
        return row
    cells = _cells(rows[row], columns[:_MOST_COLUMNS])
    positions = list(next(iter(axis_families(cells, NumberFormat())), {}).values())
    if 2 * len(positions) <= len(cells):
        return row + _has_text(rows[row], columns)
    # Of two axes the first is read, unless it only numbers the channels, the second has no title of its own, or only
    # the second names the other columns.
    if counts(positions):
        return row + 1
    if _has_text(rows[row], columns):
        prefers_second = not _cells(rows[row + 1], [first_column])
    else:
        prefers_second = _has_text(rows[row + 1], columns)
    second = [cell for cell in _cells(rows[row + 1], columns)[:50] if looks_numeric(cell)]
    return row + (prefers_second and bool(second) and not counts(_values(second)))


def _ends_remarks(rows: TextRows, row: int, later: int, columns: list[int]) -> bool:
    """Above a narrow table, remarks such as "Operator:, Ann" are as wide as its header."""
    width, later_width = (sum(map(bool, rows[place])) for place in (row, later))
    follows_gap = not any(rows[later - 1])
    if width > 3:
        is_set_apart = rows[row][0].startswith("# ") or (follows_gap and later_width > width)
    else:
        is_set_apart = follows_gap or bool(re.search(r"^#.|[:=]$", rows[row][0])) or names_an_axis(rows[later][0])
    if not is_set_apart or later_width < width:
        return False
    is_text = _has_text(rows[later], columns) and not _has_numbers(rows[later], columns)
    return is_text or _is_axis(rows, later, columns)


def _labels(rows: TextRows, row: int, numeric: list[int]) -> list[str]:
    """A row of positions often leaves the names of the other columns to the row above."""
    labels, above = [rows[row][0].removeprefix("# "), *rows[row][1:]], rows[row - 1] if row else []  # NumPy writes "# "
    if _has_text(labels, numeric) or sum(map(bool, above)) < 2:
        return labels
    return [label or (above[column] if column < len(above) else "") for column, label in enumerate(labels)]


def _is_axis(rows: TextRows, row: int, columns: list[int]) -> bool:
    """Return whether a row of numbers is ordered, and unlike the rows below it."""
    columns = columns[:: len(columns) // _MOST_COLUMNS + 1]
    n_numeric = len(columns)
    columns = [column for column in columns if column < len(rows[row]) and looks_numeric(rows[row][column])]
    values, others = _values([rows[row][column] for column in columns]), _wide(rows[row + 1 :], columns)[:3]
    if 2 * len(columns) <= n_numeric or not others or not is_ordered(values):
        return False
    below = np.array([_values([other[column] for column in columns]) for other in others])
    centre = np.median(np.nan_to_num(below), axis=0)
    far = np.abs(values - centre) > 10 * np.abs(centre).max()
    return bool(far.mean() > 0.5 or (is_even(values) and not any(map(is_even, below))))


def _values(cells: list[str]) -> Floats:
    """Parse the cells roughly, since the decimal mark is not known yet."""
    return pd.to_numeric([_THOUSANDS.sub("", plain(cell)).replace(",", ".") for cell in cells], errors="coerce").astype(
        float
    )


def _wide(rows: TextRows, columns: list[int]) -> TextRows:
    return [row for row in rows if columns and len(row) > columns[-1] and row[columns[-1]]]


def _cells(row: list[str], columns: list[int]) -> list[str]:
    return [row[column] for column in columns if column < len(row) and row[column]]


def _has_numbers(row: list[str], columns: list[int]) -> bool:
    return any(map(looks_numeric, _cells(row, columns)))


def _has_text(row: list[str], columns: list[int]) -> bool:
    return any(not looks_numeric(cell) and not looks_missing(cell) for cell in _cells(row, columns))
