"""The facts that show whether a file was read as its owner meant."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bandpick.data._messages import Decision
from bandpick.data._reading import Reading
from bandpick.data._series import gaps_by_date


def overview(reading: Reading) -> dict[str, Any]:
    """Describe a reading in values that JSON can hold. Samples are counted from 1."""
    missing = np.isnan(reading.X)
    row, column = np.unravel_index(missing.argmax(), missing.shape)
    replicates = None if missing.any() else [(rows + 1).tolist() for rows in reading.dataset().worrying_replicates()]
    decisions = [decision._asdict() for decision in _decisions(reading)]
    return {
        "source": reading.source,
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
        "first_missing": reading.place_of(int(row), int(column)) if missing.any() else None,
        "gaps_by_date": reading.origin.clouds if reading.origin else gaps_by_date(reading.X, reading.feature_names),
        "ids": None if reading.ids is None else reading.ids.tolist(),
        "targets": reading.target_names,
        "classes": reading.classes,
        "n_groups": None if reading.groups is None else len(set(reading.groups)),
        "other_columns": list(reading.other_columns()),
        "likely_replicates": replicates,
    }


def _decisions(reading: Reading) -> Iterator[Decision]:
    yield from reading.decisions()
    first, last = reading.labels[0], reading.labels[-1]
    kind = "named columns" if reading.axis is None else "columns on the axis"
    yield Decision("features", f"The features are {len(reading.labels)} {kind}, from {first!r} to {last!r}.")
    if reading.target_names:
        yield Decision("classes", f"The target holds {'classes' if reading.classes else 'quantities'}.")
