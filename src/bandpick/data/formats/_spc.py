"""Galactic SPC, with one spectrum or many."""

import logging
import struct
from pathlib import Path

import numpy as np

from bandpick.data._table import Hints, Table, check_size
from bandpick.data.formats._library import reading_as

_UNITS = {"XWAVEN": "cm-1", "XUMETR": "µm", "XNMETR": "nm", "XRAMANS": "cm-1", "XPPM": "ppm", "XEV": "eV"}
_OWN_AXES = 0x40  # a flag: each spectrum has an axis of its own, and the header's count of points means something else

logging.getLogger("spc_io").addHandler(logging.NullHandler())  # or it prints a line for each file without a date


def read_spc(path: Path, hints: Hints) -> list[Table]:
    check_size(path.stat().st_size / 4, path.name)
    with reading_as("Galactic SPC", path), path.open("rb") as file:
        from spc_io import SPC

        flags, version, n_points = struct.unpack("<BBxxI", file.read(8))
        if version != 0x4B:
            raise ValueError("only the usual, new format is supported; export it again, or as JCAMP-DX")
        if not flags & _OWN_AXES and n_points > path.stat().st_size:
            raise ValueError("it is shorter than its header says")
        file.seek(0)
        spectra = SPC.from_bytes_io(file)
        axis = spectra[0].xarray
        if not all(np.array_equal(spectrum.xarray, axis) for spectrum in spectra):
            raise ValueError("its spectra have different axes")
        values = np.array([spectrum.yarray for spectrum in spectra], dtype=float)
    quantity = None if spectra.ytype == "YARB" else spectra.ytype
    return [Table.of_array(path.name, values, axis, unit=_UNITS.get(spectra.xtype), quantity=quantity)]
