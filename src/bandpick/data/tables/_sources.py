"""Find the tables that a request refers to."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bandpick.data.formats import Hints, Table
from bandpick.data.tables._file import main_table, named_table, read_file
from bandpick.data.tables._folder import read_folder
from bandpick.data.tables._named_columns import NamedColumns
from bandpick.data.tables._request import TableRequest


def named_columns_of(asked: TableRequest) -> NamedColumns:
    main, others, preferred = _tables(asked.path, asked.targets_from, asked.hints)
    for table in (main, *others, *preferred) if asked.nodata is not None else ():
        table.cells = replace(
            table.cells, values=np.where(table.cells.values == asked.nodata, np.nan, table.cells.values)
        )
    return NamedColumns(main, others, preferred, asked.id_column, taken=asked.target)


def _tables(path: Path, targets_from: Any, hints: Hints) -> tuple[Table, list[Table], list[Table]]:
    """Return the table of spectra, the other tables of its file or folder, and those of `targets_from`."""
    second = None if targets_from is None else Path(targets_from).expanduser()
    if path.is_dir():
        main, *others = read_folder(path, hints, skip=second if second and second.is_file() else None)
    else:
        tables = read_file(path, hints)
        main = main_table(tables, hints.table, path)
        others = [table for table in tables if table is not main]
    if len(others) and main.name:
        main.decide("table", f"The spectra are those of {main.name!r}.")
    preferred = []
    if inside := second and named_table(others, str(targets_from)):
        preferred = [inside]
    elif second is not None:
        decimal = hints.decimal if second.suffix == path.suffix else None
        own_hints = Hints(
            encoding=hints.encoding,
            decimal=decimal,
            text_columns=hints.text_columns,
            all_rows=hints.all_rows,
            of_targets=True,
        )
        preferred = read_file(second, own_hints)
    return main, [table for table in others if not table.families and table is not inside], preferred
