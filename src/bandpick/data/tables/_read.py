"""Read the samples of a file or folder of tables, or only their features."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from bandpick.data._cleaning import cleaned
from bandpick.data._columns import Columns
from bandpick.data.tables._features import unit_of
from bandpick.data.tables._reading import TableReading, check_complete
from bandpick.data.tables._request import TableRequest
from bandpick.data.tables._samples import features_of, read_samples
from bandpick.data.tables._sources import named_columns_of
from bandpick.data.tables._test_file import with_test_file


def read_tables(asked: TableRequest) -> TableReading:
    reading = read_samples(asked, named_columns_of(asked))
    reading = reading if asked.test_file is None else with_test_file(reading, asked)
    columns = Columns(len(reading.labels), reading.axis, reading.unit, reading.feature_names)
    X, y, notes = cleaned(reading.X, reading.y, columns, reading.classes)
    for note in notes:
        reading.columns.main.decide(None, note)
    return replace(reading, X=X, y=y, notes=reading.notes + notes)


class Inputs(NamedTuple):
    """The features of a file, for a model that may use only some of them."""

    frame: pd.DataFrame  # labelled by position, name or number; NaN where a cell holds no number
    ids: Any
    unit: str | None
    require: Callable[[Any], None]  # given numbers of columns of `frame`, refuses the first cell without a number


def read_features(asked: TableRequest) -> Inputs:
    """Read features without refusing gaps or text. Without an axis, every column but the ids is offered."""
    columns = named_columns_of(asked)
    main = columns.main
    if main.named and not main.families and not main.named_features and not asked.features:
        asked = replace(
            asked, features=[label for label, count in Counter(main.labels).items() if label and count == 1]
        )
    places, axis = features_of(asked, columns, set())
    labels = axis if axis is not None else [main.labels[place] for place in places] if main.named else None

    def require(numbers: Any) -> None:
        needed = [places[number] for number in numbers]
        main.floats(needed)
        check_complete(main, needed, frame.to_numpy()[:, list(numbers)])

    values = main.parsed(places)[0]
    if axis is None and main.named:  # a date is all zero only if the bands that were not asked for are too
        whole = main.parsed(range(len(main.labels)))[0]
        values = cleaned(whole, None, Columns(len(main.labels), names=main.labels), False).X[:, places]
    frame = pd.DataFrame(values, columns=labels)
    return Inputs(frame, columns.sample_ids, asked.unit or (None if axis is None else unit_of(main, places)), require)
