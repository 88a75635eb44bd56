"""FOSS WinISI's NIR and CAL files: two headers, then one record per sample, with its reference values."""

import struct
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from bandpick._arrays import Floats
from bandpick.data._labels import folded
from bandpick.data._messages import listed, reading_as
from bandpick.data.formats._spectra import array_at, as_string, as_typed, contents, spectra_table
from bandpick.data.formats._table import Hints, Table

_SEGMENTS_AT, _NAMES_AT, _RECORDS_AT = 160, 384, 896
_MAX_SEGMENTS, _MAX_CONSTITUENTS = 7, 32
_EVEN_SPACING = 1


def read_foss(path: Path, hints: Hints) -> list[Table]:
    data = contents(path)
    with reading_as("a FOSS file", path):
        kind, n_kept, n_deleted, n_points, n_constituents = struct.unpack_from("<BxHHHH", data)
        if kind not in (1, 2) or n_constituents > _MAX_CONSTITUENTS:
            raise ValueError("it does not start as WinISI's NIR and CAL files do. Export it in one of those formats")
        records = array_at(data, _RECORDS_AT, _record(n_points), n_kept + n_deleted)
        records = records[records["deleted"] == 0]
        if len(records) != n_kept:
            raise ValueError(f"it has {len(records)} samples, but its header says {n_kept}")
        ids = [[as_string(name) for name in records["id"]]]
        spectra = spectra_table(path.name, records["values"][:, :n_points], _axis(data), ids=ids)
        names = [as_string(name) for name in array_at(data, _NAMES_AT, "S16", n_constituents)]
        references = as_typed(records["constituents"][:, :n_constituents])
        values = np.hstack([np.where(references == 0, np.nan, references), spectra.floats(range(len(spectra.labels)))])
    asked = set(map(folded, hints.text_columns))
    zeros = [name for name, column in zip(names, references.T, strict=True) if folded(name) in asked and 0 in column]
    if zeros:
        warnings.warn(f"In {path.name}, zeros of {listed(zeros)} were taken for missing values.", stacklevel=2)
    notes = [f"{n_deleted} samples that are marked as deleted were left out."] if n_deleted else []
    return [Table.of_array(path.name, values, names + spectra.labels, unit="nm", ids=spectra.ids, notes=notes)]


def _record(n_points: int) -> np.dtype[Any]:
    """A record has a header of 256 bytes, the spectrum padded to a multiple of 32 values, and the reference values."""
    header = [("id", "S13"), ("number", "<u2"), ("deleted", "u1"), ("remarks", "V240")]
    return np.dtype([*header, ("values", "<f4", (-(-n_points // 32) * 32,)), ("constituents", "<f4", (32,))])


def _axis(data: bytes) -> Floats:
    """Each detector has a segment with its own start and step."""
    n_segments, *counts, spacing = struct.unpack_from("<22H", data, _SEGMENTS_AT)
    if spacing != _EVEN_SPACING or not 1 <= n_segments <= _MAX_SEGMENTS:
        raise ValueError("its wavelengths are not evenly spaced, as those of a filter instrument. Export it as text")
    starts, steps = as_typed(array_at(data, _SEGMENTS_AT + 44, "<f4", 2 * _MAX_SEGMENTS)).reshape(2, -1)
    return np.concatenate([starts[n] + steps[n] * np.arange(counts[n]) for n in range(n_segments)]).round(6)
