"""Put several tables into one, and their spectra onto one axis."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bandpick._arrays import Floats, Mask
from bandpick.data._columns import SAME_POSITION
from bandpick.data._labels import unit_in
from bandpick.data._messages import AmbiguousFile
from bandpick.data.formats import Cells, Hints, Table


def end_to_end(tables: list[Table], source: str) -> Table:
    """Return the rows of all tables, with their columns matched by label."""
    places = {label: None for table in tables for label in table.labels}
    number = {label: place for place, label in enumerate(places)}
    ends = np.cumsum([len(table.cells) for table in tables])
    pieces = (
        (slice(end - len(table.cells), end), [number[label] for label in table.labels], table.cells)
        for table, end in zip(tables, ends, strict=True)
    )
    return Table(source, list(places), Cells.assembled(np.arange(ends[-1]) + 1, np.arange(len(places)) + 1, pieces))


def stacked(tables: list[Table], source: str, hints: Hints, with_columns: bool) -> Table:
    """Stack spectra on the axis of the first. `with_columns` also keeps the columns that are not on the axis."""
    if bare := next((table for table in tables if not table.families), None):
        raise ValueError(f"{bare.source} has no axis. Check `header` and `samples_in`.")
    first, axis = tables[0], _axis(tables[0])
    kept = np.ones(len(axis), dtype=bool)  # the channels that all cover, so that nothing is extrapolated
    for table in tables:
        if _unit(table) != _unit(first):
            raise ValueError(f"{_describe(table)}, but {_describe(first)}. Export all in one unit.")
        if table.quantity != first.quantity:
            raise ValueError(
                f"{table.source} holds {table.quantity}, but {first.source} holds {first.quantity}. Export all alike."
            )
        if not _is_on(table, axis) and not np.any(hints.resample):
            raise AmbiguousFile(
                f"{_describe(table)}, but {_describe(first)}. Set `resample` to interpolate all onto one axis, or move "
                f"one kind out of {source}.",
                f"{_describe(table)}, but {_describe(first)}. Should all be put on one axis?",
                "resample",
                {True: "Interpolate onto one axis"},
            )
        if (kept := kept & _covers(_axis(table), axis)).sum() < min(2, len(axis)):
            raise ValueError(f"The spectra share no range to resample: {_describe(table)}, but {_describe(first)}.")
    if (~kept).sum() > 2:
        warnings.warn(
            f"Only {axis[kept][0]:g} to {axis[kept][-1]:g} is covered by all spectra, so {(~kept).sum()} channels of "
            f"{first.source} were left out.",
            stacklevel=2,
        )
    values = [_values(table)[:, kept] if _is_on(table, axis) else _interpolated(table, axis[kept]) for table in tables]
    named = [_named_columns(table) if with_columns else table.take(columns=[]) for table in tables]
    result = end_to_end(named, source).beside(Table.of_array(source, np.vstack(values), axis[kept]))
    if n_moved := sum(not _is_on(table, axis) for table in tables):
        result.decide("resample", f"{n_moved} spectra or files were put on the axis of {first.source}.")
    return replace(result, unit=_unit(first), quantity=first.quantity)


def at_positions(table: Table, positions: Any) -> Table:
    """Return the table with its spectra at those of `positions` that they cover, such as the channels of a model."""
    axis = np.asarray(positions, dtype=float)
    if not len(axis := axis[_covers(_axis(table), axis)]):
        raise ValueError(f"{_describe(table)}, and none of the positions in `resample` lies in that range.")
    table.decide("resample", f"The spectra were interpolated at {len(axis)} positions.")
    moved = _named_columns(table).beside(Table.of_array(table.source, _interpolated(table, axis), axis))
    return replace(moved, unit=_unit(table))


def _unit(table: Table) -> str | None:
    return table.unit or unit_in(table.labels[next(iter(table.families[0]))])


def _axis(table: Table) -> Floats:
    return np.array(list(table.families[0].values()))


def _values(table: Table) -> Floats:
    return table.floats(list(table.families[0]))


def _named_columns(table: Table) -> Table:
    return table.take(columns=[place for place in range(len(table.labels)) if place not in table.families[0]])


def _describe(table: Table) -> str:
    axis = _axis(table)
    return f"{table.source} has {len(axis)} points from {axis[0]:.7g} to {axis[-1]:.7g} {_unit(table) or ''}".rstrip()


def _tolerance(axis: Floats) -> float:
    return SAME_POSITION * np.abs(np.diff(axis)).min(initial=np.ptp(axis))


def _covers(own: Floats, positions: Floats) -> Mask:
    return (own.min() - _tolerance(own) <= positions) & (positions <= own.max() + _tolerance(own))


def _is_on(table: Table, axis: Floats) -> bool:
    own = _axis(table)
    return len(own) == len(axis) and np.abs(own - axis).max() <= _tolerance(axis)


def _interpolated(table: Table, axis: Floats) -> Floats:
    """Interpolate linearly. Where two detectors overlap, only the first is used, since their levels may differ."""
    own = _axis(table)
    sign = 1 if own[-1] > own[0] else -1
    onward = sign * own >= np.maximum.accumulate(sign * own)
    return np.array([np.interp(sign * axis, sign * own[onward], row[onward]) for row in _values(table)])
