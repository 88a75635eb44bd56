"""ENVI spectral libraries: a matrix with one row per spectrum, and a text header in a second file."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._envi_header import EnviHeader
from bandpick.data._labels import unit_in
from bandpick.data._messages import reading_as
from bandpick.data.formats._spectra import array_at, contents, spectra_table
from bandpick.data.formats._table import Hints, Table, check_size

_NUMBERS = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_DELETED_BELOW = -1e34  # the USGS libraries mark deleted channels with -1.23e34, and their headers do not say so
_ENDINGS = (".sli", "", ".lib", ".slb", ".dat")


def read_envi_library(path: Path, hints: Hints) -> list[Table]:
    with reading_as("an ENVI spectral library", path):
        is_header = path.suffix.lower() == ".hdr"
        header = path if is_header else _beside(path, [f"{path.name}.hdr", f"{path.stem}.hdr"])
        fields = EnviHeader.read(header)
        if is_header and not fields.is_library:
            raise ValueError("its `file type` is not ENVI Spectral Library")
        matrix = _beside(path, [path.stem + ending for ending in _ENDINGS]) if is_header else path
        values = _values(matrix, fields)
        names = fields.listed("spectra names")
        if names and len(names) != len(values):
            raise ValueError(f"it has {len(values)} spectra, but {len(names)} names. A name must not contain a comma")
        axis = np.array(fields.listed("wavelength"), dtype=float)
        if len(axis) != values.shape[1]:
            raise ValueError(f"it has {values.shape[1]} channels, but its header lists {len(axis)} wavelengths")
        good = np.array(fields.listed("bbl") or ["1"] * len(axis), dtype=float) != 0
        if len(good) != len(axis):
            raise ValueError(f"it has {len(axis)} channels, but its list of bad bands has {len(good)}")
        if not good.all():
            warnings.warn(f"{header.name} marks {(~good).sum()} channels as bad. They were left out.", stacklevel=2)
        values, axis = values[:, good], axis[good]
        complete = ~np.isnan(values).any(axis=1)

        def table(name: str, rows: Any) -> Table:
            ids = [np.array(names, dtype=object)[rows].tolist()] if names else []
            unit = unit_in(fields.get("wavelength units", ""))
            return spectra_table(path.name, values[rows], axis, name=name, unit=unit, ids=ids)

        tables = [table("all", slice(None))]
        if hints.table is not None and complete.any():
            tables.append(table("complete", complete))
        elif complete.any() and not complete.all():
            warnings.warn(
                f"{(~complete).sum()} of the {len(values)} spectra in {path.name} have gaps. "
                "Set `table` to 'complete' to read only the others.",
                stacklevel=2,
            )
        return tables


def _beside(path: Path, names: list[str]) -> Path:
    present = {other.name.lower(): other for other in path.parent.iterdir() if other.is_file()}
    if found := [present[name.lower()] for name in names if name.lower() in present]:
        return found[0]
    raise ValueError(f"it needs the file {names[0]} in the same folder")


def _values(matrix: Path, fields: EnviHeader) -> Floats:
    """Read the values in their real scale, with NaN for gaps."""
    if missing := [name for name in ("lines", "samples", "data type") if name not in fields]:
        raise ValueError(f"its header does not state the {missing[0]!r}")
    n_spectra, n_channels, number_type = int(fields["lines"]), int(fields["samples"]), int(fields["data type"])
    check_size(n_spectra * n_channels, "it")
    if number_type not in _NUMBERS:
        raise ValueError(f"its data type {number_type} is not one of real numbers")
    dtype = np.dtype((">" if int(fields.get("byte order", 0)) else "<") + _NUMBERS[number_type])
    data, offset = contents(matrix), int(fields.get("header offset", 0))
    stored = array_at(data, offset, dtype, n_spectra * n_channels).reshape(n_spectra, n_channels)
    if offset + stored.nbytes < len(data):
        raise ValueError("it is longer than its header says, so the two files may not belong together")
    gaps = (stored == float(fields.get("data ignore value") or "nan")) | (stored < _DELETED_BELOW)
    return np.where(gaps, np.nan, stored.astype(float)) / (float(fields.get("reflectance scale factor") or 1) or 1)
