"""The bands of one or several files, on one grid."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.windows import Window

from bandpick._arrays import Indices
from bandpick.data._columns import Columns
from bandpick.data._messages import listed
from bandpick.data.scenes._files import Source, files_of
from bandpick.data.scenes._grid import finest
from bandpick.data.scenes._names import name_bands, number_name
from bandpick.data.scenes._rasters import MAP_TAG, SceneFile, open_file

_CACHE_BYTES = 256 * 2**20  # GDAL's default is a share of the machine's memory
# The previews, masks and quality layers that come with Sentinel-2 and Landsat products.
_NO_BAND = re.compile(r"(?<![A-Za-z])(TCI|PVI|SCL|AOT|WVP|MSK|QA|Fmask)(?![A-Za-z])")


class Scene:
    """Open rasters whose bands are read by windows. Get one from `open_scene`.

    Attributes
    ----------
    grid : Grid
        That of the file with the smallest pixels.
    columns : Columns
        What the bands are, without those that a file marks as bad.
    aliases : list of set of str
        Other names of each band, such as its name with its date.
    has_dates : bool
        Whether the bands were measured on several dates.
    notes : list of str
        What was done to the files, in sentences.
    """

    def __init__(self, files: list[SceneFile], nodata: float | None, notes: list[str]) -> None:
        with np.errstate(over="ignore"):  # a file of single precision holds the number rounded
            self._nodata = set() if nodata is None else {nodata, float(np.float32(nodata))}
        self.paths = [file.path for file in files]
        self._finest = files[finest([file.grid for file in files])]
        self.grid = self._finest.grid
        resampled = [file.path.name for file in files if file.put_on(self.grid, self._finest.path.name)]
        every = [(file, band) for file in files for band in file.bands]
        self._bands = [(file, band) for file, band in every if not band.is_bad]
        if not self._bands:
            raise ValueError(f"The bad-band list of {files[0].path.name} marks every band as bad (0). Correct it.")
        self.columns, self.aliases, self.has_dates = name_bands([(file.path, band) for file, band in self._bands])
        if len(self._bands) < len(every):
            self.columns = self.columns_of(np.arange(len(self._bands)))

        self.notes = notes
        if resampled:
            self.notes.append(
                f"{len(resampled)} of the {len(files)} files were resampled by nearest neighbour to the finest grid, "
                f"that of {self._finest.path.name}."
            )
        if len(self._bands) < len(every):
            self.notes.append(f"{len(every) - len(self._bands)} band(s) on the bad-band list were left out.")
        if alpha := [file.path.name for file in files if file.has_alpha]:
            self.notes.append(
                f"The alpha band of {listed(alpha)} was used as a mask, and not as a feature. If it is a measurement, "
                "such as near infrared, correct the file with: rio edit-info --colorinterp red,green,blue,undefined"
            )
        if any(band.is_scaled for _, band in self._bands):
            self.notes.append("The stored numbers were converted with the scale and offset that the files state.")

    def columns_of(self, bands: Indices) -> Columns:
        """Return some of the bands.

        Unnamed ones are named by their number in the file, as their places no longer tell it.
        """
        if self.columns.are_labelled:
            return self.columns.take(bands)
        return Columns(len(bands), names=[number_name(self._bands[band][1]) for band in bands])

    def windows(self, n_bands: int) -> Iterator[tuple[Window, list[Window]]]:
        """Yield strips of the full width, each with the windows in which to read that many bands of it."""
        return self.grid.windows(self._finest.block, n_bands)

    def read(self, bands: Indices, window: Window) -> NDArray[Any]:
        """Return the values of different bands as bands x rows x columns, with NaN where there are no data.

        They keep the file's type where none needs to change, because converting takes as long as reading.
        """
        order = np.argsort(bands)
        wanted = [self._bands[band] for band in np.asarray(bands)[order]]
        by_file = groupby(wanted, key=lambda both: both[0])
        parts = [file.read([band.number for _, band in members], window) for file, members in by_file]
        values = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if self._nodata or any(band.is_scaled for _, band in wanted):
            values = values.astype(float)
        for plane, (_, band) in zip(values, wanted, strict=True):
            for nodata in self._nodata:
                np.copyto(plane, np.nan, where=plane == nodata)
            if band.scale != 1:
                plane *= band.scale
            if band.offset:
                plane += band.offset
        return values if (np.diff(order) > 0).all() else values[np.argsort(order)]


@contextmanager
def open_scene(
    source: Source, *, table: str | None = None, nodata: float | None = None, without: Sequence[Path] = ()
) -> Iterator[Scene]:
    """Open a raster, a 3-D array, or a list or folder of rasters.

    `table` names the variable of a MATLAB file, and `nodata` a stored number that means no data. Of a folder, the files
    in `without`, our own maps and quality layers are left out.
    """
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES))
        files: list[SceneFile] = []
        skipped = []
        for path, was_found in files_of(source):
            if any(path.samefile(file.path) for file in files):
                raise ValueError(f"{path.name} is in the list of rasters twice. Name each file once.")
            if was_found and any(path.samefile(other) for other in without):
                continue
            file = None if was_found and _NO_BAND.search(path.stem) else open_file(path, stack, variable=table)
            if file is None or (was_found and MAP_TAG in file.tags):
                skipped.append(path.name)
            else:
                files.append(file)
        if not files:
            raise ValueError(f"{source} holds only labels, maps or quality layers. Give the rasters of the bands.")
        notes = (
            [f"These maps, previews or quality layers were not read as bands: {listed(skipped)}."] if skipped else []
        )
        yield Scene(files, nodata, notes)
