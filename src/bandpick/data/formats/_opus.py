"""Bruker OPUS: a table a data block."""

from pathlib import Path

from bandpick.data._table import Hints, Table, check_size
from bandpick.data.formats._library import reading_as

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
        offered = [key for key in blocks if not key.startswith(_RAW_BLOCKS) or key == (hints.table or "").lower()]
        return [
            Table.of_array(
                f"{path.name}, block {key!r}",
                blocks[key].y.reshape(-1, len(blocks[key].x)),
                blocks[key].x,
                name=key,
                unit=_UNITS.get(blocks[key].dxu),
                quantity=blocks[key].label,
            )
            for key in offered or blocks
        ]
