"""Pick the reader for a file, and the table that holds the spectra."""

import re
from collections.abc import Callable
from pathlib import Path

from bandpick.data._labels import folded
from bandpick.data._table import Hints, Table, listed
from bandpick.data.formats._jcamp import read_jcamp
from bandpick.data.formats._matlab import read_mat
from bandpick.data.formats._numpy import read_npy
from bandpick.data.formats._opus import read_opus
from bandpick.data.formats._spc import read_spc
from bandpick.data.formats._text import read_text
from bandpick.data.formats._workbook import read_workbook

Reader = Callable[[Path, Hints], list[Table]]

_READERS: dict[str, Reader] = {
    r"csv|tsv|txt|dat|dpt|prn|asc": read_text,
    r"xls[xm]?": read_workbook,
    r"npy": read_npy,
    r"mat": read_mat,
    r"j?dx|jcm|jcamp": read_jcamp,
    r"spc": read_spc,
    r"\d+": read_opus,
}
INSTRUMENT_READERS = (read_jcamp, read_spc, read_opus)
_UNREAD = r"ods|xlsb|numbers|zip|gz|npz|parquet|pkl|pickle|rds|rdata|h5|json|spa|pdf|docx?|bandpick"


def reader_of(path: Path) -> Reader | None:
    return next((reader for ending, reader in _READERS.items() if re.fullmatch(ending, path.suffix[1:].lower())), None)


def read_file(path: Path, hints: Hints) -> list[Table]:
    """Every table in the file. One with an unknown extension is taken for delimited text."""
    if re.fullmatch(_UNREAD, path.suffix[1:].lower()):
        raise ValueError(f"bandpick cannot read {path.name} as data. Save the table as CSV or as an .xlsx workbook.")
    if not path.stat().st_size:
        raise ValueError(f"{path.name} is empty.")
    tables = (reader_of(path) or read_text)(path, hints)
    if not tables:
        raise ValueError(f"{path.name} holds no table.")
    return tables


def named_table(tables: list[Table], name: str) -> Table | None:
    exact = (table for table in tables if table.name == name)
    return next(exact, next((table for table in tables if folded(table.name) == folded(name)), None))


def main_table(tables: list[Table], name: str | None, path: Path) -> Table:
    """The one that is named, or the only one with an axis, or by far the widest."""
    if name is not None:
        if (table := named_table(tables, name)) is None:
            names = listed(table.name for table in tables if table.name) or "only one, which has no name"
            raise ValueError(f"{path.name} has no `table` {name!r}. It has {names}.")
        return table
    widest = max(len(table.labels) for table in tables)
    candidates = [table for table in tables if table.families and len(table.families[0]) > 1]
    candidates = candidates or [table for table in tables if 3 * len(table.labels) > widest]
    if len(candidates) > 1:
        shapes = ", ".join(f"{table.name!r} ({len(table.cells)} x {len(table.labels)})" for table in candidates)
        raise ValueError(f"{path.name} holds several tables: {shapes}. Set `table` to the one with the spectra.")
    return candidates[0]
