"""Append the samples of a second file as the fixed test set."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._cell_text import as_text
from bandpick.data._columns import Columns
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST
from bandpick.data._messages import listed
from bandpick.data.tables._named_columns import NamedColumns
from bandpick.data.tables._reading import TableReading, check_complete
from bandpick.data.tables._request import TableRequest
from bandpick.data.tables._samples import features_of, read_samples
from bandpick.data.tables._sources import named_columns_of


def with_test_file(first: TableReading, asked: TableRequest) -> TableReading:
    second = _read_like(first, asked)
    if first.unit and second.unit and first.unit != second.unit:
        raise ValueError(
            f"The axis of the `test_file` {second.source} is in {second.unit}, but that of {first.source} is in "
            f"{first.unit}. Export both in one unit."
        )
    if first.feature_names is None:
        check_complete(second.columns.main, second.feature_places, second.X)
    first.columns.main.decide("test_file", f"The last {len(second.X)} samples are the test set, from {second.source}.")
    return replace(
        first,
        X=np.vstack([first.X, second.X]),
        unit=first.unit or second.unit,
        notes=first.notes + second.notes,
        y=None if first.y is None else _targets(first.y, second.y),
        fields=_fields(first, second),
    )


def _fields(first: TableReading, second: TableReading) -> pd.DataFrame:
    """A field that only one file has is missing in the other's rows, unless it has a role."""
    ours, theirs = first.fields.assign(**{TEST: False}), second.fields.assign(**{TEST: True})
    if IDS in ours or IDS in theirs:
        ours[IDS], theirs[IDS] = _ids(first), _ids(second)
    if GROUPS in ours:
        theirs[GROUPS] = _own_groups(first, second)
    if BATCHES in ours and BATCHES not in theirs:
        theirs[BATCHES] = second.source
    return pd.concat([ours, theirs], ignore_index=True)


def _read_like(first: TableReading, asked: TableRequest) -> TableReading:
    """`ignore` and `axis_range` have chosen among the first file's columns, and need not fit the second."""
    asked = replace(
        asked,
        path=Path(asked.test_file).expanduser(),
        target=asked.target or first.target_names or [],
        classes=first.classes,
        ignore=[],
        axis_range=None,
    )
    columns = named_columns_of(replace(asked, targets_from=None))
    # Both files may number their samples from 1, so the first file's reference values must not replace the second's.
    has_own_targets = all(columns.has(name) and first.columns.main.find(name) is None for name in asked.target)
    if asked.targets_from is not None and not has_own_targets:
        columns = named_columns_of(asked)
    if asked.batch is not None and not columns.has(asked.batch):
        asked = replace(asked, batch=None)
    return read_samples(asked, columns, (_matching_places(first, asked, columns), first.axis))


def _matching_places(first: TableReading, asked: TableRequest, columns: NamedColumns) -> list[int]:
    main, n_features = columns.main, first.X.shape[1]
    wanted = Columns(n_features, first.axis, first.unit, first.feature_names)
    mismatch = f"The `test_file` {main.source} does not have the features of {first.source}."
    if not wanted.are_labelled:
        if len(main.labels) != len(first.columns.main.labels):
            raise ValueError(f"{mismatch} It has {len(main.labels)} columns, not {len(first.columns.main.labels)}.")
        return first.feature_places
    offered = list(range(len(main.labels)))
    if first.axis is not None and main.families:
        offered = features_of(asked, columns, set())[0] if asked.features else list(main.families[0])
    positions = {place: position for family in main.families for place, position in family.items()}
    labels = [main.labels[place] if first.axis is None else positions.get(place, "") for place in offered]
    try:
        return [offered[found] for found in wanted.locate(np.arange(n_features), labels)]
    except ValueError as error:
        raise ValueError(f"{mismatch} {error} Keep the shared ones with `axis_range` or `features`.") from None


def _targets(first: Any, second: Any) -> Any:
    y = np.concatenate([first, second])
    if not any(isinstance(label, str) for label in y.ravel()):
        return y
    texts = [as_text(label) or None for label in y]  # a file whose classes are all numbered gave them as numbers
    return np.array(texts, dtype=object)


def _ids(reading: TableReading) -> Any:
    numbered = [f"{reading.source}, sample {row + 1}" for row in range(len(reading.X))]
    return np.array(numbered, dtype=object) if reading.ids is None else reading.ids


def _own_groups(first: TableReading, second: TableReading) -> Any:
    """A label in both files may be one sample measured twice, or each file may number its groups from 1."""
    shared = set(first.groups) & set(second.groups)
    if shared:
        warnings.warn(
            f"{len(shared)} groups are in both {first.source} and {second.source}: "
            f"{listed(sorted(shared), 3)}. Those of the `test_file` are treated as separate groups. If they are the "
            "same samples, the test error describes new measurements of known samples, not new samples.",
            stacklevel=6,
        )
    return np.array([f"{group} (test file)" if group in shared else group for group in second.groups], dtype=object)
