"""CSV, TSV and other delimited text. Python reads the first rows to learn the layout; pandas reads the rest, once."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO

import charset_normalizer
import pandas as pd

from bandpick.data._cells import NumberFormat, as_text
from bandpick.data._grid import table_from_grid
from bandpick.data._header import HEAD_ROWS, Header, Rows, find_header, surely_data
from bandpick.data._labels import folded, names_bookkeeping
from bandpick.data._table import Hints, Table, check_size

_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]  # among all, a few accents in many digits get wild guesses
_SAMPLE_BYTES = 1_000_000
_HEAD_CELLS = 20_000
# Before 3.1, pandas silently cuts a row that has too many cells, if it is the first of one of its chunks.
_CHUNKS_ARE_SAFE = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)


def read_text(path: Path, hints: Hints) -> list[Table]:
    _check_size_on_a_sample(path)
    data = path.read_bytes()
    encoding = _encoding(data, path) if hints.encoding is None else _known(hints.encoding)
    stream = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig" if encoding in ("utf-8", "ascii") else encoding)
    try:
        separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(hints.separator or "", hints.separator)
        separator = separator or _separator(
            list(islice(stream, max((hints.header or 0) - 1, 0), HEAD_ROWS + (hints.header or 0)))
        )
        if len(separator) != 1:
            raise ValueError(f"`separator` must be one character, 'tab' or 'space', not {separator!r}.")
        rows = _head(stream, separator, hints.header or 0)
        header = find_header(rows, hints.header, path.name)
        width = max(map(len, rows))
        check_size(width * max(data.count(b"\n"), data.count(b"\r", 0, _SAMPLE_BYTES)), path.name)
        columns = [[row[column] for row in rows[header.start :] if column < len(row)] for column in header.numeric]
        numbers = _number_format(columns, separator, hints.decimal, path)
        # pandas parses a path on all cores, but it can be trusted to skip only rows that are simple lines.
        simple = encoding in ("utf-8", "ascii") and b'"' not in data and not re.search(b"\r(?!\n)", data)
        body = _body(path if simple else stream, separator, header, width, numbers, hints, path.name)
    except UnicodeError:
        raise ValueError(f"{path.name} is not {encoding} text. Set `encoding`, or save it as UTF-8.") from None
    except csv.Error as error:
        raise ValueError(f"{path.name} is not a table: {error}. Check for a quote that is not closed.") from None
    table = table_from_grid(path.name, rows, header, body, numbers, hints)
    table.notes.insert(
        0, f"It is {encoding} text, with the separator {separator!r} and the decimal mark {numbers.decimal!r}."
    )
    return [table]


def _check_size_on_a_sample(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    n_cells = max(map(sample.count, b";\t")) or sample.count(b",") or len(sample.split())
    check_size(max(n_cells * size / len(sample), size / 40), path.name)  # no number takes 40 bytes


def _encoding(data: bytes, path: Path) -> str:
    telling = data[:_SAMPLE_BYTES] if data.isascii() else data
    matches = charset_normalizer.from_bytes(telling, cp_isolation=_UNICODE + _CODE_PAGES, threshold=1)
    best = min(matches, key=lambda match: match.encoding in _CODE_PAGES, default=None)  # valid Unicode is no accident
    if best is None:
        raise ValueError(f"{path.name} is in no format or encoding that bandpick knows. If it is text, set `encoding`.")
    if best.encoding in _CODE_PAGES[1:]:
        warnings.warn(
            f"{path.name} was read as {best.encoding}. If its text looks wrong, set `encoding`.", stacklevel=2
        )
    return _known(best.encoding)


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise ValueError(f"`encoding` must be a name such as 'utf-8' or 'cp1252', not {encoding!r}.") from None


def _separator(lines: list[str]) -> str:
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', "".join(lines[:1]), re.IGNORECASE):
        return stated[1]
    lines = [line for line in lines if line.strip()]
    late = [lines[place] for place in surely_data([len(re.findall(r"\d+", line[:500])) for line in lines])]
    found = [mark for mark in "\t;|," if 2 * sum(mark in line for line in late) > len(late)]
    if len(found) < 2:
        return found[0] if found else " "
    from clevercsv import Detector

    sample = "".join(
        line[:2000].rstrip("\n") + "\n" for line in [line for line in lines if found[0] in line][:1] + late[:5]
    )
    dialect = Detector().detect(sample, delimiters=found)
    # Beside any other separator, commas between digits are decimal marks.
    return dialect.delimiter if dialect and dialect.delimiter in found and not re.search(r"\d,\d", sample) else found[0]


def _records(stream: IO[str], separator: str) -> Iterator[list[str]]:
    stream.seek(0)
    return csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)


def _head(stream: IO[str], separator: str, header_row: int) -> Rows:
    rows: Rows = []
    n_cells = n_wide = 0
    for record in islice(_records(stream, separator), HEAD_ROWS + header_row):
        rows.append([as_text(cell) for cell in record])
        n_filled = sum(map(bool, rows[-1]))
        n_cells, n_wide = n_cells + n_filled, n_wide + (n_filled > 100)
        if n_cells > _HEAD_CELLS and n_wide > 12 and len(rows) > header_row + 12:
            break
    return rows


def _number_format(columns: Rows, separator: str, decimal: str | None, path: Path) -> NumberFormat:
    if separator == "," and not any("," in cell for column in columns for cell in column):
        return NumberFormat(decimal or ".")
    return NumberFormat.of(columns, decimal, path.name)


def _body(
    source: Path | IO[str], separator: str, header: Header, width: int, numbers: NumberFormat, hints: Hints, name: str
) -> pd.DataFrame:
    wanted, numeric = set(map(folded, hints.text_columns)), set(header.numeric)
    as_written = {0} | {column for column in range(width) if column not in numeric}
    for column, label in enumerate(header.labels):
        if folded(label) in wanted or names_bookkeeping(label):
            as_written |= {column, column + 1} if len(header.labels) < width else {column}
    if not isinstance(source, Path):
        for _ in islice(_records(source, separator), header.start):
            pass
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        try:
            return pd.read_csv(
                source,
                skiprows=header.start if isinstance(source, Path) else 0,
                compression=None,
                low_memory=_CHUNKS_ARE_SAFE,
                sep=separator,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(as_written, object),
                decimal=numbers.decimal,
                skipinitialspace=True,
                skip_blank_lines=False,  # so that rows keep their numbers
                keep_default_na=False,
                na_values=["", "NaN", "nan"],
            )
        except pd.errors.ParserError as error:
            line = re.search(r"fields in line (\d+)", str(error))
            unseen = 0 if isinstance(source, Path) else header.start
            fault = (
                f"row {unseen + int(line[1])} has more cells than the rows above" if line else "a quote is not closed"
            )
            raise ValueError(f"In {name}, {fault}. Correct it, or set `separator`.") from None
