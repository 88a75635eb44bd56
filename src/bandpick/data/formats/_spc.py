"""Galactic SPC, with one spectrum or many. The layout is that of Galactic's header file SPC.H."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._messages import CUT_SHORT, reading_as
from bandpick.data.formats._spectra import array_at, contents, spectra_table
from bandpick.data.formats._table import Hints, Table

_UNITS = {1: "cm-1", 2: "µm", 3: "nm", 10: "ppm", 13: "cm-1", 14: "eV"}
_QUANTITIES = {0: None, 1: "interferogram", 2: "absorbance", 3: "Kubelka-Munk", 4: "counts", 10: "log(1/R)"}
_QUANTITIES |= {128: "transmittance", 129: "reflectance"}
_SHORT_VALUES, _SEVERAL, _OWN_AXES, _STORED_AXIS = 0x01, 0x04, 0x40, 0x80  # flags
_NEW_FORMAT, _OLD_FORMAT = 0x4B, 0x4D
_FLOATS = -128  # in place of an exponent
_HEADER_BYTES, _SUBHEADER_BYTES = 512, 32


def read_spc(path: Path, hints: Hints) -> list[Table]:
    data = contents(path)
    with reading_as("Galactic SPC", path):
        if data[1] == _OLD_FORMAT:
            return [_old_format(path.name, data)]
        flags, version, exponent, n_points, first, last, count, x_type, y_type = struct.unpack_from("<BBxbIddIBB", data)
        if version != _NEW_FORMAT:
            raise ValueError("it is in another format with the same extension. Export it as JCAMP-DX or as text")
        axis: Any = None
        offset = _HEADER_BYTES
        if not flags & _OWN_AXES:
            if n_points > len(data):
                raise ValueError(CUT_SHORT)
            axis = (
                array_at(data, offset, "<f4", n_points) if flags & _STORED_AXIS else np.linspace(first, last, n_points)
            )
            offset += axis.nbytes if flags & _STORED_AXIS else 0
        several = bool(flags & _SEVERAL) or count > 1
        rows = []
        for number in range(count if several else 1):
            if flags & _OWN_AXES and n_points:  # in this layout, it is the place of a directory of the spectra
                (offset,) = struct.unpack_from("<I", data, n_points + 12 * number)
            own_exponent, n_own_points = struct.unpack_from("<xb14xI", data, offset)
            offset += _SUBHEADER_BYTES
            if flags & _OWN_AXES:
                own_axis = array_at(data, offset, "<f4", n_own_points)
                if axis is not None and not np.array_equal(own_axis, axis):
                    raise ValueError("its spectra have different axes")
                axis, offset = own_axis, offset + own_axis.nbytes
            scale = own_exponent if several and exponent != _FLOATS else exponent
            if own_exponent == _FLOATS and not flags & _SHORT_VALUES and _look_like_floats(data, offset, len(axis)):
                scale = _FLOATS  # some programs say so only here
            row, offset = _values(data, offset, len(axis), scale, 16 if flags & _SHORT_VALUES else 32)
            rows.append(row)
            if len(rows) * len(row) > len(data):
                raise ValueError(CUT_SHORT)
        return [_table(path.name, rows, axis, x_type, y_type)]


def _old_format(name: str, data: bytes) -> Table:
    """The header has 224 bytes, and does not count the spectra. A value of 32 bits has its high word first."""
    flags, exponent, n_points, first, last, x_type, y_type = struct.unpack_from("<BxhfffBB", data)
    bits, several = 16 if flags & _SHORT_VALUES else 32, bool(flags & _SEVERAL)
    count, rest = divmod(len(data) - 224, length := _SUBHEADER_BYTES + int(n_points) * bits // 8)
    if n_points < 1 or count < 1 or (several and rest):
        raise ValueError(CUT_SHORT)
    rows = []
    for offset in range(224, 224 + length * (count if several else 1), length):
        words = array_at(data, offset + _SUBHEADER_BYTES, "<u2", int(n_points) * bits // 16).reshape(-1, bits // 16)
        scale = struct.unpack_from("<xb", data, offset)[0] if several else exponent
        rows.append(_values(words[:, ::-1].tobytes(), 0, len(words), scale, bits)[0])
    return _table(name, rows, np.linspace(first, last, int(n_points)), x_type, y_type)


def _table(name: str, rows: list[Floats], axis: Any, x_type: int, y_type: int) -> Table:
    quantity = _QUANTITIES.get(y_type, f"the quantity number {y_type}")
    return spectra_table(name, rows, axis, unit=_UNITS.get(x_type), quantity=quantity)


def _values(data: bytes, offset: int, count: int, exponent: int, bits: int) -> tuple[Floats, int]:
    """One spectrum, and where it ends. Integers are binary fractions that share one exponent."""
    stored = array_at(data, offset, "<f4" if exponent == _FLOATS else f"<i{bits // 8}", count)
    return stored.astype(float) * (1 if exponent == _FLOATS else 2.0 ** (exponent - bits)), offset + stored.nbytes


def _look_like_floats(data: bytes, offset: int, count: int) -> bool:
    """Integers that are taken for floating-point numbers spread over most of their 76 orders of magnitude."""
    sizes = np.abs(array_at(data, offset, "<f4", count))
    return bool(((sizes == 0) | ((sizes > 1e-12) & (sizes < 1e12))).all())
