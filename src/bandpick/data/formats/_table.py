"""A table, the options that bear on finding its layout, and the limits on its size."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal, Self

import numpy as np

from bandpick._arrays import Floats, Mask
from bandpick._wording import joined
from bandpick.data._cell_text import NumberFormat, as_texts, visible
from bandpick.data._labels import axis_families, folded
from bandpick.data._messages import Decision, listed
from bandpick.data.formats._cells import Cells

MAX_VALUES = 500_000_000
SMALL_RECTANGLE, MAX_EMPTINESS = 2_000_000, 20


def check_size(n_values: float, source: str, limit: int = MAX_VALUES) -> None:
    if n_values > limit:
        raise ValueError(f"{source} holds about {n_values:,.0f} values, and the limit is {limit:,}. Read a part of it.")


def check_not_mostly_empty(n_cells: int, n_filled: int, source: str) -> None:
    """A small file must not be able to fill the memory with empty cells."""
    if n_cells > max(SMALL_RECTANGLE, MAX_EMPTINESS * n_filled):
        raise ValueError(
            f"{source} spans at least {n_cells:,} cells, and fewer than 1 in {MAX_EMPTINESS} of them are filled, "
            f"which is the limit for more than {SMALL_RECTANGLE:,} cells. Clear the cells outside the table."
        )


@dataclass(frozen=True)
class Hints:
    """The options of `read_dataset` that bear on how a file is taken apart."""

    table: str | None = None
    samples_in: str | None = None
    header: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    text_columns: tuple[str, ...] = ()  # such as groups, where 1.1 and 1.10 differ
    resample: bool | Sequence[float] = False
    channel_column: str | None = None
    value_column: str | None = None
    date_order: str | None = None
    all_rows: bool = False
    id_column: str | None = None
    group: str | None = None
    features: tuple[str, ...] = ()
    of_targets: bool = False  # whether the file is known to hold no spectra


@dataclass
class Table:
    """Cells, and a label for each column. Once it is laid out, each row is a sample."""

    source: str  # for messages: the file, and the sheet or variable
    labels: list[str]
    cells: Cells
    name: str = ""  # of the sheet, variable or block
    numbers: NumberFormat = field(default_factory=NumberFormat)
    unit: str | None = None
    quantity: str | None = None  # such as absorbance
    ids: list[list[str]] = field(default_factory=list)  # where no column holds them; further lists are other spellings
    transposed: bool = False
    named: bool = True  # False where the labels are only numbering of ours
    notes: list[str] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    known: Literal["cells", "header", "samples"] = "samples"  # how much of its layout
    is_encoding_guessed: bool = False
    is_long: bool = False  # whether the file has several rows per sample
    named_features: list[str] | None = None  # their labels, where the layout shows which columns they are

    @classmethod
    def of_array(cls, source: str, values: Any, labels: Any, **fields: Any) -> Self:
        cells = Cells.of(values)
        if len(labels) != cells.shape[1]:
            raise ValueError(f"{source} has {cells.shape[1]} columns, but {len(labels)} labels or positions for them.")
        return cls(visible(source), as_texts(labels).tolist(), cells, **fields)

    def take(self, rows: Any = slice(None), columns: Any = None) -> Self:
        """Return the table with some of its rows and columns. It shares the list of decisions."""
        if columns is None:
            return replace(
                self, cells=self.cells.take(rows), ids=[np.array(ids, object)[rows].tolist() for ids in self.ids]
            )
        taken = self.take(rows)
        return replace(taken, cells=taken.cells.take(columns=columns), labels=[self.labels[place] for place in columns])

    def beside(self, other: "Table") -> Self:
        """Return the table with the columns of another on its right."""
        width, columns = len(self.labels), np.arange(len(self.labels) + len(other.labels))
        pieces = [(slice(None), columns[:width], self.cells), (slice(None), columns[width:], other.cells)]
        cells = Cells.assembled(self.cells.rows, columns + 1, pieces)
        return replace(self, labels=self.labels + other.labels, cells=cells)

    def decide(self, option: str | None, text: str) -> None:
        self.decisions.append(Decision(option, text))

    def leaving_out(self, rows: list[int], reason: str, option: str | None) -> Self:
        """Leave out the rows, with a warning that gives the reason and the option that keeps them."""
        if not rows:
            return self

        def named(row: int, place: Any) -> str:
            words = [ids[row] for ids in self.ids] + [*self.cells.texts(row, np.isinf(self.cells.values[row]))]
            return f"{place} ({words[0][:40]!r})" if words else f"{place}"

        others = joined(rows[1:], 8, lambda row: named(row, self.cells.rows[row]))
        text = f"{named(rows[0], self.line(rows[0]))} {reason}, and was left out"
        text += f", along with {others}." if others else "."
        self.decide(option, text[0].upper() + text[1:])
        warnings.warn(
            f"{self.source}: {text}" + (f" Set `{option}` to keep such rows." if option else ""), stacklevel=3
        )
        return self.take(np.delete(np.arange(len(self.cells)), rows))

    @cached_property
    def families(self) -> list[dict[int, float]]:
        """The sets of columns whose labels are positions on an axis, largest first, as {column: position}."""
        return [] if self.named_features else _families(tuple(self.labels), self.numbers)

    @property
    def names(self) -> list[str]:
        """The labels, with column_1 and so on for the columns that have none."""
        numbers = self.cells.columns.tolist()
        return [label or f"column_{number}" for label, number in zip(self.labels, numbers, strict=True)]

    @cached_property
    def numeric(self) -> Mask:
        """Which columns hold at least as many numbers as texts, and at least one."""
        is_numeric = np.asarray(np.isfinite(self.cells.values).all(axis=0)) & (len(self.cells) > 0)
        mixed = self.cells.values[:, ~is_numeric]
        is_numeric[~is_numeric] = np.isfinite(mixed).sum(axis=0) >= np.isinf(mixed).sum(axis=0).clip(1)
        return is_numeric

    def find(self, name: str) -> int | None:
        """Find a column by its exact name, or else in any letter case, or else without its unit in brackets."""
        names = self.names
        for spelling in (str, folded, lambda label: folded(label.split("(")[0].split("[")[0])):
            wanted = name if spelling is str else folded(name)
            found = [column for column, label in enumerate(names) if spelling(label) == wanted]
            if len(found) > 1:
                raise ValueError(
                    f"{self.source} has {len(found)} columns that {name!r} could mean: "
                    f"{listed(names[column] for column in found)}. Give an exact name that only one has."
                )
            if found:
                return found[0]
        return None

    def place_of(self, name: str, option: str) -> int:
        """Find the column that an option names, or refuse."""
        if (place := self.find(name.strip())) is None:
            raise ValueError(f"{self.source} has no `{option}` {name!r}. It has {listed(self.names, 20)}.")
        return place

    def texts(self, column: int) -> Any:
        return self.cells.texts(columns=column)

    def parsed(self, columns: Sequence[int]) -> tuple[Floats, Mask]:
        """Return the columns as numbers, with NaN where there is none, and which cells hold text."""
        values = np.array(self.cells.take(columns=columns).values, order="C")
        bad = np.isinf(values)
        values[bad] = np.nan
        return values, bad

    def floats(self, columns: Sequence[int], remedy: str = "") -> Floats:
        """Return the columns as numbers, with NaN for missing ones. Any other cell is an error."""
        values, bad = self.parsed(columns)
        if bad.any():
            row, place = divmod(int(bad.argmax()), len(columns))
            more = f" There are {bad.sum()} such cells." if bad.sum() > 1 else ""
            raise ValueError(
                f"{self.where(row, columns[place])}: {self.cells.text(row, columns[place])[:60]!r} is not a finite "
                f"number.{more} Correct it{remedy}."
            )
        return values

    def line(self, row: int) -> str:
        """Describe where a sample is in the file."""
        if self.is_long:
            return f"the sample from row {self.cells.rows[row]}"
        return f"{'column' if self.transposed else 'row'} {self.cells.rows[row]}"

    def where(self, row: int, column: int) -> str:
        """Describe where a cell is in the file."""
        label = f" ({self.labels[column]!r})" if self.labels[column] else ""
        across = "row" if self.transposed else "column"
        return f"{self.source}, {self.line(row)}, {across} {self.cells.columns[column]}{label}"


_families = lru_cache(maxsize=8)(axis_families)  # the steps of a layout, and the files of a folder, share their labels
