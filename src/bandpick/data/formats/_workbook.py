"""Excel workbooks, with one table per sheet."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from bandpick._arrays import Indices
from bandpick.data._cell_text import NumberFormat, as_text, visible
from bandpick.data._messages import reading_as
from bandpick.data.formats._cells import Cells
from bandpick.data.formats._table import (
    MAX_EMPTINESS,
    SMALL_RECTANGLE,
    Hints,
    Table,
    check_not_mostly_empty,
    check_size,
)

# A cell of a workbook takes far more memory than one of an array, so these limits are lower.
MAX_CELLS = 50_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
_FILLED_CELL = re.compile(rb"""([<:]c [^>]*?\br=["'])([A-Z]{1,3})(\d{1,9})(["'][^>/]*>)""")
_WHAT = "an Excel workbook"


class _Extent(NamedTuple):
    """The numbers of the rows and columns of a sheet that have a filled cell, and how many such cells there are."""

    rows: set[int]
    columns: set[int]
    n_filled: int


def read_workbook(path: Path, hints: Hints) -> list[Table]:
    from python_calamine import CalamineWorkbook

    content, rows, columns = _compacted(path)
    with reading_as(_WHAT, path), content:
        book = CalamineWorkbook.from_filelike(content)
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    tables = []
    for name, sheet in ((name, sheet) for name, sheet in sheets.items() if sheet):
        source, head = f"{visible(path.name)}, sheet {name!r}", sheet[: max(12, 20_000 // len(sheet[0]))]
        typed = [[as_text(cell) if isinstance(cell, str) else "0" for cell in row] for row in head]
        cells = Cells.of(np.array(sheet, dtype=object), numbers := NumberFormat.of(typed, hints.decimal, source))
        if rows is not None and columns is not None:
            cells = replace(cells, rows=rows[: len(sheet)], columns=columns[: len(sheet[0])])
        tables.append(Table(source, [""] * len(sheet[0]), cells, name, numbers, known="cells"))
    return tables


def _compacted(path: Path) -> tuple[IO[bytes], Indices | None, Indices | None]:
    """The parser holds the whole rectangle of a sheet, so stretches of empty rows and columns are taken out first."""
    if not zipfile.is_zipfile(path):
        return path.open("rb"), None, None
    with reading_as(_WHAT, path):
        archive = zipfile.ZipFile(path)
    with archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > min(MAX_UNPACKED_BYTES, max(100_000_000, 200 * path.stat().st_size)):
            raise ValueError(
                f"{path.name} unpacks to {unpacked:,} bytes, which is past the limit. Save its table as CSV."
            )
        with reading_as(_WHAT, path):
            extents = {name: _extent(archive, name) for name in archive.namelist() if "sheets/" in name.lower()}
        n_filled = sum(extent.n_filled for extent in extents.values())
        n_cells = sum(max(rows, default=0) * max(columns, default=0) for rows, columns, _ in extents.values())
        if n_cells <= max(SMALL_RECTANGLE, MAX_EMPTINESS * n_filled):
            check_size(n_cells, f"{path.name}, up to its last filled row and column,", MAX_CELLS)
            return path.open("rb"), None, None
        rows = _with_gaps_of_one(set().union(*(extent.rows for extent in extents.values())))
        columns = _with_gaps_of_one(set().union(*(extent.columns for extent in extents.values())))
        n_cells = sum(
            rows[max(extent.rows)] * columns[max(extent.columns)] for extent in extents.values() if extent.rows
        )
        check_not_mostly_empty(n_cells, n_filled, path.name)
        check_size(n_cells, f"{path.name}, without its empty rows and columns,", MAX_CELLS)

        def renumbered(cell: re.Match[bytes]) -> bytes:
            return b"%s%s%d%s" % (cell[1], _letters(columns[_number(cell[2])]), rows[int(cell[3])], cell[4])

        with reading_as(_WHAT, path), zipfile.ZipFile(content := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                data = archive.read(name)
                copy.writestr(name, _FILLED_CELL.sub(renumbered, data) if name in extents else data)
    content.seek(0)
    return content, np.array(list(rows)), np.array(list(columns))


def _extent(archive: zipfile.ZipFile, member: str) -> _Extent:
    rows: set[bytes] = set()
    columns: set[bytes] = set()
    n_filled, rest = 0, b""
    with archive.open(member) as file:
        while chunk := file.read(1 << 22):
            whole, end, rest = (rest[-10_000:] + chunk).rpartition(b">")
            cells = _FILLED_CELL.findall(whole + end)
            columns.update(cell[1] for cell in cells)
            rows.update(cell[2] for cell in cells)
            n_filled += len(cells)
    return _Extent(set(map(int, rows)), set(map(_number, columns)), n_filled)


def _with_gaps_of_one(used: set[int]) -> dict[int, int]:
    """Return the new number of each row or column that stays.

    One empty row is kept for each gap, as it parts two tables.
    """
    kept = sorted(used | {number - 1 for number in used if number > 1})
    return {number: place + 1 for place, number in enumerate(kept)}


def _number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(reversed(letters)))


def _letters(number: int) -> bytes:
    return _letters((number - 1) // 26) + bytes([65 + (number - 1) % 26]) if number else b""
