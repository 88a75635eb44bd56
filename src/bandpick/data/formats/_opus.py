"""Bruker OPUS: one table per data block."""

import re
import warnings
from pathlib import Path
from typing import Any

from bandpick.data._messages import listed, reading_as
from bandpick.data.formats._spectra import spectra_table
from bandpick.data.formats._table import Hints, Table, check_size

_UNITS = {"WN": "cm-1", "MI": "µm"}
_RAW_BLOCKS = ("sm", "rf", "ig", "ph")  # single channels, interferograms and phases, from which the result is computed


def read_opus(path: Path, hints: Hints) -> list[Table]:
    check_size(path.stat().st_size / 4, path.name)
    with reading_as("Bruker OPUS", path):
        import brukeropus

        file = brukeropus.read_opus(path)
        if not file:
            raise ValueError("it does not start as such a file does")
        blocks = {key: getattr(file, key) for key in file.all_data_keys}
        keys = list(blocks) if hints.table is not None else _results(blocks)
        return [_table(f"{path.name}, block {key!r}", key, blocks[key]) for key in keys if _is_spectrum(blocks[key])]


def _is_spectrum(block: Any) -> bool:
    """Other blocks, such as the outcome of a library search, have no unit for their axis."""
    return hasattr(block, "dxu")


def _results(blocks: dict[str, Any]) -> list[str]:
    """Return the latest result of each kind.

    The library calls it `a`, for example, and earlier ones `a_2` and so on.
    """
    spectra = [key for key, block in blocks.items() if _is_spectrum(block) and not key.startswith("match")]
    results = [key for key in spectra if not key.startswith(_RAW_BLOCKS)] or spectra
    earlier = [key for key in results if (match := re.fullmatch(r"(.+)_\d+", key)) and match[1] in results]
    latest = [key for key in results if key not in earlier]
    if earlier and len(latest) == 1:  # without the file's name, so that a folder of such files warns once
        warnings.warn(
            f"OPUS stored more than one result. The last one, {latest[0]!r}, was read. "
            f"Set `table` to read {listed(earlier)} instead.",
            stacklevel=2,
        )
    return latest


def _table(source: str, key: str, block: Any) -> Table:
    values = block.y.reshape(-1, len(block.x))
    return spectra_table(source, values, block.x, name=key, unit=_UNITS.get(block.dxu), quantity=block.label)
