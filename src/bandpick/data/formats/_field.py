"""Field spectrometers: ASD, Spectral Evolution and SVC. A file holds a scan of the target and one of a white panel."""

import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._messages import CUT_SHORT, reading_as
from bandpick.data.formats._spectra import array_at, as_string, as_typed, contents, spectra_table
from bandpick.data.formats._table import Hints, Table

ASD_SIGNATURE = rb"(?s)(?:ASD|as[2-9]).{196}[\0-\3]"  # the version, and much later the code of a number type
_ASD_HEADER_BYTES = 484
_ASD_NUMBERS = {0: "<f4", 1: "<i2", 2: "<f8"}
_ASD_RATIOS = {1: "reflectance", 6: "transmittance"}  # by the mode in which the spectrum was saved


def read_asd(path: Path, hints: Hints) -> list[Table]:
    """The layout is that of "ASD File Format, version 8"."""
    data = contents(path)
    with reading_as("an ASD file", path):
        if not re.match(ASD_SIGNATURE, data):
            raise ValueError("it does not start as such a file does")
        mode, first, step, number_type, count = struct.unpack_from("<B4xffB4xH", data, 186)
        if number_type not in _ASD_NUMBERS:
            raise ValueError("it does not say how its numbers are stored")
        axis = (as_typed(first) + as_typed(step) * np.arange(count)).round(6)
        target = array_at(data, _ASD_HEADER_BYTES, _ASD_NUMBERS[number_type], count)
        if data.startswith(b"ASD"):  # version 1 stores the ratio itself, and no reference
            ratio = target if mode in _ASD_RATIOS else None
            scans = {"target": target} if ratio is None else {}
        else:
            offset = _ASD_HEADER_BYTES + target.nbytes
            has_reference, n_characters = struct.unpack_from("<H16xH", data, offset)
            reference = array_at(data, offset + 20 + n_characters, target.dtype, count)
            is_valid = (has_reference or mode in _ASD_RATIOS) and reference.any()
            ratio = _ratio(target, reference) if is_valid else None
            scans = {"target": target, "reference": reference}
        return _tables(path, hints, axis, ratio, _ASD_RATIOS.get(mode, "reflectance"), scans)


def read_sed(path: Path, hints: Hints) -> list[Table]:
    """The file has lines of "name: value", then "Data:", then a table with a header and tabs."""
    data = contents(path)
    with reading_as("a Spectral Evolution file", path):
        facts, lines = _sections(data, ":")
        labels = [label.strip().lower() for label in lines[0].split("\t")]
        columns = dict(zip(labels, _columns(lines[1:], len(labels)), strict=True))

        def find(pattern: str) -> str:
            return next((label for label in labels if re.search(pattern, label)), "")

        if not find("^wvl"):
            raise ValueError("it has no column Wvl")
        axis = columns[find("^wvl")]
        if facts.get("channels", "").isdecimal() and len(axis) < int(facts["channels"]):
            raise ValueError(CUT_SHORT)
        names = {"target": find(r"\(target\)"), "reference": find(r"\(ref\.?\)")}
        scans = {name: columns[label] for name, label in names.items() if label}
        if label := find(r"^(reflect|tgt\.?/ref)"):
            return _tables(path, hints, axis, columns[label], "reflectance" + " (%)" * ("%" in label), scans)
        is_valid = len(scans) == 2 and facts.get("measurement", "").upper() != "DIRECT_ENERGY"
        ratio = 100 * _ratio(scans["target"], scans["reference"]) if is_valid else None
        return _tables(path, hints, axis, ratio, "reflectance (%)", scans)


def read_sig(path: Path, hints: Hints) -> list[Table]:
    """The file has lines of "name= value", then "data=", then each channel's wavelength, reference,
    target and ratio.
    """
    data = contents(path)
    with reading_as("an SVC file", path):
        axis, reference, target, ratio = _columns(_sections(data, "=")[1], 4)
        return _tables(path, hints, axis, ratio, "reflectance (%)", {"target": target, "reference": reference})


def _sections(data: bytes, mark: str) -> tuple[dict[str, str], list[str]]:
    """Return the facts above the line that announces the data, and the lines below it."""
    lines = [line for line in map(as_string, data.replace(b"\x1a", b"").splitlines()) if line]
    facts: dict[str, str] = {}
    for number, line in enumerate(lines[:-1]):
        name, _, value = (part.strip() for part in line.partition(mark))
        if name.lower() == "data":
            return facts, lines[number + 1 :]
        facts[name.lower()] = value
    raise ValueError(f"it has no values below a line 'data{mark}'")


def _columns(lines: list[str], count: int) -> Floats:
    rows = [line.replace(",", ".").split() for line in lines]  # the decimal mark follows the computer's language
    for line, row in zip(lines, rows, strict=True):
        if len(row) != count:
            raise ValueError(f"the line {line[:60]!r} has {len(row)} values, not {count}")
    return np.array(rows, dtype=float).reshape(-1, count).T


def _ratio(target: Any, reference: Any) -> Floats:
    return target / np.where(reference == 0, np.nan, reference.astype(float))


def _tables(path: Path, hints: Hints, axis: Floats, ratio: Any, quantity: str, scans: dict[str, Any]) -> list[Table]:
    """Return the reflectance. The scans behind it depend on the light and the instrument, so they must be asked for."""
    if ratio is None and hints.table is None:
        raise ValueError(
            "it was saved without a white reference, so it gives no reflectance. "
            "Set `table` to 'target' to read the signal as it was stored"
        )
    found = {} if ratio is None else {"reflectance": (ratio, quantity)}
    if hints.table is not None:
        found |= {name: (values, f"the signal of the {name}") for name, values in scans.items()}
    return [
        spectra_table(path.name, values, axis, name=name, unit="nm", quantity=what, notes=[f"The values are {what}."])
        for name, (values, what) in found.items()
    ]
