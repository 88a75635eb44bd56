"""The facts that show whether a file was read as its owner meant."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bandpick.data._cells import NO_LABEL
from bandpick.data._columns import Roles
from bandpick.data._samples import Reading
from bandpick.data._table import Decision, Table


def overview(reading: Reading) -> dict[str, Any]:
    """Describe a reading in values that JSON can hold. Samples are counted from 1."""
    main, missing = reading.columns.main, np.isnan(reading.X)
    row, column = np.unravel_index(missing.argmax(), missing.shape)
    replicates = None if missing.any() else [(rows + 1).tolist() for rows in reading.dataset().worrying_replicates()]
    decisions = [decision._asdict() for decision in _decisions(reading)]
    return {
        "source": main.source,
        "notes": [decision["text"] for decision in decisions],
        "decisions": decisions,
        "n_samples": len(reading.X),
        "n_features": reading.X.shape[1],
        "axis": None if reading.axis is None else reading.axis.tolist(),
        "unit": reading.unit,
        "features": reading.labels,
        "min": None if missing.all() else float(np.nanmin(reading.X)),
        "max": None if missing.all() else float(np.nanmax(reading.X)),
        "first_values": [None if np.isnan(value) else float(value) for value in reading.X[0, :5]],
        "n_missing": int(missing.sum()),
        "first_missing": _place(reading, int(row), int(column)) if missing.any() else None,
        "ids": None if reading.ids is None else reading.ids.tolist(),
        "targets": reading.target_names,
        "classes": reading.classes,
        "n_groups": None if reading.groups is None else len(set(reading.groups)),
        "other_columns": list(_other_columns(reading)),
        "likely_replicates": replicates,
    }


def _decisions(reading: Reading) -> Iterator[Decision]:
    columns = reading.columns
    main = columns.main
    yield from (Decision(None, note) for note in main.notes)
    yield from main.decisions
    if reading.of_scene is None:
        yield _id_decision(columns)
    first, last = reading.labels[0], reading.labels[-1]
    kind = "named columns" if reading.axis is None else "columns on the axis"
    yield Decision("features", f"The features are {len(reading.labels)} {kind}, from {first!r} to {last!r}.")
    if reading.target_names:
        yield Decision("classes", f"The target holds {'classes' if reading.classes else 'quantities'}.")


def _id_decision(columns: Roles) -> Decision:
    if columns.id_place is not None:
        return Decision("id_column", f"The ids are in the column {columns.main.names[columns.id_place]!r}.")
    return Decision("id_column", "The ids go by the name 'id'." if columns.ids else "No column holds ids.")


def _place(reading: Reading, row: int, feature: int) -> str:
    main = reading.columns.main
    if row < len(main.cells):
        return main.where(row, reading.feature_places[feature])
    return f"the test file, sample {row - len(main.cells) + 1} ({reading.labels[feature]!r})"


def _other_columns(reading: Reading) -> Iterator[dict[str, Any]]:
    columns, features = reading.columns, set(reading.feature_places)
    for table in (columns.main, *columns.preferred, *columns.others):
        is_main = table is columns.main
        names, id_place = table.names, columns.id_column_of(table)
        for place in columns.named(table, unlabelled=True):
            if (place not in features) if is_main else (place != id_place):
                role = reading.roles.get(names[place], "id" if is_main and place == columns.id_place else None)
                origin = None if is_main else table.source
                yield {"name": names[place], "role": role, "table": origin} | _contents(table, place)


def _contents(table: Table, place: int) -> dict[str, Any]:
    values, is_text = (array.ravel() for array in table.parsed([place]))
    known = pd.Series(values).dropna()
    if len(known) and not is_text.any():
        facts = {"min": float(known.min()), "max": float(known.max())}
    else:
        known = pd.Series([text for text in table.texts(place) if text not in NO_LABEL], dtype=object)
        facts = {"examples": known.unique()[:5].tolist()}
    return {"n_distinct": known.nunique(), "n_missing": len(values) - len(known)} | facts
