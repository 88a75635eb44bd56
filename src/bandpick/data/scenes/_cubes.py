"""NetCDF files and xarray objects. Each variable is read like a file with one band per date."""

from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.windows import Window

from bandpick.data._labels import names_an_axis, unit_in
from bandpick.data._messages import reading_as
from bandpick.data.scenes._extra import raster_extra
from bandpick.data.scenes._grid import Grid
from bandpick.data.scenes._rasters import RasterBand, SceneFile

_NAMES = {"X": ("x", "lon", "longitude", "easting"), "Y": ("y", "lat", "latitude", "northing")}


class CubeVariable(SceneFile):
    """A variable, with north at the top whichever way its coordinates run. xarray applies its scale and fill value."""

    def __init__(self, path: Path, cube: Any, name: str, is_alone: bool) -> None:
        array = cube[name]
        y, x = (_dimension(array, axis) for axis in "YX")
        (left, across), (top, down) = (_steps(array, dimension, path) for dimension in (x, y))
        is_placed = x in array.coords and y in array.coords
        if is_placed and down > 0:
            array, top, down = array.isel({y: slice(None, None, -1)}), top + down * array.sizes[y], -down
        if across < 0:
            array, left, across = array.isel({x: slice(None, None, -1)}), left + across * array.sizes[x], -across
        place = (Affine(across, 0, left, 0, down, top), _crs(cube, array, str(x))) if is_placed else ()
        super().__init__(path, Grid(array.sizes[y], array.sizes[x], *place))
        self._array, self._others = array.transpose(..., y, x), [one for one in array.dims if one not in (x, y)]
        self._places = list(product(*(range(array.sizes[one]) for one in self._others)))
        self.bands = [self._band(number, name, is_alone) for number in range(1, len(self._places) + 1)]
        self.names_its_bands = True

    def _band(self, number: int, name: str, is_alone: bool) -> RasterBand:
        words, days = [], []
        for dimension, index in zip(self._others, self._places[number - 1], strict=True):
            labels = self._array[dimension]
            label = labels.to_numpy()[index]
            if labels.dtype.kind == "M" or hasattr(label, "strftime"):
                days.append((pd.Timestamp(label) if labels.dtype.kind == "M" else label).strftime("%Y-%m-%d"))
            elif dimension in ("time", "t"):
                days.append(f"t{index + 1:02}")
            elif names_an_axis(dimension) and dimension in self._array.coords and len(self._others) == 1:
                return RasterBand(number, None, float(label), unit_in(labels.attrs.get("units", "")))
            elif len(labels) > 1 or labels.dtype.kind in "OU":
                words.append(str(label) if labels.dtype.kind in "OU" else f"band{index + 1}")
        return RasterBand(number, "_".join(([] if words and is_alone else [name]) + words + days))

    def _read(self, numbers: list[int], window: Window, raw: bool) -> NDArray[Any]:
        with reading_as("a cube", self.path):
            return np.stack([self._array[self._places[n - 1] + window.toslices()].to_numpy() for n in numbers])


def open_cube(source: Any, variable: str | None, stack: ExitStack) -> list[SceneFile]:
    """Return the variables that have rows and columns, or only the one that is named."""
    path, cube = (source, _opened(source, stack)) if isinstance(source, Path) else (Path("cube"), source)
    if not hasattr(cube, "data_vars"):
        cube = cube.to_dataset(name=str(cube.name or "value"))
    names = [name for name, array in cube.data_vars.items() if _dimension(array, "X") and _dimension(array, "Y")]
    if not names or (variable is not None and variable not in names):
        raise ValueError(
            f"{path.name} has no variable {f'{variable!r} ' if variable else ''}with the dimensions y and x, or "
            f"latitude and longitude. Its variables are {list(cube.data_vars)}, and its dimensions {list(cube.sizes)}."
        )
    names = names if variable is None else [variable]
    return [CubeVariable(path, cube, name, len(names) == 1) for name in names]


def _opened(path: Path, stack: ExitStack) -> Any:
    with path.open("rb") as file:
        is_classic = file.read(3) == b"CDF"
    with raster_extra():
        import xarray

        if not is_classic:
            import h5netcdf  # noqa: F401
    with reading_as("NetCDF", path):
        engine = "scipy" if is_classic else "h5netcdf"
        return stack.enter_context(xarray.open_dataset(path.resolve(), engine=engine, cache=False))


def _dimension(array: Any, axis: str) -> str | None:
    fitting = (one for one in array.dims if str(one).lower() in _NAMES[axis] or array[one].attrs.get("axis") == axis)
    return next(fitting, None)


def _steps(array: Any, dimension: Any, path: Path) -> tuple[float, float]:
    """Return the outer edge of the first pixel, and the step. Coordinates are those of the centres."""
    centres = array[dimension].to_numpy().astype(float)
    step = (centres[-1] - centres[0]) / max(len(centres) - 1, 1)
    if not step or np.abs(centres - centres[0] - step * np.arange(len(centres))).max() > 0.25 * abs(step):
        raise ValueError(f"The coordinates {dimension} of {path.name} are not evenly spaced. Resample it to a grid.")
    return centres[0] - step / 2, step


def _crs(cube: Any, array: Any, x: str) -> CRS | None:
    """Find it where the CF conventions, rioxarray or stackstac put it. Only text and codes are read, never a link."""
    mapping = array.attrs.get("grid_mapping") or array.encoding.get("grid_mapping")
    holders = [cube[name].attrs for name in (mapping, "spatial_ref", "crs") if name in cube.variables]
    for attributes in (*holders, array.attrs, cube.attrs):
        for text in (str(attributes.get(key, "")).strip() for key in ("crs_wkt", "spatial_ref", "crs")):
            if text.endswith("]"):
                return CRS.from_wkt(text)
            if (code := text.lower().rpartition("epsg:")[2]).isdecimal():
                return CRS.from_epsg(int(code))
    return CRS.from_epsg(4326) if x.lower().startswith("lon") else None
