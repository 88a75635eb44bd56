"""What a text file, a sheet or a data frame offers before its layout is known."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from bandpick.data._cell_text import NumberFormat
from bandpick.data._messages import Decision
from bandpick.data.formats._cells import Cells

HEAD_ROWS = 400
MAX_COLUMNS = 200_000
_HEAD_CELLS = 20_000
_SMALL_RECTANGLE = 2_000_000
_MAX_EMPTINESS = 20

TextRows = list[list[str]]


class Body(NamedTuple):
    """The part of a grid to read, with rows and columns counted from 0."""

    first_row: int
    first_row_of_numbers: int
    width: int
    numbers: NumberFormat
    as_written: set[int]  # the columns in which 007 and 7 differ


class Stray(NamedTuple):
    """The first filled cell of a row to the right of the body, with the row and column numbers of the file."""

    row: int
    column: int
    text: str


@dataclass(frozen=True)
class CellGrid:
    source: str
    head: TextRows  # the first rows as text; empty cells at the end of a row are cut to one
    typed: TextRows  # the same, but with only those cells that the file stores as text
    read: Callable[[Body], tuple[Cells, list[Stray]]]
    separator: str | None = None
    decisions: list[Decision] = field(default_factory=list)
    name: str = ""  # of the sheet or variable
    notes: list[str] = field(default_factory=list)
    is_frame: bool = False  # whether the format itself says that the first row holds the labels
    is_secondary: bool = False  # whether it is a sheet beside the one that was asked for, or else the largest
    has_numbers: bool = True


class Head:
    """Collects the first rows of a grid, and fewer of them where they are wide."""

    def __init__(self, header_row: int | None) -> None:
        self.rows: TextRows = []
        self._skipped, self._n_cells, self._n_wide = header_row or 0, 0, 0

    def add(self, row: list[str]) -> bool:
        """Add a row, and return whether more rows are wanted."""
        n_filled = len(row) - row.count("")
        last = max((place for place, cell in enumerate(row) if cell), default=-1) if row[-2:] == ["", ""] else len(row)
        self.rows.append(row[: last + 2])
        self._n_cells, self._n_wide = self._n_cells + len(self.rows[-1]), self._n_wide + (n_filled > 100)
        n_rows = len(self.rows) - self._skipped
        return n_rows < HEAD_ROWS and (self._n_cells <= _HEAD_CELLS or min(self._n_wide, n_rows) <= 12)


def is_mostly_empty(n_cells: int, n_filled: int) -> bool:
    return n_cells > max(_SMALL_RECTANGLE, _MAX_EMPTINESS * n_filled)


def check_not_mostly_empty(n_cells: int, n_filled: int, source: str) -> None:
    """A small file must not be able to fill the memory with empty cells."""
    if is_mostly_empty(n_cells, n_filled):
        raise ValueError(
            f"{source} spans at least {n_cells:,} cells, and fewer than 1 in {_MAX_EMPTINESS} of them are filled, "
            f"which is the limit for more than {_SMALL_RECTANGLE:,} cells. Clear the cells outside the table."
        )


def surely_data(richness: list[int]) -> list[int]:
    """Return the later half of the rows with many numbers. This leaves out titles, the header and footnotes."""
    usual = sorted(richness)[-min(2, len(richness))] if richness else 0  # the richest alone may be a remark
    rich = [place for place, count in enumerate(richness) if 2 * count >= max(usual, any(richness))]
    return rich[len(rich) // 2 :]
