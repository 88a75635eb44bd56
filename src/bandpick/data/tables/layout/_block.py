"""Find the table among the titles, settings and notes of a text file or a sheet."""

import re
import warnings
from dataclasses import replace

import numpy as np

from bandpick._arrays import Indices, Mask, spread
from bandpick.data._cell_text import looks_missing, surely_data
from bandpick.data._labels import folded, is_even, is_ordered, names_an_axis, names_ids, runs_as_axis, unit_in
from bandpick.data._messages import AmbiguousFile
from bandpick.data.formats import Cells, Hints, Table

SETTING = re.compile(r"^(#.|//|%|;|>>>|\*|```)|[:=]$|=")
UNIT_OR_TYPE = re.compile(
    r"[(\[].*[)\]]|%.*|\w+ ?/ ?\w+|a\.?u\.?|abs.*|[mkµ]?g|°.|-|nm|cm-1|counts|cts"
    r"|(float|int|str)\w*|double|num\w*|text|real|continuous|units?",
    re.IGNORECASE,
)
_ROW_TITLES = ("Label", "Axisscale")  # of the header itself, in a first column of Eigenvector's exports
_MOST_ABOVE = 1000  # rows


def below_header(grid: Table, hints: Hints) -> Table:
    """Return the rows below the header, with its labels."""
    if not grid.cells.take(columns=slice(4)).filled().any(axis=1).all():
        grid = grid.take(grid.cells.filled().any(axis=1))
    if hints.header and hints.header not in grid.cells.rows:
        raise ValueError(f"{grid.source} has nothing in row {hints.header}, which is given as the `header`.")
    if not len(grid.cells):
        raise ValueError(f"{grid.source} is empty.")
    stated = int(np.searchsorted(grid.cells.rows, hints.header or 0))
    block = _Block(grid, stated, hints)
    row = stated if hints.header else block.header_row()
    if hints.header == 0 or (hints.header is None and block.lacks_header(row)):
        grid.decide("header", "There is no header.")
        table = grid.take(slice(block.first_numbers(), None))
        return replace(table, named=False, known="header", unit=block.unit_above(row))
    labels = [text.removeprefix("# ") for text in block.texts(row)]
    below = row + 1 + (not np.isfinite(grid.cells.values[row + 1 : row + 2, block.numeric]).any())  # past units
    if hints.header is None and block.heads_an_axis(row, below):
        row, labels = below, block.merged(labels, below)
    elif hints.header and row and block.is_axis(row):
        labels = [label or name for label, name in zip(labels, block.texts(row - 1), strict=True)]
    grid.decide("header", f"The header is in row {grid.cells.rows[row]}.")
    table = grid.take(slice(row + 1, None))
    return replace(table, labels=block.with_names_above(labels, row), known="header", unit=block.unit_above(row))


class _Block:
    """The later half of the rows with many numbers shows which columns the table has. Its header is sought above."""

    def __init__(self, grid: Table, start: int, hints: Hints) -> None:
        self.grid, self.asked, cells = grid, set(map(folded, hints.text_columns)), grid.cells
        n_numbers = np.count_nonzero(np.isfinite(cells.values[start:]), axis=1)
        data = start + np.array(surely_data(n_numbers * _along_an_axis(cells.take(slice(start, None)), n_numbers)))
        sample = grid.take(spread(data, 50))
        self.used = np.flatnonzero(sample.cells.filled().any(axis=0))
        self.numeric = np.flatnonzero(sample.numeric)
        if hints.header is None and all(self.title(row).endswith((":", "=")) for row in spread(data, 50)):
            raise ValueError(f"{grid.source} holds only settings, such as {self.title(data[0])!r}, and no table.")
        top = cells.take(slice(min(data[0] + 2, _MOST_ABOVE) if len(self.numeric) else 40))
        self.n_filled = top.take(columns=self.used).filled().sum(axis=1)
        self.n_numbers = np.isfinite(top.values[:, self.numeric]).sum(axis=1)
        self.n_texts = np.isinf(top.values[:, self.numeric]).sum(axis=1)
        # Above a narrow table of ids and values, a setting such as "Year, 2020" looks like one of its rows.
        run = 3 if len(self.numeric) < 3 and self.used[0] not in self.numeric else 1
        is_data = (2 * self.n_numbers > len(self.numeric)) & (self.n_texts == 0)
        end = next((row for row in range(len(top)) if is_data[row : row + run].all()), len(top) - 1)
        self.full = [row for row in range(end + 1) if self._is_full(row)] or [end]

    def texts(self, row: int) -> list[str]:
        return self.grid.cells.texts(row).tolist()

    def title(self, row: int) -> str:
        """Return the first cell of a row that is not empty."""
        return self.grid.cells.text(row, int(self.grid.cells.take([row]).filled().argmax()))

    def _is_full(self, row: int) -> bool:
        if 2 * self.n_filled[row] <= len(self.used):
            return False
        is_setting = self.n_filled[row] <= 4 and SETTING.search(self.title(row))
        return not is_setting or self._holds_asked(row) or self.is_axis(row)

    def _holds_asked(self, row: int) -> bool:
        return bool(self.asked) and not self.asked.isdisjoint(map(folded, self.texts(row)[self.used[0] + 1 :]))

    def is_axis(self, row: int) -> bool:
        values = self.grid.cells.values[row : row + 4, spread(self.numeric, 1000)]
        return len(values) > 1 and runs_as_axis(values[0], values[1:])

    def header_row(self) -> int:
        """Take the first row that is about as wide as the table, unless a later one starts the table anew."""
        header = self.full[0]
        for row in self.full[1:]:
            header = row if self._starts_anew(row, header) else header
        return header

    def _starts_anew(self, row: int, header: int) -> bool:
        """Return whether a row of words or positions is set apart from the rows above, or is named as a header."""
        title, earlier = self.title(row), self.title(header)
        is_words = self.n_texts[row] >= max(self.n_numbers[row], len(self.numeric) > 0)
        if not (is_words or self.is_axis(row)) or self._holds_asked(header) or self._holds_units(row, header):
            return False
        follows_gap = row - 1 not in self.full or self.grid.cells.rows[row] - self.grid.cells.rows[row - 1] > 1
        is_wider = self.n_filled[row] > self.n_filled[header] or len(self.used) <= 3
        return bool(
            SETTING.search(earlier)
            or (self._holds_asked(row) and not names_an_axis([*filter(None, self.texts(header))][-1]))
            or (is_words and names_an_axis(title))
            or (names_ids(title) and not names_ids(earlier) and not names_an_axis(earlier))
            or (follows_gap and is_wider and len(self.numeric))
        )

    def _holds_units(self, row: int, header: int) -> bool:
        """A row such as "nm, Abs" is itself the header, unless the row above has named the axis."""
        title, texts = self.title(row), list(filter(None, self.texts(row)))
        are_units = 2 * sum(bool(UNIT_OR_TYPE.fullmatch(text)) for text in texts) > max(len(texts), 3)
        if names_an_axis(self.title(header)):
            return are_units or bool(UNIT_OR_TYPE.fullmatch(title))
        return are_units and not names_an_axis(title)

    def lacks_header(self, row: int) -> bool:
        """Two columns of which the first runs evenly are one spectrum. Any other table must say that it has none."""
        values = self.grid.cells.values
        if not len(self.numeric) or self.n_texts[row] or not self.n_numbers[row] or self.is_axis(row):
            return False
        corner, numbers = self.texts(row)[self.used[0]], values[row, self.numeric]
        if (not corner or names_ids(corner)) and is_ordered(numbers[np.isfinite(numbers)]):
            return False
        if len(self.used) == len(self.numeric) == 2 and is_even(values[row : row + (5 if row else 11), self.used[0]]):
            return True
        number = self.grid.cells.rows[row]
        raise AmbiguousFile(
            f"{self.grid.source} seems to have no header: row {number} looks like data. "
            f"Set `header` to 0 if there is none, or to the header's row, such as {number}.",
            f"Row {number} looks like data. Is it a sample or the header?",
            "header",
            {0: "A sample: there is no header", int(number): "The header"},
        )

    def first_numbers(self) -> int:
        return next((row for row in self.full if self.n_numbers[row] > self.n_texts[row]), self.full[-1])

    def heads_an_axis(self, row: int, below: int) -> bool:
        """Of two axes the first is read, unless it only numbers the channels or leaves the other columns unnamed."""
        if len(self.numeric) < 3 or not self.is_axis(below):
            return False
        labels = self.texts(row)
        positions = list(next(iter(replace(self.grid, labels=labels).families), {}).values())
        if 2 * len(positions) <= len(self.numeric):
            return bool(self.n_texts[row])
        is_numbering = positions[0] < 100 and (np.diff(positions) == 1).all()
        return is_numbering or not (labels[self.used[0]] or self.n_texts[row])

    def merged(self, upper: list[str], row: int) -> list[str]:
        """A row of positions often leaves the names of the other columns to the row above."""
        pairs = zip(upper, self.texts(row), strict=True)
        return [
            name or label if looks_missing(label) or (label[0].isalpha() and names_an_axis(label)) else label
            for name, label in pairs
        ]

    def with_names_above(self, labels: list[str], row: int) -> list[str]:
        """Where all spectra have one title, such as Abs, the row above names them."""
        titles = list(map(folded, labels))
        places = [place for place in self.numeric.tolist() if titles[place] != titles[self.used[0]]]
        names = list(filter(None, self.texts(row - 1)[bool(self.used[0]) :])) if row else []
        if len({titles[place] for place in places}) == 1 and len(set(names)) == len(names) == len(places) > 1:
            by_place = dict(zip(places, names, strict=True))
            return [by_place.get(place, label) for place, label in enumerate(labels)]
        return labels

    def unit_above(self, row: int) -> str | None:
        """The header's own first cells come before the titles above it, which may describe another axis."""
        titles = self.grid.cells.take(slice(row + 1), slice(20))
        own = list(filter(names_an_axis, titles.texts(row)[:3]))
        own[1:] = filter(UNIT_OR_TYPE.fullmatch, own[1:])  # a second title belongs to a second axis
        above = (filter(names_an_axis, titles.texts(place)) for place in range(row - 1, -1, -1))
        return next(filter(None, (unit_in(" ".join(texts)) for texts in (own, *above))), None)


def _along_an_axis(cells: Cells, n_numbers: Indices) -> Mask:
    """Where a column of positions holds a good part of the numbers, wider rows of settings or a log do not count."""
    first = cells.values[:, cells.take(columns=slice(4)).filled().any(axis=0).argmax()]
    run = longest_run(np.isfinite(first) & (n_numbers > 1))
    holds_axis = len(run) > 10 and is_even(first[run]) and 4 * n_numbers[run].sum() > n_numbers.sum()
    return np.isin(np.arange(len(first)), run) | (not holds_axis)


def longest_run(is_inside: Mask) -> Indices:
    rows = np.flatnonzero(is_inside)
    return max(np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1), key=len)


def within_header(table: Table, hints: Hints) -> Table:
    """Keep the columns up to the last label, without the empty ones.

    A cell next to the last column may have been pushed there by a separator. One further away is a note.
    """
    cells, asked = table.cells, set(map(folded, hints.text_columns))
    is_bare = np.array([not label or label in _ROW_TITLES for label in table.labels])
    filled = cells.take(columns=is_bare).filled()
    kept, is_inside = ~is_bare, ~is_bare | np.isin(table.names, list(asked))
    kept[is_bare] = filled.any(axis=0)
    if not table.named:
        is_inside[is_bare] = filled.mean(axis=0) > 0.5
    width = np.flatnonzero(is_inside).max(initial=0) + 1
    rows, columns = np.nonzero(cells.take(columns=slice(width, None)).filled())
    if len(rows):
        row, column = rows[columns.argmin()], width + columns.min()
        stray = f"{table.where(row, column)} holds {cells.text(row, column)[:60]!r}"
        if cells.columns[column] == cells.columns[width - 1] + 1 or len(set(rows)) > max(3, len(cells) / 2):
            raise ValueError(
                f"{stray}, but the {'header' if table.named else 'table'} ends at column {cells.columns[width - 1]}. "
                f"Name that column, clear it, or ask for it as 'column_{cells.columns[column]}'; check for a stray "
                "separator, or set `header` or `separator`."
            )
        warnings.warn(f"{stray}. It lies outside the table, and was left out with all such cells.", stacklevel=2)
    table = table.take(columns=np.flatnonzero(kept[:width]))
    return table.take(table.cells.filled().any(axis=1)) if len(rows) else table
