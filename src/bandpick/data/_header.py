"""Find the header among the first rows of a CSV file or a sheet."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cells import looks_missing, looks_numeric
from bandpick.data._labels import names_an_axis

HEAD_ROWS = 400
Rows = list[list[str]]


@dataclass(frozen=True)
class Header:
    labels: list[str]  # empty where there is no header
    row: int  # from 0; the row before the data, where there is no header
    start: int  # the first row of numbers; any between the header and it hold text, such as units
    numeric: list[int]  # the columns that mostly hold numbers


def find_header(rows: Rows, stated: int | None, source: str) -> Header:
    """`stated` is the header's row from 1, or 0 if there is none."""
    filled = {place: row for place, row in enumerate(rows) if any(row) and not row[0].startswith("```")}
    if not filled:
        raise ValueError(f"{source} is empty.")
    if stated and stated - 1 not in filled:
        raise ValueError(f"{source} has nothing in row {stated}, which is given as the `header`.")
    used, numeric = _column_kinds([row for place, row in filled.items() if place + 1 >= (stated or 0)])
    full = [place for place, row in filled.items() if 2 * len(_cells(row, used)) > len(used)] or list(filled)
    row = stated - 1 if stated else _header_row(rows, full, numeric or used)
    if stated is None and numeric and _looks_like_data(rows, row, used, numeric):
        if not _is_one_spectrum(rows[row:], used):
            raise ValueError(
                f"{source} seems to have no header: row {row + 1} looks like data. "
                f"Set `header` to 0 if there is none, or to the header's row, such as {row + 1}."
            )
        stated = 0
    if stated == 0:
        start = next((place for place in full if _has_numbers(rows[place], numeric)), full[0])
        return Header([], start - 1, start, numeric)
    below = takewhile(lambda other: not _has_numbers(other, numeric), rows[row + 1 :] if numeric else [])
    return Header(_labels(rows, row, numeric), row, row + 1 + len(list(below)), numeric)


def _looks_like_data(rows: Rows, row: int, used: list[int], numeric: list[int]) -> bool:
    if _has_text(rows[row], numeric) or _is_axis(rows, row, numeric):
        return False
    corner = "".join(_cells(rows[row], used[:1])).lower()
    return corner not in ("", "id", "sample", "name") or not is_ordered(_values(_cells(rows[row], numeric)))


def _is_one_spectrum(rows: Rows, used: list[int]) -> bool:
    """Two bare columns, of positions and of values, as many instruments export them."""
    return len(used) == 2 and len(rows) > 10 and is_even(_values([row[used[0]] for row in _wide(rows, used)]))


def _column_kinds(rows: Rows) -> tuple[list[int], list[int]]:
    """The columns in use, and those of them that hold numbers."""
    marks = [[looks_numeric(cell) for cell in row] for row in rows]
    sample = surely_data([sum(row) for row in marks])
    cells = [(column, cell) for place in sample for column, cell in enumerate(rows[place]) if cell]
    numbers = Counter(column for place in sample for column, is_number in enumerate(marks[place]) if is_number)
    known = Counter(column for column, cell in cells if not looks_missing(cell))
    used = sorted({column for column, _ in cells})
    return used, [column for column in used if numbers[column] and 2 * numbers[column] >= known[column]]


def surely_data(richness: list[int]) -> list[int]:
    """The later half of the rows that are rich in numbers, which leaves out titles, the header and footnotes."""
    usual = sorted(richness)[-min(2, len(richness))] if richness else 0  # the richest alone may be a remark
    rich = [place for place, count in enumerate(richness) if 2 * count >= max(usual, any(richness))]
    return rich[len(rich) // 2 :]


def _header_row(rows: Rows, full: list[int], columns: list[int]) -> int:
    """The first row about as wide as the table, unless it is a remark or only stands above the axis."""
    row = full[0]
    for later in full[1:40]:
        if _ends_remarks(rows, row, later, columns):
            row = later
    is_above_axis = len(columns) >= 3 and row + 1 in full and _is_axis(rows, row + 1, columns)
    return row + 1 if is_above_axis and _has_text(rows[row], columns) else row


def _ends_remarks(rows: Rows, row: int, later: int, columns: list[int]) -> bool:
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


def _labels(rows: Rows, row: int, numeric: list[int]) -> list[str]:
    """A row of positions often leaves the names of the other columns to the row above."""
    labels, above = [rows[row][0].removeprefix("# "), *rows[row][1:]], rows[row - 1] if row else []  # NumPy writes "# "
    if _has_text(labels, numeric) or sum(map(bool, above)) < 2:
        return labels
    return [label or (above[column] if column < len(above) else "") for column, label in enumerate(labels)]


def _is_axis(rows: Rows, row: int, columns: list[int]) -> bool:
    """Whether a row of numbers is ordered, and unlike the rows below it."""
    n_numeric = len(columns)
    columns = [column for column in columns if column < len(rows[row]) and looks_numeric(rows[row][column])]
    values, others = _values([rows[row][column] for column in columns]), _wide(rows[row + 1 :], columns)[:3]
    if 2 * len(columns) <= n_numeric or not others or not is_ordered(values):
        return False
    below = np.array([_values([other[column] for column in columns]) for other in others])
    centre = np.median(np.nan_to_num(below), axis=0)
    far = np.abs(values - centre) > 10 * np.abs(centre).max()
    return bool(far.mean() > 0.5 or (is_even(values) and not any(map(is_even, below))))


def is_ordered(values: Floats) -> bool:
    """Rising or falling, but for a few steps back, as where two detectors overlap."""
    steps = np.diff(values)
    return bool(not np.isnan(values).any() and max((steps > 0).sum(), (steps < 0).sum()) >= 0.95 * len(steps))


def is_even(values: Floats) -> bool:
    """Whether nearly every step is about as long as the one before."""
    steps = np.diff(values)
    return bool(len(steps) >= 3 and (np.abs(np.diff(steps)) < 0.05 * np.abs(steps[1:])).mean() >= 0.9)


def _values(cells: list[str]) -> Floats:
    """Roughly, as the decimal mark is not known yet."""
    return pd.to_numeric([cell.replace(",", ".") for cell in cells], errors="coerce").astype(float)


def _wide(rows: Rows, columns: list[int]) -> Rows:
    return [row for row in rows if columns and len(row) > columns[-1] and row[columns[-1]]]


def _cells(row: list[str], columns: list[int]) -> list[str]:
    return [row[column] for column in columns if column < len(row) and row[column]]


def _has_numbers(row: list[str], columns: list[int]) -> bool:
    return any(map(looks_numeric, _cells(row, columns)))


def _has_text(row: list[str], columns: list[int]) -> bool:
    return any(not looks_numeric(cell) and not looks_missing(cell) for cell in _cells(row, columns))
