"""Thermo OMNIC's SPA files. A directory gives the kind, place and length of each section."""

import struct
from pathlib import Path

import numpy as np

from bandpick.data._messages import reading_as
from bandpick.data.formats._spectra import array_at, contents, spectra_table
from bandpick.data.formats._table import Hints, Table

SPA_SIGNATURE = b"Spectral Data File"
_ENTRY = np.dtype([("kind", "<u2"), ("offset", "<u4"), ("length", "<u4"), ("", "V6")])
_COUNT_AT, _DIRECTORY_AT = 294, 304
_DESCRIPTION, _VALUES = 2, 3  # kinds of section
_UNITS = {1: "cm-1", 3: "nm", 4: "µm", 32: "cm-1"}
_QUANTITIES = {11: "reflectance (%)", 12: "log(1/R)", 15: "single beam", 16: "transmittance (%)", 17: "absorbance"}
_QUANTITIES |= {20: "Kubelka-Munk", 22: "interferogram", 31: "Raman intensity"}


def read_spa(path: Path, hints: Hints) -> list[Table]:
    data = contents(path)
    with reading_as("Thermo SPA", path):
        if not data.startswith(SPA_SIGNATURE):
            raise ValueError("it does not start as such a file does")
        directory = array_at(data, _DIRECTORY_AT, _ENTRY, *struct.unpack_from("<H", data, _COUNT_AT))
        descriptions, sections = (directory[directory["kind"] == kind] for kind in (_DESCRIPTION, _VALUES))
        if len(descriptions) != 1 or len(sections) != 1:
            raise ValueError(f"it holds {len(sections)} spectra. Save each spectrum as an SPA file of its own")
        count, x_type, y_type, first, last = struct.unpack_from("<4xIB3xB3xff", data, int(descriptions["offset"][0]))
        if sections["length"][0] != 4 * count:
            raise ValueError(f"it has {sections['length'][0] // 4} values, but its header says {count}")
        values = array_at(data, int(sections["offset"][0]), "<f4", count)
        axis, quantity = np.linspace(first, last, count), _QUANTITIES.get(y_type, f"the quantity number {y_type}")
        return [spectra_table(path.name, values, axis.round(6), unit=_UNITS.get(x_type), quantity=quantity)]
