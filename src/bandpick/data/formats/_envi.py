"""ENVI spectral libraries: a matrix with one row per spectrum, and a text header in a second file."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._labels import unit_in
from bandpick.data._messages import reading_as
from bandpick.data.formats._spectra import array_at, as_string, contents, spectra_table
from bandpick.data.formats._table import Hints, Table, check_size

_NUMBERS = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
_FIELD = re.compile(r"^([^=;\n]++)=[ \t]*+(?:\{([^{}]*+)\}|(.*+))", re.MULTILINE)
_DELETED_BELOW = -1e34  # the USGS libraries mark deleted channels with -1.23e34, and their headers do not say so
_MAX_HEADER_BYTES = 50_000_000


def is_spectral_library(path: Path) -> bool:
    """Return whether this is such a library or its header, and not an image, whose header has the same extension."""
    if path.suffix.lower() != ".hdr":
        return path.suffix.lower() == ".sli"
    return path.is_file() and "spectral library" in _fields(path).get("file type", "").lower()


def read_envi_library(path: Path, hints: Hints) -> list[Table]:
    with reading_as("an ENVI spectral library", path):
        if path.suffix.lower() != ".hdr":
            header, matrix = _beside(path, [f"{path.name}.hdr", f"{path.stem}.hdr"]), path
        elif is_spectral_library(path):
            header, matrix = (
                path,
                _beside(path, [path.stem + ending for ending in (".sli", "", ".lib", ".slb", ".dat")]),
            )
        else:
            raise ValueError("its `file type` is not ENVI Spectral Library")
        fields = _fields(header)
        values = _values(matrix, fields)
        names = _items(fields, "spectra names")
        if names and len(names) != len(values):
            raise ValueError(f"it has {len(values)} spectra, but {len(names)} names. A name must not contain a comma")
        axis = np.array(_items(fields, "wavelength"), dtype=float)
        if len(axis) != values.shape[1]:
            raise ValueError(f"it has {values.shape[1]} channels, but its header lists {len(axis)} wavelengths")
        good = np.array(_items(fields, "bbl") or ["1"] * len(axis), dtype=float) != 0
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


def _fields(header: Path) -> dict[str, str]:
    with header.open("rb") as file:
        text = "\n".join(map(as_string, file.read(_MAX_HEADER_BYTES).splitlines()))
    return {" ".join(name.lower().split()): (braced or bare).strip() for name, braced, bare in _FIELD.findall(text)}


def _items(fields: dict[str, str], name: str) -> list[str]:
    return [item.strip() for item in fields[name].removesuffix(",").split(",")] if fields.get(name) else []


def _values(matrix: Path, fields: dict[str, str]) -> Floats:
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
