"""Take the features, targets and groups of the samples from their tables."""

from typing import Any

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import visible
from bandpick.data._choices import in_axis_range, rows_of_test
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST, distinctly_labelled
from bandpick.data.formats import Table
from bandpick.data.tables._features import choose_features, unit_of
from bandpick.data.tables._named_columns import AlignedColumn, NamedColumns
from bandpick.data.tables._reading import TableReading
from bandpick.data.tables._request import TableRequest


def features_of(asked: TableRequest, columns: NamedColumns, taken: set[int]) -> tuple[list[int], Floats | None]:
    """Return the places of the feature columns, and their positions on the axis. `taken` have other roles."""
    main = columns.main
    taken = taken | (set() if columns.id_place is None else {columns.id_place})
    places, axis = choose_features(main, taken, asked.features, asked.ignore)
    if asked.axis_range is not None:
        places, axis = _inside(places, axis, asked.axis_range, main)
    _check_distinct(main, places, axis)
    return places, axis


def read_samples(
    asked: TableRequest, columns: NamedColumns, features: tuple[list[int], Floats | None] | None = None
) -> TableReading:
    """Read the samples. `features` gives the places and positions of the feature columns if they are already known."""
    main, path = columns.main, asked.path
    targets = [columns.get(name, "target") for name in asked.target or _only_target(columns)]
    y, classes = _targets(targets, asked.classes)
    group = None if asked.group is None else columns.get(asked.group, "group")
    batch = None if asked.batch is None else columns.get(asked.batch, "batch")
    test = None if asked.test is None else columns.get(asked.test.partition("=")[0], "test")
    given = [(group, "group"), (batch, "batch"), (test, "test"), *((column, "target") for column in targets)]
    roles = {column.label: role for column, role in given if column is not None}
    taken = {place for label in roles if (place := main.find(label)) is not None}
    places, axis = features or features_of(asked, columns, taken)
    X = main.floats(places, ", or set `decimal` or `ignore`")
    unit = asked.unit or (None if axis is None else unit_of(main, places))
    target_names = [column.label for column in targets]
    per_row = {
        IDS: columns.sample_ids,
        GROUPS: None if group is None else _filled(group, main, "group"),
        BATCHES: None if batch is None else _filled(batch, main, "batch"),
        TEST: None if test is None else rows_of_test(test.texts(), str(asked.test)),
    }
    per_row |= distinctly_labelled(
        (other.label, other.field()) for other in columns.other_columns(places, target_names)
    )
    labels = [main.labels[place] for place in places]
    return TableReading(
        name=asked.name or visible(path.resolve().name if path.is_dir() else path.stem),
        source=main.source,
        X=X,
        labels=labels,
        axis=axis,
        unit=unit,
        feature_names=labels if axis is None and main.named else None,
        y=y,
        classes=classes,
        target_names=target_names or None,
        fields=pd.DataFrame({label: values for label, values in per_row.items() if values is not None}, range(len(X))),
        columns=columns,
        feature_places=places,
        roles=roles,
        notes=_notes(main),
        legend=None,
    )


def _notes(table: Table) -> list[str]:
    """The verdict repeats the decisions that changed the number of samples."""
    texts = [text for option, text in table.decisions if option == "all_rows"]
    if table.is_long and table.named_features:
        texts += [text for option, text in table.decisions if option in ("samples_in", "channel_column")]
    return [f"{table.source}: {text}" for text in texts]


def _only_target(columns: NamedColumns) -> list[str]:
    """A second file with a single column leaves no choice."""
    found = [
        table.labels[place]
        for table in columns.preferred
        for place in columns.named(table)
        if place != columns.id_column_of(table)
    ]
    return found if len(found) == 1 else []


def _targets(targets: list[AlignedColumn], classes: bool | None) -> tuple[Any, bool]:
    classes = (
        False if classes is None and len(targets) > 1 and all(c.table.numeric[c.place] for c in targets) else classes
    )
    values = [column.target(classes) for column in targets]
    if len(values) < 2:
        return (values[0], values[0].dtype == object) if values else (None, False)
    if labelled := [column.label for column, value in zip(targets, values, strict=True) if value.dtype == object]:
        raise ValueError(f"{labelled[0]!r} holds classes, so it must be the only `target`.")
    return np.column_stack(values), False


def _filled(column: AlignedColumn, main: Table, option: str) -> Any:
    labels = column.texts()
    if (missing := pd.isna(labels)).any():
        row = column.rows[missing.argmax()]
        place = (
            column.table.where(row, column.place) if row >= 0 else f"Spectrum {missing.argmax() + 1} of {main.source}"
        )
        raise ValueError(f"{place} has no `{option}`. Give every row one.")
    return labels


def _inside(places: list[int], axis: Floats | None, ranges: Any, table: Table) -> tuple[list[int], Floats]:
    if axis is None:
        raise ValueError(f"{table.source} has no axis for `axis_range`. Choose columns with `features`.")
    kept = in_axis_range(axis, ranges)
    return np.array(places)[kept].tolist(), axis[kept]


def _check_distinct(table: Table, places: list[int], axis: Floats | None) -> None:
    labels = [table.labels[place] for place in places]
    if (repeated := pd.Index(labels if axis is None else axis).duplicated()).any():
        raise ValueError(f"{table.source} has two features at {labels[repeated.argmax()]!r}. Rename or remove one.")
