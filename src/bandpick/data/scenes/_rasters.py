"""One file of a scene: what its bands are, and their values in a window."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from bandpick._arrays import Indices
from bandpick.data._labels import unit_in
from bandpick.data.scenes._arrays import open_array
from bandpick.data.scenes._files import envi_header
from bandpick.data.scenes._grid import Grid, extent_text
from bandpick.data.scenes._offline import open_raster

MAP_TAG = "BANDPICK_MAP"  # marks the maps that we write, and holds the version of their layout
# The lists in an ENVI header that need one entry per band.
_LISTS = {
    "bbl": "bad-band list",
    "wavelength": "list of wavelengths",
    "data gain values": "list of gains",
    "data offset values": "list of offsets",
    "data reflectance gain values": "list of reflectance gains",
    "data reflectance offset values": "list of reflectance offsets",
}
# A season may have more files than a process can hold open. Windows has no such low limit.
_MOST_OPEN = min(max(os.sysconf("SC_OPEN_MAX") // 2, 64), 2000) if hasattr(os, "sysconf") else 2000


class RasterBand(NamedTuple):
    """What a file says of one band. A value is the stored number times `scale`, plus `offset`."""

    number: int  # from 1
    description: str | None = None
    wavelength: float | None = None
    unit: str | None = None
    scale: float = 1.0
    offset: float = 0.0
    is_bad: bool = False

    @property
    def is_scaled(self) -> bool:
        return (self.scale, self.offset) != (1, 0)


class SceneFile:
    """Some bands on a grid of their own, which can be read on another."""

    def __init__(self, path: Path, grid: Grid) -> None:
        self.path, self.grid, self.block = path, grid, (1, grid.width)
        self.bands: list[RasterBand] = []
        self.tags: dict[str, str] = {}
        self.control_points: dict[str, Any] = {}  # what places it if it has no transform, as `rasterio.open` takes it
        self.nodata: float | None = None
        self.has_alpha = self.holds_integers = self.names_its_bands = False
        self._lookup: tuple[Indices, Indices] | None = None
        self._lock = Lock()

    def put_on(self, grid: Grid, owner: str) -> bool:
        """From now on read on `grid`, which is that of `owner`. Returns whether that takes resampling."""
        if grid.coincides_with(self.grid):
            return False
        if not grid.is_placed or not self.grid.is_placed:
            raise ValueError(
                f"{self.path.name} ({self.grid.height} x {self.grid.width} pixels) is not on the grid of {owner} "
                f"({grid.height} x {grid.width}), and {owner if self.grid.is_placed else self.path.name} has no "
                "coordinate reference system (CRS) to align them by. Assign one. The axes of an array must be rows, "
                "columns and then bands."
            )
        if not grid.overlaps(self.grid):
            raise ValueError(
                f"{self.path.name} does not overlap {owner}: it covers {extent_text(self.grid.bounds(), self.grid.crs)}"
                f", against {extent_text(grid.bounds(), grid.crs)}. Check their coordinate reference systems (CRS)."
            )
        self._lookup = grid.lookup_in(self.grid)
        if self._lookup is None:
            self._warp_to(grid)
        return self._lookup is None or any((np.diff(places) != 1).any() for places in self._lookup)

    def reaches(self, window: Window) -> bool:
        """Return whether any of its pixels may lie in the window."""
        return self._lookup is None or all(inside.any() for _, inside in self._under(window))

    def read(self, numbers: list[int], window: Window, raw: bool = False) -> NDArray[Any]:
        """Return the stored numbers of some bands as bands x rows x columns, in their own type or with NaN for no data.

        With `raw`, the file's no-data value stays a number. Resampling takes the nearest pixel.
        """
        if self._lookup is None:
            with self._lock:
                return self._read(numbers, window, raw)
        (rows, has_row), (columns, has_column) = self._under(window)
        if not self.reaches(window):
            return np.full((len(numbers), len(rows), len(columns)), np.nan)
        (top, bottom), (left, right) = ((int(at.min()), int(at.max())) for at in (rows[has_row], columns[has_column]))
        with self._lock:
            box = self._read(numbers, Window(left, top, right - left + 1, bottom - top + 1), raw)
        values = box.take(rows - top, axis=1, mode="clip").take(columns - left, axis=2, mode="clip")
        return values if has_row.all() and has_column.all() else np.where(has_row[:, None] & has_column, values, np.nan)

    def legend(self) -> tuple[dict[int, str], dict[int, list[int]]]:
        """Return the names and the colours that the file gives to class codes."""
        return {}, {}

    def _under(self, window: Window) -> list[tuple[Indices, Any]]:
        """Return its rows and its columns under those of the window, each with whether it has them."""
        places = (of_grid[part] for of_grid, part in zip(self._lookup or (), window.toslices(), strict=True))
        return [(at, (at >= 0) & (at < length)) for at, length in zip(places, self.grid[:2], strict=True)]

    def _warp_to(self, grid: Grid) -> None:
        raise ValueError(f"{self.path.name} has another CRS than the other rasters. Reproject it, or them.")

    def _read(self, numbers: list[int], window: Window, raw: bool) -> NDArray[Any]:
        raise NotImplementedError


class ArrayFile(SceneFile):
    """A NumPy or MATLAB array, which has no georeferencing."""

    def __init__(self, path: Path, stack: ExitStack, n_dimensions: int, variable: str | None) -> None:
        self._array, axis = open_array(path, n_dimensions, variable, stack)
        height, width, *depth = self._array.shape
        super().__init__(path, Grid(height, width))
        self.bands = [
            RasterBand(n + 1, None, None if axis is None else axis[n]) for n in range(depth[0] if depth else 1)
        ]

    def _read(self, numbers: list[int], window: Window, raw: bool) -> NDArray[Any]:
        if len(self._array.shape) == 2:
            return self._array[window.toslices()][None]
        increasing, order = np.unique(numbers, return_inverse=True)  # HDF5 takes no other order
        return np.moveaxis(self._array[(*window.toslices(), increasing - 1)], 2, 0)[order]


class Handles:
    """Keeps the files that are read first open until `stack` closes. The others are opened for each read."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._kept = stack, dict[tuple[Path, int], Any]()

    @contextmanager
    def of(self, path: Path, warped_to: Grid | None) -> Iterator[Any]:
        """Yield the open file, or its view on another grid."""
        if (key := (path, id(warped_to))) in self._kept:
            yield self._kept[key]
            return
        with ExitStack() as own:
            file = own.enter_context(closing(open_raster(path)))
            if warped_to is not None:
                # The tiny tolerance makes the nearest neighbour the same in any window. Unless told otherwise, GDAL
                # takes a no-data value for a measurement wherever another band has data.
                options = {"dtype": "float64", "nodata": np.nan, "tolerance": 1e-9, "UNIFIED_SRC_NODATA": "NO"}
                file = own.enter_context(closing(WarpedVRT(file, **warped_to._asdict(), **options)))
            if len(self._kept) < _MOST_OPEN:
                self._kept[key] = file
                self._stack.push(own.pop_all())
            yield file


class RasterFile(SceneFile):
    """A file that GDAL reads. An ENVI header beside it has the last word on its bands."""

    def __init__(self, path: Path, handles: Handles) -> None:
        self._handles, self._header = handles, envi_header(path)
        self._warped_to: Grid | None = None
        try:
            with closing(open_raster(path)) as file:
                if not file.count or any("complex" in dtype for dtype in file.dtypes):
                    raise ValueError(f"{path.name} holds no bands of real numbers. Convert it to a GeoTIFF that does.")
                super().__init__(path, Grid(file.height, file.width, file.transform, file.crs or None))
                self._describe(file)
        except RasterioError as error:
            raise ValueError(f"{path.name} cannot be read as a raster: {str(error).rstrip('.')}.") from error

    def legend(self) -> tuple[dict[int, str], dict[int, list[int]]]:
        with self._handles.of(self.path, None) as file:
            tags = (self.tags | file.tags(1)).items()
            has_colours = file.colorinterp[0] == ColorInterp.palette
            colours = {code: list(colour[:3]) for code, colour in file.colormap(1).items()} if has_colours else {}
        names = {int(match[1]): name for key, name in tags if (match := re.fullmatch(r"CLASS_(-?\d+)", key))}
        return dict(enumerate(self._header.listed("class names"))) or names, colours

    def _describe(self, file: Any) -> None:
        self.block, self.tags, self.nodata = file.block_shapes[0], file.tags(), file.nodata
        self.holds_integers, self._masks = np.dtype(file.dtypes[0]).kind in "iu", file.mask_flag_enums
        self._nodata_values = file.nodatavals
        self._ignored = _number(self._header.get("data ignore value"))
        if self._ignored is not None and file.dtypes[0] == "float32":  # nine digits may round beyond the largest
            self._ignored = float(np.float32(np.clip(self._ignored, *np.finfo("float32").max * np.array([-1.0, 1]))))
        self._alpha = [n for n, use in zip(file.indexes, file.colorinterp, strict=True) if use == ColorInterp.alpha]
        self.bands = [band for band in self._bands(file) if band.number not in self._alpha]
        self.has_alpha = bool(self._alpha)
        if not self.grid.is_placed:
            points, crs = file.gcps
            self.control_points = ({"gcps": points, "crs": crs} if points else {}) | {"rpcs": file.rpcs}
        self._check_length(file)

    def _warp_to(self, grid: Grid) -> None:
        if not grid.crs or not self.grid.crs:
            raise ValueError(f"{self.path.name} cannot be aligned with the other rasters, as not all have a CRS.")
        self._warped_to = grid

    def _read(self, numbers: list[int], window: Window, raw: bool) -> NDArray[Any]:
        try:
            with self._handles.of(self.path, self._warped_to) as file:
                stored = file.read(numbers, window=window)
                if raw:
                    return stored
                clear = self.has_alpha and file.read(self._alpha[0], window=window) == 0
                missing = [clear | self._missing(file, *pair, window) for pair in zip(numbers, stored, strict=True)]
        except RasterioError as error:
            raise ValueError(f"{self.path.name} is damaged or incomplete: {error.__cause__ or error}") from error
        if not any(map(np.any, missing)):
            return stored
        values = stored.astype(float)
        for plane, where in zip(values, missing, strict=True):
            np.copyto(plane, np.nan, where=where)
        return values

    def _missing(self, file: Any, number: int, stored: NDArray[Any], window: Window) -> Any:
        masks, ignored = self._masks[number - 1], self._ignored is not None and stored == self._ignored
        if self._warped_to or masks == [MaskFlags.all_valid]:
            return ignored
        if masks == [MaskFlags.nodata] and self.holds_integers:  # quicker than GDAL's mask, and the same
            return ignored | (stored == int(self._nodata_values[number - 1]))
        return ignored | (file.read_masks(number, window=window) == 0)

    def _bands(self, file: Any) -> list[RasterBand]:
        lists = {key: [_number(item) for item in self._header.listed(key)] for key in _LISTS}
        for key, what in _LISTS.items():
            if len(lists[key]) not in (0, file.count):
                raise ValueError(
                    f"The {what} of {self.path.name} has {len(lists[key])} entries for {file.count} bands. Correct "
                    "its header."
                )
        kind = "data reflectance" if lists["data reflectance gain values"] else "data"
        scales, offsets = lists[f"{kind} gain values"] or file.scales, lists[f"{kind} offset values"]
        offsets = offsets or (file.offsets if kind == "data" else [0] * file.count)
        factor = (kind == "data" and _number(self._header.get("reflectance scale factor"))) or 1.0
        names = dict(enumerate(self._header.listed("band names"), 1))
        bands = []
        for number, text, scale, offset in zip(file.indexes, file.descriptions, scales, offsets, strict=True):
            tags = {key.lower(): value for key, value in (file.tags(number, ns="IMAGERY") | file.tags(number)).items()}
            tags |= {key: values[number - 1] for key, values in lists.items() if values}
            wavelength = _number(tags.get("wavelength"))
            unit = unit_in(self._header.get("wavelength units") or tags.get("wavelength_units", ""))
            if wavelength is None:
                wavelength, unit = _number(tags.get("central_wavelength_um")), "µm"
            if wavelength is not None and unit == "µm":
                wavelength, unit = round(1000 * wavelength, 6), "nm"
            if names or file.driver == "ENVI":  # GDAL adds the wavelength to an ENVI band's name
                text = names.get(number)
            text = None if not text or re.fullmatch(rf"(?i)band[ _]?0*{number}", text.strip()) else text.strip()
            factors = (scale or 1) / factor, (offset or 0) / factor
            bands.append(RasterBand(number, text, wavelength, unit, *factors, _number(tags.get("bbl")) == 0))
        return bands

    def _check_length(self, file: Any) -> None:
        """GDAL reads the missing end of an ENVI file as zeros, and ignores bytes that the header does not explain."""
        if file.driver != "ENVI" or _number(self._header.get("file compression")):
            return
        needed = file.count * file.height * file.width * np.dtype(file.dtypes[0]).itemsize
        needed += int(_number(self._header.get("header offset")) or 0)
        if (size := self.path.stat().st_size) < needed:
            raise ValueError(f"{self.path.name} is incomplete: it has {size:,} bytes, and its header says {needed:,}.")
        if size > 1.01 * needed + 512:
            raise ValueError(
                f"{self.path.name} has {size:,} bytes, but its header explains only {needed:,}. Correct the header's "
                "samples, lines, bands, data type or header offset."
            )


def _number(text: Any) -> float | None:
    try:
        return float(text)
    except (TypeError, ValueError):
        return None
