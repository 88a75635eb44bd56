"""A folder with a file a spectrum, and perhaps tables of targets."""

import re
import warnings
from pathlib import Path

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._table import Hints, Table, check_size
from bandpick.data.formats._any import INSTRUMENT_READERS, main_table, read_file, reader_of


def read_folder(folder: Path, hints: Hints, skip: Path | None) -> list[Table]:
    """The spectra as the first table, then any other tables. `skip` is a file that the caller reads itself."""
    paths = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$"))]
    paths = sorted((path for path in paths if reader_of(path) and not (skip and path.samefile(skip))), key=_natural)
    measured = [path for path in paths if reader_of(path) in INSTRUMENT_READERS]
    spectra: dict[Path, Table] = {}
    others: list[Table] = []
    for path in paths:
        if path in measured:
            spectra[path] = main_table(read_file(path, hints), hints.table, path)
            check_size(spectra[path].cells.size * len(measured), folder.name)
            continue
        try:
            tables = read_file(path, Hints(text_columns=hints.text_columns) if measured else hints)
        except ValueError as error:
            warnings.warn(f"A file was left out. {error}", stacklevel=2)
            continue
        if not measured and len(tables) == 1 and len(tables[0].cells) == 1 and tables[0].families:
            spectra[path] = tables[0]
        else:
            others += tables
    if not spectra:
        raise ValueError(
            f"The folder {folder} holds no JCAMP-DX, SPC or OPUS files, and no text files of one spectrum."
        )
    return [_stacked(spectra, folder.resolve().name), *others]


def _natural(path: Path) -> list[str | int]:
    """So that s2 comes before s10."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d+)", path.name.lower()))]


def _stacked(spectra: dict[Path, Table], name: str) -> Table:
    first = next(iter(spectra.values()))
    axis = _axis(first)
    tolerance = 0.05 * np.abs(np.diff(axis)).min(initial=np.ptp(axis))  # the last digits differ from file to file
    for table in spectra.values():
        other = _axis(table)
        if len(other) != len(axis) or np.abs(other - axis).max() > tolerance or table.unit != first.unit:
            raise ValueError(
                f"{_describe(table)}, but {_describe(first)}. Export all on one axis, or move one kind out of {name}."
            )
        if table.quantity != first.quantity:
            raise ValueError(
                f"{table.source} holds {table.quantity}, but {first.source} holds {first.quantity}. Export all alike."
            )
    values = np.vstack([table.floats(list(table.families[0])) for table in spectra.values()])
    rows = [(path, table, row) for path, table in spectra.items() for row in range(len(table.cells))]
    names, stems = [path.name for path, _, _ in rows], [path.stem for path, _, _ in rows]
    own = [table.ids[0][row] if table.ids and len(table.cells) > 1 else path.name for path, table, row in rows]
    ids = [own, names, stems]
    if own == names and len({path.stem for path in spectra}) == len(spectra):  # OPUS calls repeats a.0, a.1 and so on
        ids = [stems, names]
    note = f"It is a folder of {len(spectra)} files of spectra."
    return Table.of_array(name, values, axis, unit=first.unit, quantity=first.quantity, ids=ids, notes=[note])


def _axis(table: Table) -> Floats:
    return np.array(list(table.families[0].values()))


def _describe(table: Table) -> str:
    axis = _axis(table)
    return f"{table.source} has {len(axis)} points from {axis[0]:g} to {axis[-1]:g} {table.unit or ''}".rstrip()
