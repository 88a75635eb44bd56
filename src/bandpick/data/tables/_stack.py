"""Put the spectra of many files into one table, and onto one axis."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Mask
from bandpick.data._cell_text import as_text
from bandpick.data._columns import SAME_POSITION
from bandpick.data._labels import names_ids, unit_in
from bandpick.data._messages import Decision
from bandpick.data.formats import Hints, Table, grid_of_frame
from bandpick.data.tables.layout import lay_out


def stacked(spectra: dict[Path, Table], name: str, resample: bool, with_columns: bool) -> Table:
    """Stack the spectra of many files. `with_columns` also keeps the columns that are not on the axis."""
    tables = list(spectra.values())
    first, axis = tables[0], _axis(tables[0])
    for table in tables:
        if _unit(table) != _unit(first):
            raise ValueError(f"{_describe(table)}, but {_describe(first)}. Export all in one unit.")
    differing = [table for table in tables if not _is_on(table, axis)]
    if differing and not resample:
        raise ValueError(
            f"{_describe(differing[0])}, but {_describe(first)}. Set `resample` to interpolate all onto one axis, "
            f"or move one kind out of {name}."
        )
    if other := next((table for table in tables if table.quantity != first.quantity), None):
        raise ValueError(
            f"{other.source} holds {other.quantity}, but {first.source} holds {first.quantity}. Export all alike."
        )
    decisions = [Decision(option, f"{first.source}: {text}") for option, text in first.decisions]
    if differing:
        kept = _shared_range(axis, first, differing)
        rows = [
            _values(table)[:, kept] if _is_on(table, axis) else _interpolated(table, axis[kept]) for table in tables
        ]
        axis = axis[kept]
        decisions.append(Decision("resample", f"{len(differing)} files were put on the axis of {first.source}."))
    else:
        rows = [_values(table) for table in tables]
    values, ids = np.vstack(rows), _ids(spectra)
    named = pd.concat(map(_named_columns, tables), ignore_index=True) if with_columns else pd.DataFrame()
    if named.empty:
        result = Table.of_array(name, values, axis)
    else:
        frame = pd.concat([named, pd.DataFrame(values, columns=axis)], axis=1)
        result = lay_out(grid_of_frame(name, frame), Hints(samples_in="rows", all_rows=True))
        if not first.ids and any(not label or names_ids(label) for label in named):
            ids = []  # a column has them
    notes = [f"It is a folder of {len(spectra)} files of spectra.", *(f"{first.source}: {n}" for n in first.notes)]
    return replace(result, unit=_unit(first), quantity=first.quantity, ids=ids, notes=notes, decisions=decisions)


def at_positions(table: Table, positions: Any) -> Table:
    """Return the spectra at those of `positions` that they cover, such as the channels of a model, and their other
    columns.
    """
    own, axis = _axis(table), np.asarray(positions, dtype=float)
    axis = axis[_covers(own, axis, _tolerance(own))]
    if not len(axis):
        raise ValueError(f"{_describe(table)}, and none of the positions in `resample` lies in that range.")
    frame = pd.concat([_named_columns(table), pd.DataFrame(_interpolated(table, axis), columns=axis)], axis=1)
    moved = Table.of_array(table.source, frame.to_numpy(), frame.columns)
    table.decide("resample", f"The spectra were interpolated at {len(axis)} positions.")
    return replace(table, labels=moved.labels, cells=moved.cells, unit=_unit(table), transposed=False)


def _unit(table: Table) -> str | None:
    return table.unit or unit_in(table.labels[next(iter(table.families[0]))])


def _covers(own: Floats, positions: Floats, tolerance: float) -> Mask:
    return (own.min() - tolerance <= positions) & (positions <= own.max() + tolerance)


def _axis(table: Table) -> Floats:
    return np.array(list(table.families[0].values()))


def _values(table: Table) -> Floats:
    return table.floats(list(table.families[0]))


def _describe(table: Table) -> str:
    axis = _axis(table)
    return f"{table.source} has {len(axis)} points from {axis[0]:.7g} to {axis[-1]:.7g} {_unit(table) or ''}".rstrip()


def _tolerance(axis: Floats) -> float:
    return SAME_POSITION * np.abs(np.diff(axis)).min(initial=np.ptp(axis))


def _is_on(table: Table, axis: Floats) -> bool:
    own = _axis(table)
    return len(own) == len(axis) and np.abs(own - axis).max() <= _tolerance(axis)


def _shared_range(axis: Floats, first: Table, others: list[Table]) -> Mask:
    """Return the channels of `axis` that every file covers, so that nothing is extrapolated."""
    kept = np.ones(len(axis), dtype=bool)
    for table in others:
        kept &= _covers(_axis(table), axis, _tolerance(axis))
        if kept.sum() < 2:
            raise ValueError(f"The files share no range to resample: {_describe(table)}, but {_describe(first)}.")
    if (~kept).sum() > 2:
        warnings.warn(
            f"Only {axis[kept][0]:g} to {axis[kept][-1]:g} is covered by every file, so {(~kept).sum()} channels of "
            f"{first.source} were left out.",
            stacklevel=2,
        )
    return kept


def _interpolated(table: Table, axis: Floats) -> Floats:
    """Interpolate linearly. Where two detectors overlap, only the first is used, since their levels may differ."""
    own = _axis(table)
    sign = 1 if own[-1] > own[0] else -1
    onward = sign * own >= np.maximum.accumulate(sign * own)
    return np.array([np.interp(sign * axis, sign * own[onward], row[onward]) for row in _values(table)])


def _ids(spectra: dict[Path, Table]) -> list[list[str]]:
    """A file of one spectrum gives it its name. The other lists are further spellings, for finding the targets."""
    rows = [(path, table, row) for path, table in spectra.items() for row in range(len(table.cells))]
    names, stems = [as_text(path.name) for path, _, _ in rows], [as_text(path.stem) for path, _, _ in rows]
    own = [table.ids[0][row] if table.ids and len(table.cells) > 1 else as_text(path.name) for path, table, row in rows]
    if own == names and len({path.stem for path in spectra}) == len(spectra):  # OPUS calls repeats a.0, a.1 and so on
        return [stems, names]
    return [own, names, stems]


def _named_columns(table: Table) -> pd.DataFrame:
    """Return the columns that are not on the axis, such as the ids and reference values in a file of many samples."""
    places = {label: place for place, label in enumerate(table.labels) if place not in table.families[0]}
    return pd.DataFrame({label: table.texts(place) for label, place in places.items()}, index=range(len(table.cells)))
