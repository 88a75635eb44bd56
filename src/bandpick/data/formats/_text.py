"""CSV, TSV and other delimited text."""

import csv
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from bandpick.data._cell_text import NO_LABEL, NumberFormat, as_text, looks_numeric, surely_data, visible
from bandpick.data._labels import folded, names_bookkeeping
from bandpick.data.formats._cells import Cells, pieces_of
from bandpick.data.formats._table import Hints, Table, check_not_mostly_empty, check_size

MAX_LINE, MAX_COLUMNS = 10_000_000, 200_000
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]  # among all, a few accents in many digits get wild guesses
_HEAD_ROWS, _HEAD_CELLS = 400, 10_000
_MARKS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
# Before 3.1, pandas rounds some numbers wrongly in the last bit unless it is asked not to.
_EXACT: dict[str, Any] = (
    {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}
)


def read_text(path: Path, hints: Hints) -> list[Table]:
    """The first rows, which hold the titles and the header, are kept as written. pandas parses the others."""
    source = visible(path.name)
    _check_size_on_a_sample(path)
    lines, encoding = _lines(path, hints.encoding)
    separator = _stated(hints.separator) or _separator(lines[max((hints.header or 0) - 1, 0) :])
    if not (found := list(_records(lines, separator, source))):
        raise ValueError(f"{source} is empty.")
    rows, records, widths = zip(*found, strict=True)
    if (width := max(widths)) > MAX_COLUMNS:
        raise ValueError(f"{source} has more than {MAX_COLUMNS:,} columns, which is the limit.")
    check_size(len(rows) * width, source)
    check_not_mostly_empty(len(rows) * width, sum(widths), source)
    n_above = np.searchsorted(rows, hints.header or 0)
    n_head = n_above + np.clip(np.searchsorted(np.cumsum(widths[n_above:]), _HEAD_CELLS) + 4, 0, _HEAD_ROWS)
    try:
        head = [list(map(as_text, row)) for row in csv.reader(records[:n_head], **_dialect(separator))]
        head = [row + [""] * (width - len(row)) for row in _with_row_names(head)]
        numbers = NumberFormat.of(head[n_above:], hints.decimal, source, separator)
        rest = _parsed(records[n_head:], width, separator, numbers, _text_columns(head, hints))
    except (csv.Error, pd.errors.ParserError) as error:
        raise ValueError(f"{source} is not a table: {str(error).strip()}. Check its quotes.") from None
    del lines, found, records  # the text is as large as the table
    top = slice(len(head)), np.arange(width), Cells.of(np.array(head, dtype=object), numbers)
    pieces = chain([top], pieces_of(rest, slice(len(head), None), numbers))
    cells = Cells.assembled(rows, np.arange(width) + 1, pieces)
    table = Table(
        source, [""] * width, cells, numbers=numbers, known="cells", is_encoding_guessed=encoding in _CODE_PAGES
    )
    table.decide("encoding", f"It is {encoding.replace('_', '-').upper()} text.")
    table.decide("separator", f"Its cells are separated by {_MARKS.get(separator, repr(separator))}.")
    table.decide("decimal", f"Numbers have a decimal {'comma' if numbers.decimal == ',' else 'point'}.")
    return [table]


def _check_size_on_a_sample(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        sample = file.read(MAX_LINE + 1)
    start = sample[:1_000_000]
    n_cells = max(map(start.count, b";\t")) or start.count(b",") or len(start.split())
    check_size(max(n_cells * size / max(len(start), 1), size / 40), path.name)  # no number takes 40 bytes
    if len(sample) > MAX_LINE and b"\n" not in sample and b"\r" not in sample:
        raise ValueError(f"{path.name} has a first line of more than {MAX_LINE:,} characters, which is the limit.")


def _lines(path: Path, encoding: str | None) -> tuple[list[str], str]:
    with path.open("rb") as raw:
        if encoding is None and all(
            part.isascii() and b"\0" not in part for part in iter(lambda: raw.read(1 << 18), b"")
        ):
            encoding = "ascii"
    if encoding is None:
        matches = charset_normalizer.from_path(path, cp_isolation=_UNICODE + _CODE_PAGES, threshold=1)
        # Its own first choice for UTF-8 with a unit such as cm⁻¹ is Japanese.
        encoding = min((match.encoding for match in matches), key=_CODE_PAGES.__contains__, default="utf-8")
        if encoding in _CODE_PAGES[1:]:
            warnings.warn(f"{path.name} was read as {encoding}. If its text looks wrong, set `encoding`.", stacklevel=2)
    try:
        with path.open(encoding=encoding, buffering=1 << 20) as file:
            lines = file if encoding == "ascii" else (line.replace("\0", "") for line in file)
            return [line.strip("\ufeff\n") for line in lines], encoding
    except UnicodeError:
        raise ValueError(f"{path.name} is not {encoding} text. Set `encoding`, or save it as UTF-8.") from None
    except LookupError:
        raise ValueError(f"`encoding` must be a name such as 'utf-8' or 'cp1252', not {encoding!r}.") from None


def _stated(separator: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator and (len(separator) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"`separator` must be one character, 'tab' or 'space', not {separator!r}.")
    return separator


def _dialect(separator: str) -> dict[str, Any]:
    return {"delimiter": separator, "skipinitialspace": True}


def _separator(all_lines: list[str]) -> str:
    """Of the marks that most rows of data have, choose the one that splits them into the most numbers.

    `csv.Sniffer` gives up on rows of unequal length, and is misled by decimal commas and by marks inside ids.
    CleverCSV does better, but is compiled and has no wheels for the newest Python.
    """
    lines = [line[:500] for line in all_lines[:_HEAD_ROWS] if line.strip()]
    lines = [lines[row] for row in surely_data([len(re.findall(r"\d+", line)) for line in lines])[-9:]]
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)]
    if not marks or (marks == [","] and all(re.search(r"\d +-?\d+,\d", line) for line in lines)):
        marks.append(" ")

    def fit(mark: str) -> tuple[int, bool]:
        cells = (cell.strip() for line in lines for cell in next(csv.reader([line], **_dialect(mark))))
        return sum(map(looks_numeric, cells)), any(mark in line for line in all_lines[:1]) and mark != ","

    return max(marks, key=fit)


def _records(lines: list[str], separator: str, source: str) -> Iterator[tuple[int, str, int]]:
    """Yield the number, the text and the width of each row that is not empty. A quoted cell may span lines."""
    opening = re.compile(rf'"(?<![^{re.escape(separator)} ]")')
    quoted, rest = re.compile(opening.pattern + r'(?:[^"]++|"")*+"'), iter(lines)
    for number, line in enumerate(rest, 1):
        parts, bare = [line], quoted.sub("x", line) if '"' in line else line
        while '"' in bare and opening.search(bare):
            if len(parts) > 100 or (more := next(rest, None)) is None:
                raise ValueError(f"{source}, row {number} has a quote that is not closed.")
            parts.append(more)
            bare = quoted.sub("x", "\n".join(parts))
        if len(parts) > 1 and line.count(separator) >= max(
            2 * quoted.sub("", line).partition('"')[0].count(separator), 3
        ):
            raise ValueError(f"{source}, row {number} has a quote that runs over whole rows. Close it.")
        record, n_padding = "\n".join(parts), len(bare) - len(bare.rstrip(separator))
        if separator == " " and (record := record.strip()):
            is_remark = record.startswith("# ") and '"' not in record
            yield (number, f'"{record}"', 1) if is_remark else (number, record, len(re.findall("[^ ]+", bare)))
        elif n_padding < len(record):  # one separator at the end is kept, since it shows an empty cell
            surplus = max(n_padding - 1, 0)
            yield number, record[: len(record) - surplus], bare.count(separator) - surplus + 1


def _with_row_names(rows: list[list[str]]) -> list[list[str]]:
    """R gives the names of the rows no cell in the header, which is therefore one cell short."""
    width = int(np.median([len(row) for row in rows[len(rows) // 2 :]]))
    first = next(place for place, row in enumerate(rows) if len(row) >= width)
    names = [row[0] for row in rows[first:] if len(row) == width]
    is_short = first and len(rows[first - 1]) == width - 1 and all(rows[first - 1])
    are_names = len(set(names)) == len(names) and all(
        (name.isdigit() and width > 2) or not looks_numeric(name) for name in names
    )
    if is_short and are_names and 2 * sum(row[-1] != "" for row in rows[first:]) > len(names):
        rows[first - 1].insert(0, "")
    return rows


def _text_columns(head: list[list[str]], hints: Hints) -> list[int]:
    """Find the columns in which 007 and 7 differ: the first, those of text, and those that are named as labels."""
    asked = set(map(folded, hints.text_columns))

    def is_asked(label: str) -> bool:
        return folded(label) in asked or folded(re.split(r"[(\[]", label)[0]) in asked

    last, cells = head[-1], {cell for row in head for cell in row if cell}
    labels = {cell for cell in cells if cell.lower() in asked or (cell.isdigit() and cell[0] == "0" and cell != "0")}
    labels |= {cell for cell in cells if not cell[0].isdigit() and (names_bookkeeping(cell) or is_asked(cell))}
    found = {column for column, cell in enumerate(last) if cell not in NO_LABEL and not looks_numeric(cell)}
    found.update(column for row in head for column, cell in enumerate(row) if cell in labels)
    return [*found, next((column for column, cell in enumerate(last) if cell), 0)]


class _Stream:
    """Hands the rows to pandas a few at a time, which spares a copy of the whole text."""

    def __init__(self, records: Iterator[str], width: int) -> None:
        self.records, self.step = records, _HEAD_CELLS // width + 1

    def __iter__(self) -> Iterator[str]:
        return self.records

    def read(self, size: int = -1) -> str:
        return "\n".join([*islice(self.records, self.step), ""])


def _parsed(records: Any, width: int, separator: str, numbers: NumberFormat, as_written: list[int]) -> pd.DataFrame:
    if not records:
        return pd.DataFrame()
    # Skipping spaces slows pandas down, and later ones do no harm unless they stand before a quote.
    is_padded = separator == " " or f"{separator} " in records[0] or any('"' in row and ' "' in row for row in records)
    stream: Any = _Stream(chain([separator.join(map(str, range(width)))], records), width)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):  # a column may hold some text
        return pd.read_csv(
            stream,
            converters=dict.fromkeys(as_written, str),
            decimal=numbers.decimal,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=list(NO_LABEL),
            delimiter=separator,
            skipinitialspace=is_padded,
            **_EXACT,
        )
