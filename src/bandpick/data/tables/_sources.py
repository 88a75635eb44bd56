"""Find the tables that a request refers to: those of a file or a folder, and those that hold the targets."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from bandpick.data._cell_text import as_text
from bandpick.data._dates import names_dates, with_year_first
from bandpick.data._labels import folded, names_ids, natural_order
from bandpick.data._messages import AmbiguousFile, Decision, listed
from bandpick.data._series import dated
from bandpick.data.formats import (
    FORMAT_NAMES,
    FORMATS,
    TEXT,
    Hints,
    Table,
    check_size,
    format_of,
    is_binary,
    parse_file,
)
from bandpick.data.tables._request import TableRequest
from bandpick.data.tables.layout import at_positions, end_to_end, lay_out, stacked

_IN_PARTS = ("Parquet", "R")  # formats in which a large table is often saved as a folder of parts


def tables_of(asked: TableRequest) -> tuple[Table, list[Table], list[Table]]:
    """Return the table of spectra, the other tables of its file or folder, and those of `targets_from`."""
    second = None if asked.targets_from is None else Path(asked.targets_from).expanduser()
    main, *others = _read_folder(asked, second) if asked.path.is_dir() else _read_file(asked.path, asked)
    if others and main.name:
        main.decide("table", f"The spectra are those of {main.name!r}.")
    preferred = []
    if inside := second and _named(others, str(asked.targets_from)):
        preferred = [inside]
    elif second is not None:
        decimal = asked.decimal if second.suffix == asked.path.suffix else None
        hints = replace(_for_targets(asked), encoding=asked.encoding, decimal=decimal)
        preferred = _read_file(second, hints)
    for table in (main, *others, *preferred) if asked.nodata is not None else ():
        table.cells = replace(
            table.cells, values=np.where(table.cells.values == asked.nodata, np.nan, table.cells.values)
        )
    return main, [table for table in others if not table.families and table is not inside], preferred


def _for_targets(hints: Hints) -> Hints:
    """The options that describe a layout are meant for the spectra."""
    return Hints(text_columns=hints.text_columns, all_rows=hints.all_rows, of_targets=True)


def _read_file(path: Path, hints: Hints) -> list[Table]:
    """Return the table of spectra, then the others. Sheets beside the largest need not be tables."""
    parts, tables = parse_file(path, hints), []
    largest = _named(parts, hints.table) or max(
        parts, key=lambda part: part.cells.filled().sum() if len(parts) > 1 else 0
    )
    for part in parts:
        is_beside = part.known == "cells" and part is not largest
        try:
            tables.append(lay_out(part, _for_targets(hints) if is_beside else hints))
        except ValueError as error:
            if not is_beside:
                raise
            if np.isfinite(part.cells.values).any():  # or it only holds notes
                warnings.warn(f"A sheet was left out. {error}", stacklevel=2)
    main = tables[0] if hints.of_targets else _main_table(tables, hints.table, path)
    others = [table for table in tables if table is not main]
    # `resample` holds positions, or only asks that spectra share an axis.
    return [at_positions(main, hints.resample) if np.ndim(hints.resample) and main.families else main, *others]


def _named(tables: list[Table], name: str | None) -> Table | None:
    exact = (table for table in tables if table.name == name)
    return next(exact, next((table for table in tables if name and folded(table.name) == folded(name)), None))


def _main_table(tables: list[Table], name: str | None, path: Path) -> Table:
    """Choose the table that is named, or the only one with an axis, or one that is by far the widest."""
    if name is not None:
        if (table := _named(tables, name)) is None:
            names = listed(table.name for table in tables if table.name) or "only one, which has no name"
            raise ValueError(f"{path.name} has no `table` {name!r}. It has {names}.")
        return table
    widest = max(len(table.labels) for table in tables)
    candidates = [table for table in tables if table.families and len(table.families[0]) > 1]
    candidates = candidates or [table for table in tables if 3 * len(table.labels) > widest] or tables
    if len(candidates) > 1:
        shapes = ", ".join(f"{table.name!r} ({len(table.cells)} x {len(table.labels)})" for table in candidates)
        raise AmbiguousFile(
            f"{path.name} holds several tables: {shapes}. Set `table` to the one with the spectra, and `test_file` to "
            "another if it is the test set.",
            f"{path.name} holds several tables. Which has the spectra?",
            "table",
            {table.name: f"{table.name} ({len(table.cells)} x {len(table.labels)})" for table in candidates},
        )
    return candidates[0]


def _read_folder(asked: TableRequest, skip: Path | None) -> list[Table]:
    """Return the spectra as the first table, then any other tables. `skip` is a file that the caller reads itself."""
    name = asked.path.resolve().name
    paths = [path for path in asked.path.iterdir() if path.is_file() and not path.name.startswith((".", "~$"))]
    paths = [path for path in paths if path.suffix.lower() != ".hdr" and path.resolve() != (skip and skip.resolve())]
    formats = {path: format_of(path) for path in sorted(paths, key=lambda path: natural_order(path.name))}
    kinds = {
        kind: [path for path, known in formats.items() if known is kind and kind.is_instrument] for kind in FORMATS
    }
    n_measured = max(map(len, kinds.values()))
    general = [path for path, known in formats.items() if known and not known.is_instrument]
    exports = _exports(general, asked) if len(general) >= n_measured else {}
    if not exports and not n_measured:  # programs give their text exports extensions of their own
        exports = _exports([path for path, known in formats.items() if not known and not is_binary(path)], asked)
    for path in exports:
        kinds[known if (known := formats[path]) and known.name in _IN_PARTS else TEXT].append(path)
    chosen = max(kinds, key=lambda kind: len(kinds[kind]))
    hints = _for_targets(asked) if n_measured and chosen.is_instrument else replace(asked, of_targets=True)
    others = _tables(
        [path for path in general if path not in exports], replace(hints, channel_column=None), not kinds[chosen]
    )
    if not kinds[chosen]:
        return _one_file_per_date(others, name, asked)
    if unread := [path.name for kind, found in kinds.items() if kind is not chosen for path in found]:
        warnings.warn(
            f"{name} holds spectra in several formats. Those like {kinds[chosen][0].name!r} were read, and "
            f"{listed(unread, 3)} left out. To read those, put them in a folder of their own.",
            stacklevel=2,
        )
    spectra: dict[Path, Table] = {}
    for path in kinds[chosen]:
        spectra[path] = exports.get(path) or _read_file(path, asked)[0]
        check_size(spectra[path].cells.size * len(kinds[chosen]), name)
    main = stacked(list(spectra.values()), name, asked, with_columns=chosen is not TEXT)
    first = spectra[kinds[chosen][0]]
    main.notes = [f"It is a folder of {len(spectra)} files of spectra.", *(f"{first.source}: {n}" for n in first.notes)]
    main.decisions += [Decision(option, f"{first.source}: {text}") for option, text in first.decisions]
    if first.ids or not any(not label or names_ids(label) for label in main.labels[:20]):  # or a column has them
        main.ids = _ids(spectra)
    return [main, *(table for tables in others.values() for table in tables)]


def _exports(paths: list[Path], hints: Hints) -> dict[Path, Table]:
    """Return the files that hold one spectrum, and the parts of a table of spectra from Parquet or R."""
    spectra = {}
    for path in paths:
        with warnings.catch_warnings(record=True) as raised:  # any other file is read again, and reported then
            try:
                table = _read_file(path, hints)[0]
            except (ValueError, ImportError):
                continue
        if table.families and (len(table.cells) == 1 or (format_of(path) or TEXT).name in _IN_PARTS):
            spectra[path] = table
            for warning in raised:
                warnings.warn(warning.message, stacklevel=2)
    return spectra


def _tables(paths: list[Path], hints: Hints, are_all: bool) -> dict[Path, list[Table]]:
    tables = {}
    for path in paths:
        try:
            tables[path] = _read_file(path, hints)
        except (ValueError, ImportError) as error:
            if are_all and isinstance(error, AmbiguousFile):  # it may be why no spectra were found
                raise
            warnings.warn(f"A file was left out. {error}", stacklevel=2)
    return tables


def _one_file_per_date(files: dict[Path, list[Table]], name: str, hints: Hints) -> list[Table]:
    """Join tables that have a date in their name, or in a column, as the parts of one long table."""
    parts, others = [], []
    stems = with_year_first([path.stem for path in files], hints.date_order)
    for path, (table, *rest) in files.items():
        own = [
            label
            for label in table.labels
            if names_dates(label) and table.cells.levels(table.labels.index(label)).max() == 0
        ]
        if when := dated(stems[path.stem]):
            parts.append((when.time, table, np.full(len(table.cells), when.text)))
        elif own and table.numeric.any():
            parts.append((0, table, table.texts(table.labels.index(own[0]))))
        else:
            others += [table, *rest]
    if len(parts) < 2:
        raise ValueError(
            f"The folder {name} holds no instruments' files, no text files of one spectrum and no tables of one date "
            f"each. bandpick reads {FORMAT_NAMES}. If one table holds all the spectra, name that file."
        )
    parts.sort(key=lambda part: part[0])
    long = end_to_end(
        [table.beside(Table.of_array(name, days[:, None], ["file date"])) for _, table, days in parts], name
    )
    long.notes.append(f"It is a folder of {len(parts)} tables, one for each date.")
    return [lay_out(replace(long, known="header"), replace(hints, channel_column="file date")), *others]


def _ids(spectra: dict[Path, Table]) -> list[list[str]]:
    """A file of one spectrum gives it its name. The other lists are further spellings, for finding the targets."""
    rows = [(path, table, row) for path, table in spectra.items() for row in range(len(table.cells))]
    names, stems = [as_text(path.name) for path, _, _ in rows], [as_text(path.stem) for path, _, _ in rows]
    own = [table.ids[0][row] if table.ids and len(table.cells) > 1 else as_text(path.name) for path, table, row in rows]
    if own == names and len({path.stem for path in spectra}) == len(spectra):  # OPUS calls repeats a.0, a.1 and so on
        return [stems, names]
    return [own, names, stems]
