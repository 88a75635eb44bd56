"""PerkinElmer's SP files: nested blocks, each with a number that says what it holds, and its length."""

import struct
from pathlib import Path

import numpy as np

from bandpick.data._labels import unit_in
from bandpick.data._messages import CUT_SHORT, reading_as
from bandpick.data.formats._spectra import array_at, as_string, contents, spectra_table
from bandpick.data.formats._table import Hints, Table

SP_SIGNATURE = b"PEPE2D constant interval"
_HEADER_BYTES = 44
_SPECTRUM = 120  # the block that holds the others, whose contents start with two bytes for their type
_ENDS, _COUNT, _X_UNIT, _Y_UNIT, _VALUES = 35698, 35701, 35703, 35704, 35708
_QUANTITIES = {"A": "absorbance", "%T": "transmittance (%)", "%R": "reflectance (%)"}


def read_sp(path: Path, hints: Hints) -> list[Table]:
    data = contents(path)
    with reading_as("PerkinElmer SP", path):
        if not data.startswith(b"PEPE"):
            raise ValueError("it is not in the binary format of the program Spectrum. Export it as CSV or JCAMP-DX")
        fields = _blocks(_blocks(data[_HEADER_BYTES:], until=_SPECTRUM).get(_SPECTRUM, b""))
        if not {_ENDS, _COUNT, _VALUES} <= fields.keys():
            raise ValueError("it holds no spectrum")
        first, last = struct.unpack_from("<2xdd", fields[_ENDS])
        (count,), (n_bytes,) = (struct.unpack_from("<2xI", fields[number]) for number in (_COUNT, _VALUES))
        if n_bytes != 8 * count:
            raise ValueError(f"it has {n_bytes // 8} values, but its header says {count}")
        values = array_at(fields[_VALUES], 6, "<f8", count)
        unit, quantity = (as_string(fields.get(number, b"")[4:]) for number in (_X_UNIT, _Y_UNIT))
        axis, quantity = np.linspace(first, last, count).round(9), _QUANTITIES.get(quantity, quantity)
        return [spectra_table(path.name, values, axis, unit=unit_in(unit), quantity=quantity or None)]


def _blocks(data: bytes, until: int | None = None) -> dict[int, bytes]:
    """Return the contents of the blocks that follow each other in `data`, by their numbers."""
    blocks: dict[int, bytes] = {}
    offset = 0
    while offset < len(data) and until not in blocks:
        number, length = struct.unpack_from("<HI", data, offset)
        offset += 6 + length
        if offset > len(data):
            raise ValueError(CUT_SHORT)
        blocks[number] = data[offset - length : offset]
    return blocks
