"""Append the samples of a second file, sheet or variable as the fixed test set."""

import warnings
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path

import numpy as np
import pandas as pd

from bandpick.data._cell_text import as_text
from bandpick.data._columns import Columns
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST
from bandpick.data._messages import Decision, listed
from bandpick.data._reading import Reading
from bandpick.data.formats import Table
from bandpick.data.tables._features import choose_features
from bandpick.data.tables._named_columns import NamedColumns
from bandpick.data.tables._request import TableRequest


def columns_of_test(asked: TableRequest, first: NamedColumns) -> tuple[TableRequest, NamedColumns]:
    """`ignore` and `axis_range` have chosen among the first file's columns, and need not fit the second."""
    path, asked = Path(asked.test_file).expanduser(), replace(asked, ignore=(), axis_range=None)
    if path.exists() or not first.main.name or path.suffix:
        asked = replace(asked, path=path)
    else:
        arrays = {table.name for table in first.others if table.labels == [table.name]}
        twins = {name: _twin(name, first.main.name, path.name) for name in asked.target if name in arrays}
        asked = replace(asked, table=path.name, target=tuple(twins.get(name, name) for name in asked.target))
    columns = NamedColumns(replace(asked, targets_from=None))
    # Both files may number their samples from 1, so the first file's reference values must not replace the second's.
    has_own_targets = all(columns.has(name) and first.main.find(name) is None for name in asked.target)
    if asked.targets_from is not None and not has_own_targets:
        columns = NamedColumns(asked)
    return replace(asked, batch=asked.batch if asked.batch and columns.has(asked.batch) else None), columns


def _twin(target: str, first: str, second: str) -> str:
    """Cal_Y is to Cal_X as Val_Y is to Val_X."""
    start = len(commonprefix([first, second]))  # noqa: RUF071
    end = len(commonprefix([first[start:][::-1], second[start:][::-1]]))  # noqa: RUF071
    old, new = first[start : len(first) - end], second[start : len(second) - end]
    return target.replace(old, new, 1) if old and old in target else target + new


def matching_places(first: Reading, places: list[int], ours: Table, theirs: Table, asked: TableRequest) -> list[int]:
    """Return where the test table has the features that are in `places` of the first."""
    wanted = Columns(len(places), first.axis, first.unit, first.feature_names)
    mismatch = f"The `test_file` {theirs.source} does not have the features of {first.source}."
    if not wanted.are_labelled:
        if len(theirs.labels) != len(ours.labels):
            raise ValueError(f"{mismatch} It has {len(theirs.labels)} columns, not {len(ours.labels)}.")
        return places
    offered = list(range(len(theirs.labels)))
    if first.axis is not None and theirs.families:
        offered = choose_features(theirs, set(), asked)[0] if asked.features else list(theirs.families[0])
    positions = {place: position for family in theirs.families for place, position in family.items()}
    labels = [theirs.labels[place] if first.axis is None else positions.get(place, "") for place in offered]
    try:
        return [offered[found] for found in wanted.locate(np.arange(len(places)), labels)]
    except ValueError as error:
        raise ValueError(f"{mismatch} {error} Keep the shared ones with `axis_range` or `features`.") from None


def appended(first: Reading, second: Reading) -> Reading:
    if first.unit and second.unit and first.unit != second.unit:
        raise ValueError(
            f"The axis of the `test_file` {second.source} is in {second.unit}, but that of {first.source} is in "
            f"{first.unit}. Export both in one unit."
        )
    n, y = len(first.X), None if first.y is None else np.concatenate([first.y, second.y])
    if y is not None and any(isinstance(label, str) for label in y.ravel()):
        y = np.array([as_text(label) or None for label in y], dtype=object)  # one file may have only numbered classes
    decision = Decision("test_file", f"The last {len(second.X)} samples are the test set, from {second.source}.")
    return replace(
        first,
        X=np.vstack([first.X, second.X]),
        y=y,
        unit=first.unit or second.unit,
        fields=_fields(first, second),
        notes=first.notes + second.notes,
        decisions=[*first.decisions, decision],
        describe_gap=lambda row, place: (
            first.describe_gap(row, place) if row < n else second.describe_gap(row - n, place)
        ),
    )


def _fields(first: Reading, second: Reading) -> pd.DataFrame:
    """A field that only one file has is missing in the other's rows, unless it has a role."""
    ours, theirs = first.fields.assign(**{TEST: False}), second.fields.assign(**{TEST: True})
    for frame, reading in ((ours, first), (theirs, second)) if (IDS in ours) != (IDS in theirs) else ():
        frame[IDS] = frame.get(IDS, [f"{reading.source}, sample {row + 1}" for row in range(len(frame))])
    # A label in both files may be one sample measured twice, or each file may number its groups from 1.
    if GROUPS in ours and (shared := set(first.groups) & set(second.groups)):
        warnings.warn(
            f"{len(shared)} groups are in both {first.source} and {second.source}: {listed(sorted(shared), 3)}. Those "
            "of the `test_file` are treated as separate groups. If they are the same samples, the test error describes "
            "new measurements of known samples, not new samples.",
            stacklevel=6,
        )
        theirs[GROUPS] = [f"{group} (test file)" if group in shared else group for group in second.groups]
    if BATCHES in ours and BATCHES not in theirs:
        theirs[BATCHES] = second.source
    return pd.concat([ours, theirs], ignore_index=True)
