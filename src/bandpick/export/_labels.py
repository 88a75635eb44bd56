"""The fields of a document that name things, checked."""

from typing import Any

import numpy as np
import pandas as pd

from bandpick.data import Columns
from bandpick.export.steps import count, indices, numbers

MOST_CLASSES, LONGEST_NAME = 10_000, 1_000


def read_columns(document: dict[str, Any]) -> Columns:
    """Return the columns of the raw spectrum."""
    n_columns, axis, unit = int(document["n_columns"]), document["axis"], document["unit"]
    return Columns(
        n_columns,
        None if axis is None else numbers("axis", axis, (n_columns,)),
        None if unit is None else _checked("unit", [unit], 1)[0],
        None if document["feature_names"] is None else _checked("feature_names", document["feature_names"], n_columns),
    )


def read_bands(document: dict[str, Any], columns: Columns) -> Any:
    """Return the labels of the chosen bands. Those of filters are their centres."""
    bands = _checked("bands", document["bands"], len(document["bands"]), (str, int, float))
    return np.array(bands, dtype=float if document["filters"] else columns.labels.dtype)


def read_outputs(document: dict[str, Any], n_outputs: int) -> tuple[list[str] | None, Any]:
    """Return the names of the targets, and the classes as an array or None."""
    targets, classes = document["targets"], document["classes"]
    if classes is not None:
        count("the number of classes", n_outputs, 1, MOST_CLASSES)
        classes = np.array(_checked("classes", classes, n_outputs, (str, int, float)))
    return None if targets is None else _checked("targets", targets, n_outputs if classes is None else 1), classes


def read_filters(document: dict[str, Any]) -> pd.DataFrame | None:
    """Return the `centre` and `fwhm` of each filter, and its `name` if it is a band of a real sensor."""
    if not (filters := document["filters"]):
        return None
    table = {name: numbers(name, [entry[name] for entry in filters], (len(filters),)) for name in ("centre", "fwhm")}
    names = (
        {"name": _checked("name", [entry["name"] for entry in filters], len(filters))} if "name" in filters[0] else {}
    )
    return pd.DataFrame(table | names)


def read_legend(document: dict[str, Any]) -> dict[Any, dict[str, Any]] | None:
    """Return the code and the colour that each class has in a map."""
    if (entries := document.get("legend")) is None:
        return None
    codes = indices(
        "a class's code", [entry["code"] for entry in entries], (len(document["classes"]),), 2**32, -(2**31)
    )
    colours = (e["colour"] and indices("a class's colour", e["colour"], (3,), 256).tolist() for e in entries)
    styles = ({"code": code, "colour": rgb or None} for code, rgb in zip(codes.tolist(), colours, strict=True))
    return dict(zip(document["classes"], styles, strict=True))


def _checked(field: str, labels: Any, length: int, kinds: tuple[type, ...] = (str,)) -> list[Any]:
    if not isinstance(labels, list) or len(labels) != length:
        raise ValueError(f"{field} must be a list of {length}")
    if not all(isinstance(label, kinds) and len(str(label)) <= LONGEST_NAME for label in labels):
        raise ValueError(f"{field} must hold names of at most {LONGEST_NAME:,} characters")
    return labels
