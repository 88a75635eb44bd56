"""Excel workbooks: a table a sheet."""

import re
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bandpick.data._cells import NumberFormat, as_text
from bandpick.data._grid import table_from_grid
from bandpick.data._header import HEAD_ROWS, find_header
from bandpick.data._labels import folded
from bandpick.data._table import Hints, Table, check_size
from bandpick.data.formats._library import reading_as

# A cell of a workbook takes far more memory than one of an array, so these limits are lower.
MAX_CELLS = 50_000_000
MAX_UNPACKED_BYTES = 2_000_000_000
_FILLED_CELL = re.compile(rb"""[<:]c [^>]*?\br=["']([A-Z]+)(\d+)["'][^>/]*>""")


def read_workbook(path: Path, hints: Hints) -> list[Table]:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        _check_unpacked_size(path)
    with reading_as("an Excel workbook", path), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    sizes = {name: len(rows) * len(rows[0]) for name, rows in sheets.items() if rows}
    chosen = next((name for name in sizes if folded(name) == folded(hints.table or "")), None)
    chosen = chosen or max(sizes, key=sizes.__getitem__, default=None)
    tables = []
    for name in sizes:
        own_hints = hints if name == chosen else replace(hints, header=None, samples_in=None)
        try:
            tables.append(replace(_table(f"{path.name}, sheet {name!r}", sheets[name], own_hints), name=name))
        except ValueError as error:
            if name == chosen:
                raise
            if any(isinstance(cell, float) for row in sheets[name] for cell in row):  # or it only holds notes
                warnings.warn(f"A sheet was left out. {error}", stacklevel=2)
    return tables


def _table(source: str, cells: list[list[Any]], hints: Hints) -> Table:
    head = cells[: HEAD_ROWS + (hints.header or 0)]
    rows = [[as_text(cell) for cell in row] for row in head]
    header = find_header(rows, hints.header, source)
    typed = [[row[column] for row in head[header.start :] if isinstance(row[column], str)] for column in header.numeric]
    numbers = NumberFormat.of(typed, hints.decimal, source)
    body = pd.DataFrame(cells[header.start :], columns=range(len(cells[0])))
    return table_from_grid(source, rows, header, body, numbers, hints)


def _check_unpacked_size(path: Path) -> None:
    """The parser holds the whole rectangle of a sheet, so one stray cell far away could exhaust the memory."""
    with reading_as("an Excel workbook", path), zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        sheets = [name for name in archive.namelist() if "sheets/" in name.lower()]
        too_large = unpacked > min(MAX_UNPACKED_BYTES, max(100_000_000, 200 * path.stat().st_size))
        n_cells = 0 if too_large else sum(_rectangle(archive, name) for name in sheets)
    if too_large:
        raise ValueError(f"{path.name} unpacks to {unpacked:,} bytes, which is past the limit. Save its table as CSV.")
    check_size(n_cells, f"{path.name}, up to its last filled row and column,", MAX_CELLS)


def _rectangle(archive: zipfile.ZipFile, member: str) -> int:
    n_rows = n_columns = 0
    with archive.open(member) as file:
        tail = b""
        while chunk := file.read(1 << 24):
            if cells := _FILLED_CELL.findall(tail + chunk):
                letters, rows = (set(part) for part in zip(*cells, strict=True))
                last = max(letters, key=lambda name: (len(name), name))
                n_columns = max(n_columns, sum((code - 64) * 26**power for power, code in enumerate(reversed(last))))
                n_rows = max(n_rows, *map(int, rows))
            tail = chunk[-200:]
    return n_rows * n_columns
