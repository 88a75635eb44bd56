"""CSV, TSV and other delimited text."""

import codecs
import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import numpy as np
import pandas as pd

from bandpick.data._cell_text import NO_LABEL, NumberFormat, as_text, looks_numeric, row_as_text, visible
from bandpick.data._messages import Decision
from bandpick.data.formats._cells import Cells
from bandpick.data.formats._grid import (
    HEAD_ROWS,
    MAX_COLUMNS,
    Body,
    CellGrid,
    Head,
    Stray,
    check_not_mostly_empty,
    surely_data,
)
from bandpick.data.formats._table import Hints, check_size

MAX_LINE = 10_000_000  # characters
_UNICODE = ["ascii", "utf_8", "utf_16", "utf_32"]
_CODE_PAGES = ["cp1252", "cp1251", "gb18030", "cp932"]  # among all, a few accents in many digits get wild guesses
_SAMPLE_BYTES = 1_000_000
_CHUNK_CELLS = 200_000
_JOINT = "\0"  # between cells while they wait to be parsed; it is removed from the file's own text
# Before 3.1, pandas rounds some numbers wrongly in the last bit unless it is asked not to.
_EXACT: dict[str, Any] = (
    {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}
)

TextLine = str | list[str]  # a line without quotes is split only as far as needed


def read_text(path: Path, hints: Hints) -> list[CellGrid]:
    source = visible(path.name)
    _check_size_on_a_sample(path)
    encoding = _encoding(path) if hints.encoding is None else _known(hints.encoding)
    with _opened(path, encoding, source) as file:
        separator = _stated(hints.separator) or _separator(_lines(file, source), hints.header or 0)
        head = Head(hints.header)
        for record in _records(file, separator, source):
            if not head.add(row_as_text(_split(record, separator))):
                break

    def read(body: Body) -> tuple[Cells, list[Stray]]:
        with _opened(path, encoding, source) as file:
            return _BodyReader(body, separator, source).read(_records(file, separator, source))

    decisions = [
        Decision("encoding", f"It is {encoding} text."),
        Decision("separator", f"Its cells have the separator {separator!r}."),
    ]
    return [CellGrid(source, head.rows, head.rows, read, separator, decisions)]


@contextmanager
def _opened(path: Path, encoding: str, source: str) -> Iterator[IO[str]]:
    try:
        with path.open(encoding="utf-8-sig" if encoding in ("utf-8", "ascii") else encoding) as file:
            yield file
    except UnicodeError:
        raise ValueError(f"{source} is not {encoding} text. Set `encoding`, or save it as UTF-8.") from None
    except csv.Error as error:
        raise ValueError(f"{source} is not a table: {error}. Check for a quote that is not closed.") from None


def _check_size_on_a_sample(path: Path) -> None:
    size = path.stat().st_size
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    n_cells = max(map(sample.count, b";\t")) or sample.count(b",") or len(sample.split())
    check_size(max(n_cells * size / max(len(sample), 1), size / 40), path.name)  # no number takes 40 bytes


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        # The first block with more than ASCII tells. It is read to the end of its line, unless it may be UTF-16.
        blocks = iter(lambda: file.read(_SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), None)
        if sample is None:
            return "ascii"
        sample += b"" if b"\0" in sample else file.readline(MAX_LINE)
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_UNICODE + _CODE_PAGES, threshold=1)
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


def _stated(separator: str | None) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    if separator and (len(separator) != 1 or separator in '"\r\n\0'):
        raise ValueError(f"`separator` must be one character, 'tab' or 'space', not {separator!r}.")
    return separator


def _separator(all_lines: Iterator[str], header_row: int) -> str:
    """Of the marks that most rows of data have, choose the one that splits them into the most numbers.

    The sniffers of the standard library and of pandas take decimal commas and titles for signs of the separator.
    """
    lines = [line[:2000] for line in islice(all_lines, max(header_row - 1, 0), HEAD_ROWS + header_row) if line.strip()]
    if stated := re.fullmatch(r'"?sep=([^"\w])"?[\s,;]*', "".join(lines[:1]), re.IGNORECASE):
        return stated[1]
    late = [lines[place] for place in surely_data([len(re.findall(r"\d+", line[:500])) for line in lines])]
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in late) > len(late)]
    if not marks or (marks == [","] and all(re.search(r"\d,\d+ +-?\d+,\d", line) for line in late)):
        marks.append(" ")
    if len(marks) == 1:
        return marks[0]

    def fit(mark: str) -> tuple[int, int, bool]:
        def cells(line: str) -> list[str]:
            return next(csv.reader([line], delimiter=mark, skipinitialspace=True))

        n_numbers = np.median([sum(looks_numeric(cell.strip()) for cell in cells(line)) for line in late[:9]])
        widths = Counter(width for line in lines[:40] if (width := len(cells(line))) > 1)
        return (
            int(n_numbers) if n_numbers > 1 else 0,
            0 if n_numbers > 1 else max(widths.values(), default=0),
            mark != ",",
        )

    return max(marks, key=fit)


def _lines(file: IO[str], source: str) -> Iterator[str]:
    file.seek(0)
    while line := file.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise ValueError(f"{source} has a line of more than {MAX_LINE:,} characters, which is the limit.")
        yield line.replace(_JOINT, "")


def _records(file: IO[str], separator: str, source: str) -> Iterator[TextLine]:
    def unclosed() -> Iterator[str]:
        raise csv.Error("it ends inside quotes")
        yield

    lines = _lines(file, source)
    for line in lines:
        if len(line) > MAX_COLUMNS and separator != " " and line.count(separator) > MAX_COLUMNS:
            raise ValueError(f"{source} has more than {MAX_COLUMNS:,} columns, which is the limit.")
        if '"' not in line:
            yield _tidy(line, separator)
            continue
        cells = next(csv.reader(chain([line], lines, unclosed()), delimiter=separator, skipinitialspace=True))
        if line.count('"') % 2 and any(
            "\n" in cell and cell.count(separator) >= max(len(cells) - 1, 3) for cell in cells
        ):
            raise csv.Error(f"the cell that starts in the line {visible(line[:30])!r} runs over whole rows")
        yield cells


def _tidy(line: str, separator: str) -> TextLine:
    """Spreadsheets may pad each line with thousands of separators. One is kept, since it shows an empty cell."""
    line = line.rstrip("\n")
    if separator == " ":
        return [cell for cell in line.split(" ") if cell]
    return line.rstrip(separator) + separator if line.endswith(separator) else line


def _split(record: TextLine, separator: str) -> list[str]:
    return record.split(separator) if isinstance(record, str) else record


class _BodyReader:
    """Cuts the longest run of numeric columns from each line, and parses the runs of many lines at once."""

    def __init__(self, body: Body, separator: str, source: str) -> None:
        self.body, self.separator, self.source = body, separator, source
        is_text = [column in body.as_written for column in range(body.width - 1)] + [False]
        runs = [list(run) for text, run in groupby(range(body.width), is_text.__getitem__) if not text]
        self.run = max(runs, key=len)
        self.others = np.delete(np.arange(body.width), self.run)
        self.is_text = np.array(is_text)[self.others]
        self.rows: list[int] = []
        self.strays: list[Stray] = []
        self.pieces: list[tuple[slice, Any, Cells]] = []

    def read(self, records: Iterator[TextLine]) -> tuple[Cells, list[Stray]]:
        body, separator, width = self.body, self.separator, self.body.width
        start, stop = self.run[0], self.run[-1] + 1
        runs: list[str] = []
        others: list[str] = []
        n_filled = 0
        for number, record in enumerate(islice(records, body.first_row, None), body.first_row + 1):
            if record in ("", separator, []):
                continue
            if isinstance(record, str) and (n_cells := record.count(separator) + 1) <= width:
                *before, rest = (record + separator * (width - n_cells)).split(separator, start)
                run, *after = rest.rsplit(separator, width - stop)
                runs.append(run.replace(separator, _JOINT))
            else:
                cells = self._fitted(_split(record, separator), number)
                before, after, n_cells = cells[:start], cells[stop:], width - cells.count("")
                runs.append(_JOINT.join(cells[start:stop]))
            others += before + after
            n_filled += n_cells
            self.rows.append(number)
            if len(runs) * width >= _CHUNK_CELLS or number == body.first_row_of_numbers:
                check_size(len(self.rows) * width, self.source)
                check_not_mostly_empty(len(self.rows) * width, n_filled, self.source)
                self._parse(runs, others)
                runs, others = [], []
        if runs:
            self._parse(runs, others)
        pieces = (self.pieces.pop() for _ in range(len(self.pieces)))  # each is freed once it is copied
        return Cells.assembled(self.rows, np.arange(width) + 1, pieces), self.strays

    def _fitted(self, cells: list[str], row: int) -> list[str]:
        width = self.body.width
        beyond = (
            Stray(row, place + 1, as_text(cells[place])) for place in range(width, len(cells)) if cells[place].strip()
        )
        self.strays += islice(beyond, 1)
        return cells[:width] + [""] * (width - len(cells))

    def _parse(self, runs: list[str], others: list[str]) -> None:
        rows, numbers = slice(len(self.rows) - len(runs), len(self.rows)), self.body.numbers
        block = np.array(others, dtype=object).reshape(len(runs), len(self.others))
        self.pieces.append((rows, self.run, _parsed(_JOINT.join(runs), len(runs), numbers)))
        self.pieces.append((rows, self.others[self.is_text], Cells.of(block[:, self.is_text], numbers)))
        if not self.is_text.all():
            text = _JOINT.join(block[:, ~self.is_text].ravel())
            self.pieces.append((rows, self.others[~self.is_text], _parsed(text, len(runs), numbers)))


def _parsed(text: str, n_rows: int, numbers: NumberFormat) -> Cells:
    """pandas gets the cells as one long column, because its time grows with the number of columns."""
    if text.isascii() and "\n" not in text:
        column = pd.read_csv(
            io.BytesIO(text.replace(_JOINT, "\n").encode() + b"\n"),
            names=[0],
            sep=_JOINT,
            quoting=csv.QUOTE_NONE,
            decimal=numbers.decimal,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=list(NO_LABEL),
            low_memory=False,
            **_EXACT,
        )[0]
        if column.dtype.kind in "fi":
            return Cells.of(column.to_numpy().reshape(n_rows, -1))
    return Cells.of(np.array(text.split(_JOINT), dtype=object).reshape(n_rows, -1), numbers, as_written=False)
