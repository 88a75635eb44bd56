"""Single cells as text, as numbers or as missing."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Mask

NO_LABEL = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", "null", "<NA>"])
_NO_NUMBER = frozenset(label.lower() for label in NO_LABEL) | {"none", "n.a.", "-", "--", "\N{EM DASH}", ".", "?"}
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+|\d{1,3}([., ']\d{3})+([.,]\d*)?)([eE][+-]?\d+)?")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+[.,]\d+([eE][+-]?\d+)?")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a fraction to some and a thousand to others


def as_text(cell: Any) -> str:
    """A cell without padding, with accents in one form, and a whole number without its point."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.replace("\0", "").strip())
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if pd.isna(cell) else str(cell)


def as_texts(cells: Iterable[Any]) -> NDArray[np.object_]:
    return np.array([as_text(cell) for cell in cells], dtype=object)


def plain(text: str) -> str:
    """With ASCII digits, spaces and signs."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SIGNS)


def looks_numeric(text: str) -> bool:
    """Whether it is a number under any convention."""
    return _NUMBER.fullmatch(plain(text)) is not None


def looks_missing(text: str) -> bool:
    return text.lower() in _NO_NUMBER


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    grouped: bool = False  # whether the other mark is known to separate thousands

    @classmethod
    def of(cls, columns: list[list[str]], decimal: str | None, source: str) -> "NumberFormat":
        """The convention of some columns of text, unless `decimal` states it."""
        if decimal is not None:
            return cls(decimal, grouped=True)
        votes, grouped, doubtful = {".": 0, ",": 0}, False, None
        for column in columns:
            numbers = [plain(cell) for cell in column if looks_numeric(cell)]
            has_hundreds = any(len(number) == 3 and number.isdigit() for number in numbers)
            for number in numbers:
                marks = [character for character in number if character in votes]
                if _EITHER_WAY.fullmatch(number):
                    doubtful = number if marks == [","] or has_hundreds else doubtful
                elif marks:
                    repeated = marks.count(marks[-1]) > 1
                    votes[_other(marks[-1]) if repeated else marks[-1]] += 1
                    grouped |= len(marks) > 1
        if doubtful and not any(votes.values()):
            raise ValueError(
                f"In {source}, the mark in {doubtful!r} may be a decimal mark or may separate thousands. "
                "Set `decimal` to ',' or '.'."
            )
        return cls(max(votes, key=votes.__getitem__), grouped)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        mark, between = re.escape(self.decimal), " '" + (_other(self.decimal) if self.grouped else "")
        return re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}([{between}]\d{{3}})+)({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?")

    def parse(self, text: str) -> float | None:
        """The number, or None if `text` is none. Pasted cells may have the other mark, which is safe but in 1,234."""
        text = plain(text)
        if not self._pattern.fullmatch(text):
            is_clear = _PLAIN_NUMBER.fullmatch(text) and not _EITHER_WAY.fullmatch(text)
            return float(text.replace(",", ".")) if is_clear else None
        return float(re.sub(f"[ '{_other(self.decimal)}]", "", text).replace(",", "."))


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def to_numbers(cells: pd.Series, numbers: NumberFormat) -> tuple[Floats, Mask]:
    """The values of a column, with NaN where there is none, and which cells are neither finite numbers nor missing."""

    def convert(cell: Any) -> float:
        if isinstance(cell, int | float | np.integer | np.floating) and not isinstance(cell, bool):
            return float(cell)
        text = as_text(cell)
        number = np.nan if looks_missing(text) else numbers.parse(text)
        return np.inf if number is None else number

    values = np.array(cells if cells.dtype.kind in "fiu" else [convert(cell) for cell in cells.tolist()], dtype=float)
    bad = np.isinf(values)
    values[bad] = np.nan
    return values, bad
