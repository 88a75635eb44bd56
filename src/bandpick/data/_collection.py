"""What the other columns of a file say about how its rows were collected."""

import re

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data._dataset import Dataset
from bandpick.data._dates import dates_in

SAMPLE = "sample|specimen|id|group|subject|patient|animal|plot|polygon|parcel|probe|muestra|amostra|échantillon"
BATCH = (
    "batch|lot|charge|lote|year|yr|jahr|année|año|season|harvest|vintage|campaign|session|site|location|farm|orchard|"
    "region|country|origin|supplier|factory|instrument|inst|device|spectrometer|scanner|sensor|unit|operator|lab|"
    "laboratory|experiment|trial|study|plate|tray"
)
TIME = "date|datetime|time|timestamp|day|doy|week|month|datum|fecha"
_EAST, _NORTH = "longitude|lon|long|lng|easting|x", "latitude|lat|northing|y"
_FIRST_POINT = r"\[\s*(-?[\d.]+(?:[eE]-?\d+)?)\s*,\s*(-?[\d.]+(?:[eE]-?\d+)?)"  # of a GeoJSON geometry


def own_columns(dataset: Dataset) -> dict[str, pd.Series]:
    """The fields that came from the user's file. Ours start with a point."""
    return {str(name): column for name, column in dataset.fields.items() if not str(name).startswith(".")}


def says(name: str, words: str) -> bool:
    """Whether a word of the name is one of these: `HarvestYear` says year, but `location_group` is no batch."""
    parts = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    is_sample = words == BATCH and parts[-1:] == ["group"]
    return not is_sample and any(re.fullmatch(f"(?:{words})(?:e?s)?", part) for part in parts)


def is_measured(column: pd.Series) -> bool:
    """Whether it holds fractions, as a lab value does and a label or a running number does not."""
    return column.dtype.kind == "f" and bool((column.dropna() % 1).any())


def times(dataset: Dataset) -> dict[str, pd.Series]:
    """The columns that give every row a time, as dates or as numbers."""
    found = {}
    for name, column in own_columns(dataset).items():
        if column.dtype.kind not in "Mbiuf":
            column = _as_dates(column, name)
        if (column.dtype.kind == "M" or says(name, TIME)) and column.notna().mean() > 0.9:
            found[name] = column.ffill().bfill()
    return found


def _as_dates(column: pd.Series, name: str) -> pd.Series:
    """Text that is no dates stays as it is. Under a name that says time, a few cells may be something else."""
    texts = column.astype(str).astype(object).where(column.notna(), None)
    if (dates := dates_in(texts, name, np.zeros(len(column)), None)) is not None:
        return pd.Series(dates, column.index)
    if says(name, TIME):
        return pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True).dt.tz_localize(None)
    return column


def coordinates(dataset: Dataset) -> Floats | None:
    """East and north of each row, on one scale; None unless nearly every row has them."""
    columns = {name: column for name, column in own_columns(dataset).items() if column.dtype.kind in "iuf"}
    east, north = ([column for name, column in columns.items() if says(name, words)] for words in (_EAST, _NORTH))
    if east and north:
        frame = pd.concat([east[0], north[0]], axis=1)
    elif ".geo" in dataset.fields:
        frame = dataset.fields[".geo"].astype(str).str.extract(_FIRST_POINT)
    else:
        return None
    if frame.notna().all(axis=1).mean() <= 0.9:
        return None
    places = frame.astype(float).ffill().bfill().to_numpy(copy=True)
    if (np.abs(places) <= [360, 90]).all():  # degrees of longitude are shorter away from the equator
        places[:, 0] *= np.cos(np.radians(places[:, 1].mean()))
    return places
