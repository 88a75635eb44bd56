"""Digests by which a model knows the rows that it was made from, so that those cannot pass as a test of it.

A row is rounded to cells as wide as still tell rows apart, so that a copy with fewer digits is mostly known too. Its
digest is so short that dozens of equally plausible rows share it, so trying all spectra gives back none.
"""

import base64
import hashlib
import math
from typing import Any

import numpy as np
from scipy.special import bdtrc

from bandpick._arrays import Floats, Indices, Mask, spread, varies
from bandpick.export.steps import count, indices, numbers

_MOST_ROWS, _MOST_COLUMNS, _MOST_BITS = 2000, 10, 32
_HIDDEN_BITS = 5  # of what tells a row from the others, which its digest leaves out
_FALSE_ALARMS = 1e-4  # for each set of new rows


class Seen:
    """The field "seen" of a model."""

    def __init__(self, entry: dict[str, Any], n_inputs: int) -> None:
        self.columns = indices("the seen columns", entry["columns"], (None,), n_inputs)
        self.widths = numbers("the seen widths", entry["widths"], self.columns.shape)
        self.bits = count("the seen bits", entry["bits"], 1, _MOST_BITS)
        self.digests = set(np.frombuffer(base64.b64decode(entry["digests"], validate=True), ">u4").tolist())
        if (self.widths <= 0).any():
            raise ValueError("the seen widths must be positive")

    def among(self, inputs: Floats) -> Mask:
        """Return which rows the model has seen. That is none, unless more digests match than chance explains."""
        cells, rows = np.unique(self._cells(inputs), axis=0, return_inverse=True)
        matches = np.array([self._digest(cell) in self.digests for cell in cells]) & ~np.isnan(cells).any(axis=1)
        chance = bdtrc(matches.sum() - 1, len(matches), min(len(self.digests) / 2**self.bits, 1))
        return matches[rows.ravel()] & (chance < _FALSE_ALARMS)

    def entry_with(self, inputs: Floats) -> dict[str, Any]:
        """Return the field with these rows added, or with an even share of very many."""
        digests = self.digests | set(map(self._digest, self._cells(_some(inputs, self.columns))))
        sizes = {"columns": self.columns.tolist(), "widths": self.widths.tolist(), "bits": self.bits}
        return sizes | {"digests": base64.b64encode(np.sort(list(digests)).astype(">u4").tobytes()).decode()}

    def _cells(self, inputs: Floats) -> Floats:
        return np.rint(inputs[:, self.columns] / self.widths) + 0  # -0.0 has other bytes

    def _digest(self, cell: Floats) -> int:
        digest = hashlib.sha256(cell.astype("<f8").tobytes()).digest()
        return int.from_bytes(digest[:4], "big") >> (_MOST_BITS - self.bits)


def describe_seen(inputs: Floats) -> dict[str, Any] | None:
    """Return the field "seen" for a calibration's inputs, or None if they are so coarse that digests would be them."""
    n_gaps = np.isnan(inputs).sum(axis=0)
    columns = spread(np.flatnonzero(n_gaps <= np.median(n_gaps)), _MOST_COLUMNS)
    if len(values := _some(inputs, columns)[:, columns]) < 2 or not (used := varies(values, related=False)).any():
        return None
    columns, values = columns[used], values[:, used]
    last_digit = np.array([np.diff(np.unique(column)).min() for column in values.T])
    for halvings in range(2, 20):
        widths = np.maximum(values.std(axis=0) / 2**halvings, last_digit)
        if (bits := min(int(_entropy(values / widths)) - _HIDDEN_BITS, _MOST_BITS)) == _MOST_BITS:
            break
    entry = {"columns": columns, "widths": widths, "bits": bits, "digests": ""}
    return Seen(entry, inputs.shape[1]).entry_with(inputs) if bits > 0 else None


def _some(inputs: Floats, columns: Indices) -> Floats:
    """A row with gaps has too few values to hide behind a digest."""
    return inputs[spread(np.flatnonzero(~np.isnan(inputs[:, columns]).any(axis=1)), _MOST_ROWS)]


def _entropy(values: Floats) -> float:
    """The bits that name a cell of width 1, for normal rows with the covariance of these."""
    variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(values.T)))
    return float(np.log2(np.maximum(math.tau * math.e * variances, 1)).sum() / 2)
