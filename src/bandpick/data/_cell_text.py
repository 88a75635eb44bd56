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

from bandpick.data._messages import AmbiguousFile

NO_LABEL = frozenset(["", "NA", "N/A", "n/a", "NaN", "nan", "#N/A", "NULL", "null", "<NA>"])
_NO_NUMBER = frozenset(label.lower() for label in NO_LABEL) | {"none", "n.a.", "-", "--", "\N{EM DASH}", ".", "?"}
_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{RIGHT SINGLE QUOTATION MARK}": "'"})
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+|\d{1,3}([., ']\d{3})+([.,]\d*)?)([eE][+-]?\d+)?")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+[.,]\d+([eE][+-]?\d+)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a fraction to some and a thousand to others


def as_text(cell: Any) -> str:
    """Return a cell as text, without padding, with accents in one form, and a whole number without its point."""
    if isinstance(cell, str):
        if cell.isascii() and cell.isprintable():
            return cell.strip()
        return visible(unicodedata.normalize("NFC", cell.replace("\0", "").strip()))
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if pd.isna(cell) is True else visible(str(cell))


def visible(text: str) -> str:
    """Write out the characters that would control a terminal, as in \\x1b."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def as_texts(cells: Iterable[Any]) -> NDArray[np.object_]:
    return np.array([as_text(cell) for cell in cells], dtype=object)


def plain(text: str) -> str:
    """Replace other digits, spaces and signs by their ASCII forms."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SIGNS)


def looks_numeric(text: str) -> bool:
    """Return whether it is a number under any convention."""
    return _NUMBER.fullmatch(plain(text)) is not None


def looks_missing(text: str) -> bool:
    return text.lower() in _NO_NUMBER


def surely_data(n_numbers: Any) -> list[int]:
    """Return the later half of the rows with many numbers. This leaves out titles, settings, the header and logs."""
    ascending = np.sort(n_numbers)
    weights = np.cumsum(ascending**2)  # so that a few wide rows outweigh many settings
    usual = ascending[np.searchsorted(weights, weights[-1] / 2)] if len(ascending) else 0
    usual = min(usual, ascending[-2]) if len(ascending) > 2 else usual  # the richest alone may be a remark
    rich = np.flatnonzero(2 * np.asarray(n_numbers) > usual - (not ascending.any()))
    return rich[len(rich) // 2 :].tolist()


@dataclass(frozen=True)
class NumberFormat:
    decimal: str = "."
    grouped: bool = False  # whether the other mark is known to separate thousands

    @classmethod
    def of(cls, rows: list[list[str]], decimal: str | None, source: str, separator: str = "") -> "NumberFormat":
        """Work out how the first rows of a file write their numbers, unless `decimal` states it."""
        if separator == "," and not any("," in "".join(row) for row in rows):
            return cls(decimal or ".")
        rows = [[plain(cell) if cell and looks_numeric(cell) else "" for cell in row] for row in rows]
        rows = [rows[place] for place in surely_data([len(row) - row.count("") for row in rows])]
        if separator == "," and not any("," in cell for row in rows for cell in row):
            return cls(decimal or ".")
        if decimal is not None:
            return cls(decimal, grouped=True)
        votes, grouped, ambiguous = {".": 0, ",": 0}, False, None
        for numbers in zip(*rows, strict=True):
            has_hundreds = any(len(number) == 3 and number.isdigit() for number in numbers)
            for number in numbers:
                marks = [character for character in number if character in votes]
                if _EITHER_WAY.fullmatch(number):
                    ambiguous = number if marks == [","] or has_hundreds else ambiguous
                elif marks:
                    repeated = marks.count(marks[-1]) > 1
                    votes[_other(marks[-1]) if repeated else marks[-1]] += 1
                    grouped |= len(marks) > 1
        if ambiguous and not any(votes.values()):
            raise AmbiguousFile(
                f"In {source}, the mark in {ambiguous!r} may be a decimal mark or may separate thousands. "
                "Set `decimal` to ',' or '.'.",
                f"Which decimal mark does {source} use? It holds numbers such as {ambiguous!r}.",
                "decimal",
                {",": "A comma", ".": "A point"},
            )
        return cls(max(votes, key=votes.__getitem__), grouped)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        mark, between = re.escape(self.decimal), " '" + (_other(self.decimal) if self.grouped else "")
        return re.compile(rf"[+-]?((\d+|[1-9]\d{{0,2}}([{between}]\d{{3}})+)({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?")

    @cached_property
    def _usual(self) -> re.Pattern[str]:
        return re.compile(rf"-?\d+({re.escape(self.decimal)}\d+)?", re.ASCII)

    def value_of(self, text: str) -> float:
        """Return the number, or NaN for a missing value, or infinity for any other text."""
        if text[:1].isalpha() or (number := self.parse(text)) is None:
            return np.nan if looks_missing(text) else np.inf
        return number

    def parse(self, text: str) -> float | None:
        """Return the number, or None if there is none.

        The other decimal mark is accepted too, unless it is as in 1,234.
        """
        if self._usual.fullmatch(text):
            return float(text.replace(",", "."))
        text = plain(text)
        if not self._pattern.fullmatch(text):
            is_clear = _PLAIN_NUMBER.fullmatch(text) and not _EITHER_WAY.fullmatch(text)
            return float(text.replace(",", ".")) if is_clear else None
        return float(re.sub(f"[ '{_other(self.decimal)}]", "", text).replace(",", "."))


def _other(mark: str) -> str:
    return "," if mark == "." else "."
