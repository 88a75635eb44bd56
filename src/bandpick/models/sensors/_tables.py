"""From what the user gives as `sensor` to its bands: a name, a table of centres and widths, or response curves."""

import re
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandpick._arrays import Floats
from bandpick.data import positions_of, read_table
from bandpick.models.sensors._bands import MeasuredPassband, Passband
from bandpick.models.sensors._catalogue import SENSORS, USUAL
from bandpick.models.sensors._units import converted, unit_named

ALL_BANDS = ":all"  # after the name of a sensor
_WIDTH = re.compile(r"fwhm|width")
_CENTRE = re.compile(r"cent(re|er|ral)|cwl|peak")
_POSITION = re.compile(r"wave|lambda|λ|(?<![a-z])(wl|wvl)(?![a-z])|^\W*(nm|[uµμ]m|cm-1)\W*$")
_NAME = re.compile(r"band|name|channel|filter")
_LAYOUTS = (
    "A sensor's table has either the columns band, centre and fwhm, or a column of wavelengths and one column of "
    "responses per band."
)


class SensorBands(NamedTuple):
    name: str
    bands: list[Passband]
    unit: str | None
    unused: dict[str, str]  # the kind of each band that is offered only if the user asks for it

    def without_unused(self) -> "SensorBands":
        return self._replace(bands=[band for band in self.bands if band.name not in self.unused])


def sensor_table(sensor: Any) -> str | pd.DataFrame:
    """What stands for a sensor without any file: its name as `SENSORS` spells it, or else its table."""
    if isinstance(sensor, pd.DataFrame):
        return sensor
    if not isinstance(sensor, str | PathLike):
        raise TypeError(f"`sensor` must be a name, a DataFrame or a path, not {type(sensor).__name__}.")
    if isinstance(sensor, str) and (name := sensor.removesuffix(ALL_BANDS)) in SENSORS:
        return SENSORS[name].attrs["name"] + sensor.removeprefix(name)
    if not Path(sensor).expanduser().is_file():
        raise ValueError(f"{str(sensor)!r} is neither a file nor a known sensor. The known ones: {', '.join(SENSORS)}.")
    reading = read_table(sensor, features="*", samples_in="rows")
    table = pd.DataFrame(reading.X, index=reading.ids, columns=reading.labels)
    table.attrs = {"name": Path(sensor).name, "unit": reading.unit}
    return table


def read_sensor(sensor: Any) -> SensorBands:
    """The bands of a name in `SENSORS`, of a frame, or of the table in a file."""
    table = SENSORS[found.removesuffix(ALL_BANDS)] if isinstance(found := sensor_table(sensor), str) else found
    name = table.attrs.get("name", "the sensor")
    if table.empty:
        raise ValueError(f"The table of {name} is empty. {_LAYOUTS}")
    width = _find(table, _WIDTH)
    bands, unit = _curves(table) if width is None else _passbands(table, width)
    names = pd.Index([band.name for band in bands])
    if names.has_duplicates:
        raise ValueError(f"Two bands of {name} are called {names[names.duplicated()][0]!r}. Give each its own name.")
    kinds = table.set_index("band")["kind"] if isinstance(found, str) and not found.endswith(ALL_BANDS) else {}
    unused = {str(band): kind for band, kind in kinds.items() if kind != USUAL}
    return SensorBands(name, bands, unit or table.attrs.get("unit"), unused)


def _passbands(table: pd.DataFrame, width: int) -> tuple[list[Passband], str | None]:
    centre = _find(table, _CENTRE, width)
    centre = _find(table, _POSITION, width) if centre is None else centre
    if centre is None:
        raise ValueError(f"The sensor's table has widths, but no column of centres. {_LAYOUTS}")
    centres, widths = (_numbers(table.iloc[:, column]) for column in (centre, width))
    if (column := _find(table, _NAME, width, centre)) is not None:
        names = [_text(name) for name in table.iloc[:, column]]
    else:
        names = [_text(name) for name in (centres if table.index.dtype.kind == "i" else table.index)]
    if not (sound := (centres > 0) & (widths > 0)).all():
        raise ValueError(f"The sensor's band {names[sound.argmin()]!r} needs a positive centre and a positive width.")
    unit, width_unit = (unit_named(str(table.columns[column])) for column in (centre, width))
    if unit and width_unit and unit != width_unit:
        if "cm-1" in (unit, width_unit):
            raise ValueError(f"The sensor's centres are in {unit}, but its widths in {width_unit}. Use one unit.")
        widths = converted(widths, width_unit, unit)
    return [Passband(*band) for band in zip(names, centres.tolist(), widths.tolist(), strict=True)], unit


def _curves(table: pd.DataFrame) -> tuple[list[Passband], str | None]:
    """The wavelengths may be a column, the index, or the header of a table with one row per band."""
    if (column := _find(table, _POSITION)) is not None:
        table = table.set_index(table.columns[column])
    elif table.index.dtype.kind not in "fiu" or table.index[0] in (0, 1):  # the index holds names, or counts the rows
        positions = positions_of(table.columns)
        on_axis = ~np.isnan(positions)
        if on_axis.sum() <= max(len(table), 2):
            raise ValueError(f"The sensor's table has no wavelengths. {_LAYOUTS}")
        names = table.index if on_axis.all() else table.iloc[:, on_axis.argmin()]
        header = pd.Index(positions[on_axis], name=table.columns[on_axis][0])
        table = pd.DataFrame(table.loc[:, on_axis].to_numpy().T, header, list(names))
    positions = _numbers(table.index.to_series(name="wavelength"))
    if np.isnan(positions).any() or len(np.unique(positions)) < len(positions) or table.empty:
        raise ValueError(f"Each row of the sensor's table needs a wavelength of its own, and responses. {_LAYOUTS}")
    order = np.argsort(positions)
    bands = [_curve(_text(name), positions[order], _numbers(response)[order]) for name, response in table.items()]
    return bands, unit_named(str(table.index.name))


def _curve(name: str, positions: Floats, response: Floats) -> Passband:
    known = ~np.isnan(response)
    if known.sum() < 2 or response[known].max() <= 0:
        raise ValueError(f"The sensor's band {name!r} has no positive response. Give it on a linear scale, or drop it.")
    # Measured curves dip slightly below zero, which is noise.
    return MeasuredPassband.of_curve(name, positions[known], np.maximum(response[known], 0))


def _find(table: pd.DataFrame, pattern: re.Pattern[str], *taken: int) -> int | None:
    """The first column whose label matches."""
    matches = (column for column, label in enumerate(table.columns) if pattern.search(str(label).lower()))
    return next((column for column in matches if column not in taken), None)


def _numbers(cells: pd.Series) -> Floats:
    values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (bad := ~np.isfinite(values) & cells.notna().to_numpy()).any():
        raise ValueError(f"The column {cells.name!r} of the sensor's table holds '{cells[bad].iloc[0]}', not a number.")
    return values


def _text(name: Any) -> str:
    return f"{name:g}" if isinstance(name, float) else str(name)
