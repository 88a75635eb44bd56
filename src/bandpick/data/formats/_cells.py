"""A rectangle of cells, held in arrays so that a wide table costs no more than a tall one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data._cell_text import NumberFormat, as_texts

_NUMBER_TYPES = frozenset([float, int, np.float64, np.float32, np.int64, np.int32])
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class Cells:
    values: Floats  # NaN where a value is missing, and infinite where a cell holds something that is no number
    codes: NDArray[np.int32]  # the place of each cell's text in `words`; 0 where it is empty or a plain number
    words: NDArray[np.object_]
    rows: Indices  # the numbers that the rows and columns have in the file
    columns: Indices

    @classmethod
    def of(cls, array: Any, numbers: NumberFormat | None = None) -> Self:
        """Build the cells from a matrix of any type."""
        array = np.asarray(array)
        rows, columns = (np.arange(1, length + 1) for length in array.shape)
        if array.dtype.kind in "fiu":
            no_codes = np.broadcast_to(np.int32(0), array.shape)
            return cls(array.astype(float, copy=False), no_codes, as_texts([""]), rows, columns)
        flat = array.astype(object, copy=False).ravel()
        is_number = np.fromiter(map(_NUMBER_TYPES.__contains__, map(type, flat)), bool, len(flat))
        found, distinct = pd.factorize(flat[~is_number], use_na_sentinel=False)
        words = as_texts(distinct)
        parsed = np.fromiter(map((numbers or NumberFormat()).value_of, words), float, len(words))
        kept = words != ""
        values, codes = np.empty(len(flat)), np.zeros(len(flat), np.int32)
        values[is_number], values[~is_number] = flat[is_number], parsed[found]
        codes[~is_number] = (kept * kept.cumsum())[found]
        words = np.concatenate([as_texts([""]), words[kept]])
        return cls(values.reshape(array.shape), codes.reshape(array.shape), words, rows, columns)

    @classmethod
    def assembled(cls, rows: Any, columns: Any, pieces: Iterable[tuple[slice, Any, "Cells"]]) -> Self:
        """Build the cells from pieces, each with the places of its rows and columns."""
        shape = len(rows), len(columns)
        values, codes, words, n_words = np.full(shape, np.nan), np.zeros(shape, np.int32), [as_texts([""])], 0
        for down, across, piece in pieces:
            values[down, _as_slice(across)] = piece.values
            if len(piece.words) > 1:
                codes[down, _as_slice(across)] = np.where(piece.codes, piece.codes + n_words, 0)
                words.append(piece.words[1:])
                n_words += len(piece.words) - 1
        return cls(values, codes, np.concatenate(words), np.asarray(rows, np.intp), np.asarray(columns, np.intp))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def size(self) -> int:
        return self.values.size

    def transposed(self) -> Self:
        return type(self)(self.values.T, self.codes.T, self.words, self.columns, self.rows)

    def take(self, rows: Any = _ALL, columns: Any = _ALL) -> Self:
        """Take some rows and columns, given as slices, masks or places. Adjacent ones are not copied."""
        rows, columns = _as_slice(rows), _as_slice(columns)
        values, codes = (array[:, columns][rows] for array in (self.values, self.codes))
        return type(self)(values, codes, self.words, self.rows[rows], self.columns[columns])

    def filled(self) -> Mask:
        return (self.codes > 0) | ~np.isnan(self.values)

    def texts(self, rows: Any = _ALL, columns: Any = _ALL) -> NDArray[np.object_]:
        """Return the text of one row, of one column, or of a part of either."""
        codes, values = self.codes[rows, columns], self.values[rows, columns]
        texts, plain = self.words[codes], (codes == 0) & ~np.isnan(values)
        texts[plain] = as_texts(values[plain].tolist())
        return texts

    def text(self, row: int, column: int) -> str:
        return self.texts([row], column)[0]

    def levels(self, column: int) -> Indices:
        """Number the distinct contents of a column in order of first appearance. A missing one gets -1."""
        values, codes = self.values[:, column], self.codes[:, column]
        if not np.isinf(values).any() and not codes[~np.isnan(values)].all():
            return pd.factorize(values)[0]
        return pd.factorize(pd.Series(self.texts(columns=column), dtype=object).mask(np.isnan(values)))[0]


def pieces_of(frame: pd.DataFrame, rows: slice, numbers: NumberFormat) -> Iterator[tuple[slice, Any, Cells]]:
    """Yield the columns of a frame as pieces for `Cells.assembled`."""
    is_number = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes], dtype=bool)
    for places, dtype in ((np.flatnonzero(is_number), float), (np.flatnonzero(~is_number), object)):
        for start in range(0, len(places), 64):  # all at once would be a further copy of the table
            some = places[start : start + 64]
            yield rows, some, Cells.of(frame.iloc[:, _as_slice(some)].to_numpy(dtype), numbers)


def _as_slice(places: Any) -> Any:
    if isinstance(places, slice):
        return places
    places = np.asarray(places)
    places = np.flatnonzero(places) if places.dtype == bool else places.astype(np.intp)
    return slice(places[0], places[-1] + 1) if len(places) and (np.diff(places) == 1).all() else places
