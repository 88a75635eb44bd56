"""The tables of one file, and which of them holds the spectra."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from bandpick.data._labels import folded
from bandpick.data._messages import listed
from bandpick.data.formats import CellGrid, Hints, Table, parse_file
from bandpick.data.tables._stack import at_positions
from bandpick.data.tables.layout import lay_out


def read_file(path: Path, hints: Hints) -> list[Table]:
    """Return every table in the file, with one row per sample."""
    tables = []
    for part in parse_file(path, hints):
        if isinstance(part, Table):
            tables.append(part)
        else:
            tables += _secondary_tables(part, hints) if part.is_secondary else [lay_out(part, hints)]
    if not tables:
        raise ValueError(f"{path.name} holds no table.")
    if np.ndim(hints.resample):  # positions, where True only asks that the files of a folder share an axis
        return [at_positions(table, hints.resample) if table.families else table for table in tables]
    return tables


def _secondary_tables(sheet: CellGrid, hints: Hints) -> list[Table]:
    """The options that describe a layout are meant for the spectra, and a sheet beside them need not be a table."""
    hints = replace(hints, header=None, samples_in=None, channel_column=None, value_column=None, of_targets=True)
    try:
        return [lay_out(sheet, hints)]
    except ValueError as error:
        if sheet.has_numbers:  # or it only holds notes
            warnings.warn(f"A sheet was left out. {error}", stacklevel=2)
        return []


def named_table(tables: list[Table], name: str) -> Table | None:
    exact = (table for table in tables if table.name == name)
    return next(exact, next((table for table in tables if folded(table.name) == folded(name)), None))


def main_table(tables: list[Table], name: str | None, path: Path) -> Table:
    """Choose the table that is named, or the only one with an axis, or one that is by far the widest."""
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
