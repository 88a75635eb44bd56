"""One file of a scene: what its bands are, and their values in a window."""

import re
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from bandpick.data._labels import unit_in
from bandpick.data.scenes._arrays import ARRAY_SUFFIXES, open_array
from bandpick.data.scenes._grid import Grid, extent_text

MAP_TAG = "BANDPICK_MAP"  # marks the maps that we write, and holds the version of their layout
# The lists in an ENVI header that need one entry per band.
_LISTS = {
    "bbl": "bad-band list",
    "wavelength": "list of wavelengths",
    "data_gain_values": "list of gains",
    "data_offset_values": "list of offsets",
}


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


class ArrayFile:
    """A NumPy or MATLAB array, which has no georeferencing."""

    def __init__(self, path: Path, stack: ExitStack, n_dimensions: int, variable: str | None) -> None:
        self._array, axis = open_array(path, n_dimensions, variable, stack)
        height, width, *depth = self._array.shape
        self.path, self.grid, self.block = path, Grid(height, width), (1, width)
        self.bands = [
            RasterBand(n + 1, None, None if axis is None else axis[n]) for n in range(depth[0] if depth else 1)
        ]
        self.tags: dict[str, str] = {}
        self.nodata: float | None = None
        self.has_alpha = False

    def put_on(self, grid: Grid, owner: str) -> bool:
        if not grid.coincides_with(self.grid):
            raise ValueError(
                f"{self.path.name} has {self.grid.height} x {self.grid.width} pixels, but {owner} has {grid.height} x "
                f"{grid.width}. An array cannot be resampled. Its axes must be rows, columns and then bands."
            )
        return False

    def read(self, numbers: list[int], window: Window) -> NDArray[Any]:
        """Return the stored numbers of some bands, in increasing order, as bands x rows x columns."""
        if len(self._array.shape) == 2:
            return self._array[window.toslices()][None]
        return np.moveaxis(self._array[(*window.toslices(), np.subtract(numbers, 1))], 2, 0)

    def legend(self) -> tuple[dict[int, str], dict[int, list[int]]]:
        return {}, {}


class RasterFile:
    """A file that GDAL reads."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path, self._stack = path, stack
        try:
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                self._file = self._view = file = stack.enter_context(rasterio.open(path.resolve()))
        except RasterioError as error:
            raise ValueError(f"{path.name} cannot be read as a raster: {str(error).rstrip('.')}.") from error
        if not file.count or any("complex" in dtype for dtype in file.dtypes):
            raise ValueError(f"{path.name} holds no bands of real numbers. Convert it to a GeoTIFF that does.")
        self.grid, self.block = Grid(file.height, file.width, file.transform, file.crs or None), file.block_shapes[0]
        self.tags, self.nodata = file.tags(), file.nodata
        self._header = {key.lower(): value for key, value in file.tags(ns="ENVI").items()}
        self._masks, self._nodata_values = file.mask_flag_enums, file.nodatavals
        self._check_length()
        self.bands = [
            band for band, use in zip(self._bands(), file.colorinterp, strict=True) if use != ColorInterp.alpha
        ]
        self.has_alpha = len(self.bands) < file.count

    def put_on(self, grid: Grid, owner: str) -> bool:
        """From now on read on `grid`, which is that of `owner`. Returns whether that takes resampling."""
        if grid.coincides_with(self.grid):
            return False
        if not grid.crs or not self.grid.crs:
            raise ValueError(
                f"{self.path.name} ({self.grid.height} x {self.grid.width} pixels) is not on the grid of {owner} "
                f"({grid.height} x {grid.width}), and {owner if self.grid.crs else self.path.name} has no coordinate "
                "reference system (CRS) to align them by. Assign one, for example with: rio edit-info --crs"
            )
        if not grid.overlaps(self.grid):
            raise ValueError(
                f"{self.path.name} does not overlap {owner}: it covers {extent_text(self.grid.bounds(), self.grid.crs)}"
                f", against {extent_text(grid.bounds(), grid.crs)}. Check their coordinate reference systems (CRS), "
                "and merge neighbouring tiles into one raster first."
            )
        # Nearest neighbour keeps measured values and class codes. The tiny tolerance makes it the same in any window.
        # Unless told otherwise, GDAL takes a no-data value for a measurement wherever another band has data.
        options = {"dtype": "float64", "nodata": np.nan, "tolerance": 1e-9, "UNIFIED_SRC_NODATA": "NO"}
        view = WarpedVRT(self._file, **grid._asdict(), **options)
        self._view = self._stack.enter_context(view)
        return True

    def read(self, numbers: list[int], window: Window) -> NDArray[Any]:
        """Return the stored numbers of some bands as bands x rows x columns: in their own type, or with NaN for no
        data.
        """
        try:
            if self._view is not self._file:
                return self._view.read(numbers, window=window)
            stored = self._file.read(numbers, window=window)
            missing = [self._missing(number, plane, window) for number, plane in zip(numbers, stored, strict=True)]
        except RasterioError as error:
            raise ValueError(f"{self.path.name} is damaged or incomplete: {error.__cause__ or error}") from error
        if not any(map(np.any, missing)):
            return stored
        values = stored.astype(float)
        for plane, where in zip(values, missing, strict=True):
            np.copyto(plane, np.nan, where=where)
        return values

    def legend(self) -> tuple[dict[int, str], dict[int, list[int]]]:
        """Return the names and the colours that the file gives to class codes."""
        tags = (self.tags | self._file.tags(1)).items()
        names = {int(match[1]): name for key, name in tags if (match := re.fullmatch(r"CLASS_(-?\d+)", key))}
        has_colours = self._file.colorinterp[0] == ColorInterp.palette
        colours = {code: list(colour[:3]) for code, colour in self._file.colormap(1).items()} if has_colours else {}
        return dict(enumerate(self._listed("class_names"))) or names, colours

    def _missing(self, number: int, stored: NDArray[Any], window: Window) -> Any:
        masks = self._masks[number - 1]
        if masks == [MaskFlags.nodata] and stored.dtype.kind != "f":  # quicker than GDAL's mask, and the same
            return stored == int(self._nodata_values[number - 1])
        return masks != [MaskFlags.all_valid] and self._file.read_masks(number, window=window) == 0

    def _bands(self) -> list[RasterBand]:
        file, good = self._file, self._listed("bbl")
        for key, what in _LISTS.items():
            if (length := len(self._listed(key))) not in (0, file.count):
                raise ValueError(
                    f"The {what} of {self.path.name} has {length} entries for {file.count} bands. Correct its header."
                )
        factor = _number(self._header.get("reflectance_scale_factor")) or 1.0
        bands = []
        for number, text, scale, offset in zip(file.indexes, file.descriptions, file.scales, file.offsets, strict=True):
            tags = {key.lower(): value for key, value in (file.tags(number, ns="IMAGERY") | file.tags(number)).items()}
            wavelength, unit = _number(tags.get("wavelength")), unit_in(tags.get("wavelength_units", ""))
            if wavelength is None:
                wavelength, unit = _number(tags.get("central_wavelength_um")), "µm"
            if wavelength is not None and unit == "µm":
                wavelength, unit = round(1000 * wavelength, 6), "nm"
            if self._header:  # GDAL adds the wavelength to an ENVI band's name
                text = dict(enumerate(self._listed("band_names"), 1)).get(number)
            text = None if not text or re.fullmatch(rf"(?i)band[ _]?0*{number}", text.strip()) else text.strip()
            is_bad = _number(good[number - 1] if good else tags.get("bbl")) == 0
            bands.append(RasterBand(number, text, wavelength, unit, scale / factor, offset / factor, is_bad))
        return bands

    def _listed(self, key: str) -> list[str]:
        text = self._header.get(key, "").strip("{} ")
        return [item.strip() for item in text.split(",")] if text else []

    def _check_length(self) -> None:
        """GDAL reads the missing end of an ENVI file as zeros, and ignores bytes that the header does not explain."""
        file = self._file
        if file.driver != "ENVI" or _number(self._header.get("file_compression")):
            return
        needed = file.count * file.height * file.width * np.dtype(file.dtypes[0]).itemsize
        needed += int(_number(self._header.get("header_offset")) or 0)
        if (size := self.path.stat().st_size) < needed:
            raise ValueError(f"{self.path.name} is incomplete: it has {size:,} bytes, and its header says {needed:,}.")
        if size > 1.01 * needed + 512:
            warnings.warn(
                f"{self.path.name} has {size:,} bytes, but its header explains only {needed:,}. If the header has the "
                "wrong size or data type, every value is wrong.",
                stacklevel=2,
            )


SceneFile = ArrayFile | RasterFile


def open_file(path: Path, stack: ExitStack, n_dimensions: int = 3, variable: str | None = None) -> SceneFile:
    """Open a raster or an array until `stack` closes."""
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return ArrayFile(path, stack, n_dimensions, variable)
    return RasterFile(path, stack)


def _number(text: Any) -> float | None:
    try:
        return float(text)
    except (TypeError, ValueError):
        return None
