"""A folder with files of spectra, and perhaps tables of targets."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from bandpick.data._labels import natural_order
from bandpick.data._messages import listed
from bandpick.data.formats import (
    FORMAT_NAMES,
    FORMATS,
    PARQUET,
    TEXT,
    FileFormat,
    Hints,
    R,
    Table,
    check_size,
    format_of,
    is_binary,
)
from bandpick.data.tables._file import main_table, read_file
from bandpick.data.tables._stack import stacked

_IN_PARTS = (PARQUET, R)  # formats in which a large table is often saved as a folder of parts


def read_folder(folder: Path, hints: Hints, skip: Path | None) -> list[Table]:
    """Return the spectra as the first table, then any other tables. `skip` is a file that the caller reads itself."""
    paths = [path for path in folder.iterdir() if path.is_file() and not path.name.startswith((".", "~$"))]
    paths = sorted(
        (path for path in paths if not (skip and path.samefile(skip))), key=lambda path: natural_order(path.name)
    )
    formats = {path: format_of(path) for path in paths if path.suffix.lower() != ".hdr"}  # read with its library
    kinds: dict[FileFormat, list[Path]] = {kind: [] for kind in FORMATS}  # the files of spectra in each format
    for path, known in formats.items():
        if known and known.is_instrument:
            kinds[known].append(path)
    n_measured = max(map(len, kinds.values()))
    general = [path for path, known in formats.items() if known and not known.is_instrument]
    exports = _exports(general, hints) if len(general) >= n_measured else {}
    if not exports and not n_measured:  # programs give their text exports extensions of their own
        exports = _exports([path for path, known in formats.items() if not known and not is_binary(path)], hints)
    for path in exports:
        kinds[known if (known := formats[path]) and known in _IN_PARTS else TEXT].append(path)
    chosen = max(kinds, key=lambda kind: len(kinds[kind]))
    # The options that describe a file are meant for the spectra, so tables beside instruments' files do not get them.
    table_hints = Hints(text_columns=hints.text_columns) if n_measured and chosen.is_instrument else hints
    others = _tables([path for path in general if path not in exports], replace(table_hints, of_targets=True))
    if not kinds[chosen]:
        raise ValueError(
            f"The folder {folder} holds no instruments' files and no text files of one spectrum. bandpick reads "
            f"{FORMAT_NAMES}. If one table holds all the spectra, name that file."
        )
    name = folder.resolve().name
    if unread := [path.name for kind, found in kinds.items() if kind is not chosen for path in found]:
        warnings.warn(
            f"{name} holds spectra in several formats. Those like {kinds[chosen][0].name!r} were read, and "
            f"{listed(unread, 3)} left out. To read those, put them in a folder of their own.",
            stacklevel=2,
        )
    spectra = (
        _measured(kinds[chosen], hints) if chosen.is_instrument else {path: exports[path] for path in kinds[chosen]}
    )
    return [stacked(spectra, name, bool(np.any(hints.resample)), with_columns=chosen is not TEXT), *others]


def _measured(paths: list[Path], hints: Hints) -> dict[Path, Table]:
    spectra, n_values = {}, 0
    for path in paths:
        spectra[path] = main_table(read_file(path, hints), hints.table, path)
        n_values += spectra[path].cells.size
        check_size(n_values * len(paths) / len(spectra), path.parent.resolve().name)
    return spectra


def _exports(paths: list[Path], hints: Hints) -> dict[Path, Table]:
    """Return the files that hold one spectrum,
    and the parts of a table of spectra that was saved as Parquet or by R.
    """
    spectra = {}
    for path in paths:
        with warnings.catch_warnings(record=True) as raised:  # any other file is read again, and reported then
            try:
                tables = [table for table in read_file(path, hints) if table.families]
            except (ValueError, ImportError):
                continue
        if len(tables) == 1 and (len(tables[0].cells) == 1 or format_of(path) in _IN_PARTS):
            spectra[path] = tables[0]
            for warning in raised:
                warnings.warn(warning.message, stacklevel=2)
    return spectra


def _tables(paths: list[Path], hints: Hints) -> list[Table]:
    tables = []
    for path in paths:
        try:
            tables += read_file(path, hints)
        except (ValueError, ImportError) as error:
            warnings.warn(f"A file was left out. {error}", stacklevel=2)
    return tables
