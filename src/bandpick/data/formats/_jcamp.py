"""JCAMP-DX. Blocks that share an axis and a quantity are samples of one table."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from bandpick.data._labels import unit_in
from bandpick.data._table import Hints, Table, check_size
from bandpick.data.formats._library import reading_as


def read_jcamp(path: Path, hints: Hints) -> list[Table]:
    check_size(path.stat().st_size, path.name)
    # The library keeps only the last block of a file that merely strings several together, so it gets one at a time.
    blocks = re.split(
        rb"(?im)^(?=[ \t]*##TITLE)", path.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    )
    alike: dict[Any, list[dict[str, Any]]] = {}
    for block in blocks:
        if re.search(rb"(?i)##XY(DATA|POINTS)", block):
            spectrum = _spectrum(block, path)
            alike.setdefault((spectrum["x"].tobytes(), str(spectrum.get("yunits", ""))), []).append(spectrum)
    if not alike:
        raise ValueError(f"{path.name} holds no JCAMP-DX spectrum: it has neither XYDATA nor XYPOINTS.")
    return [
        Table.of_array(
            path.name,
            np.array([spectrum["y"] for spectrum in spectra]),
            spectra[0]["x"].round(9),
            name=f"block{number}",
            unit=unit_in(str(spectra[0].get("xunits", ""))),
            quantity=quantity.lower() or None,
            ids=[[str(spectrum.get("title", "")) for spectrum in spectra]] if len(spectra) > 1 else [],
        )
        for number, ((_, quantity), spectra) in enumerate(alike.items(), 1)
    ]


def _spectrum(block: bytes, path: Path) -> dict[str, Any]:
    lines = [line.split(b"$$")[0].strip() for line in block.splitlines()]  # without comments
    if n_points := re.search(rb"(?i)##NPOINTS\s*=\s*(\d+)", block):
        check_size(int(n_points[1]), path.name)
    with reading_as("JCAMP-DX", path):
        import jcamp

        with redirect_stdout(io.StringIO()) as complaints:  # it prints a failed check and carries on
            spectrum = jcamp.read(lines)
        if complaints.getvalue():
            raise ValueError(complaints.getvalue().splitlines()[0])
        if not len(spectrum["y"]) or len(spectrum["y"]) != spectrum.get("npoints", len(spectrum["y"])):
            raise ValueError(f"it has {len(spectrum['y'])} points, but NPOINTS is {spectrum.get('npoints')}")
    return spectrum
