"""Take the features, targets and fields of the samples from their tables."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._cell_text import visible
from bandpick.data._choices import rows_of_test
from bandpick.data._cleaning import cleaned
from bandpick.data._columns import Columns
from bandpick.data._fields import BATCHES, GROUPS, IDS, TEST, distinctly_labelled
from bandpick.data._messages import Decision
from bandpick.data._reading import Reading, check_complete
from bandpick.data.formats import Table
from bandpick.data.tables._features import choose_features, unit_of
from bandpick.data.tables._named_columns import NamedColumns
from bandpick.data.tables._request import TableRequest
from bandpick.data.tables._test_file import appended, columns_of_test, matching_places


def read_tables(asked: TableRequest) -> Reading:
    columns = NamedColumns(asked)
    asked = replace(asked, target=asked.target or columns.only_target())
    roles = [*asked.target, asked.group, asked.batch, asked.test and asked.test.partition("=")[0]]
    taken = {columns.id_place, *(columns.main.find(name) for name in roles if name)}
    places, axis = choose_features(columns.main, taken, asked)
    reading = _samples(asked, columns, places, axis)
    if asked.test_file is not None:
        asked, theirs = columns_of_test(replace(asked, classes=reading.classes), columns)
        places = matching_places(reading, places, columns.main, theirs.main, asked)
        reading = appended(reading, _samples(asked, theirs, places, axis))
    described = Columns(len(places), axis, names=reading.feature_names)
    X, y, notes = cleaned(reading.X, reading.y, described, reading.classes)
    decisions = reading.decisions + [Decision(None, note) for note in notes]
    return replace(reading, X=X, y=y, notes=reading.notes + notes, decisions=decisions)


def _samples(asked: TableRequest, columns: NamedColumns, places: list[int], axis: Floats | None) -> Reading:
    main, path = columns.main, asked.path
    targets = [columns.get(name, "target") for name in asked.target]
    values = [column.target(asked.classes, is_alone=len(targets) == 1) for column in targets]
    roles = dict.fromkeys((column.label for column in targets), "target")
    per_row = {} if columns.ids is None else {IDS: columns.ids}
    for option, label in {"group": GROUPS, "batch": BATCHES, "test": TEST}.items():
        if (given := getattr(asked, option)) is not None:
            column = columns.get(given.partition("=")[0] if label == TEST else given, option)
            per_row[label] = rows_of_test(column.texts(), given) if label == TEST else column.labels(option)
            roles.setdefault(column.label, option)
    others = [column for column in columns.joined(places) if roles.get(column.label) != "target"]
    per_row |= distinctly_labelled((column.label, column.field(asked.date_order)) for column in others)
    labels = [main.labels[place] for place in places]
    # The verdict repeats the decisions that changed the number of samples.
    repeated = ["all_rows", *["samples_in", "channel_column"] * bool(main.named_features)]
    return Reading(
        name=asked.name or visible(path.resolve().name if path.is_dir() else path.stem),
        X=main.floats(places, ", or set `decimal` or `ignore`"),
        axis=axis,
        unit=asked.unit or (None if axis is None else unit_of(main, places)),
        feature_names=labels if axis is None and main.named else None,
        y=np.column_stack(values) if len(values) > 1 else next(iter(values), None),
        classes=any(value.dtype == object for value in values),
        target_names=[column.label for column in targets] or None,
        fields=pd.DataFrame(per_row, range(len(main.cells))),
        notes=[f"{main.source}: {text}" for option, text in main.decisions if option in repeated],
        source=main.source,
        labels=labels,
        decisions=[*(Decision(None, note) for note in main.notes), *main.decisions],
        describe_gap=partial(_describe_gap, main, places),
        other_columns=partial(columns.described, places, roles),
    )


def _describe_gap(table: Table, places: list[int], row: int, feature: int) -> str:
    value = table.cells.values[row, places[feature]]
    fault = "has no value" if np.isnan(value) else f"holds {value:.10g}, a mark for missing data"
    return f"{table.where(row, places[feature])} {fault}"


class Inputs(NamedTuple):
    """The features of a file, for a model that may use only some of them."""

    frame: pd.DataFrame  # labelled by position, name or number; NaN where a cell holds no number
    ids: Any
    unit: str | None
    require: Callable[[Any], None]  # given numbers of columns of `frame`, refuses the first cell without a number


def read_features(asked: TableRequest) -> Inputs:
    """Read features without refusing gaps or text. Without an axis, every column but the ids is offered."""
    columns = NamedColumns(asked)
    main = columns.main
    if main.named and not main.families and not main.named_features and not asked.features:
        asked = replace(asked, features=tuple(label for label, n in Counter(main.labels).items() if label and n == 1))
    places, axis = choose_features(main, {columns.id_place}, asked)
    if axis is None and main.named:  # a date is all zero only if the bands that were not asked for are too
        whole, labels = main.parsed(range(len(main.labels)))[0], [main.labels[place] for place in places]
        values = cleaned(whole, None, Columns(len(main.labels), names=main.labels), False).X[:, places]
        frame = pd.DataFrame(values, columns=labels)
    else:
        frame = pd.DataFrame(main.parsed(places)[0], columns=axis)

    def require(numbers: Any) -> None:
        main.floats(needed := [places[number] for number in numbers])
        check_complete(frame.to_numpy()[:, list(numbers)], partial(_describe_gap, main, needed))

    return Inputs(frame, columns.ids, asked.unit or (None if axis is None else unit_of(main, places)), require)
