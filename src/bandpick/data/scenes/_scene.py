"""The bands of one or several files, on one grid."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.windows import Window

from bandpick._arrays import Floats, Indices
from bandpick.data._columns import Columns
from bandpick.data._messages import Decision, listed
from bandpick.data.scenes._catalogue import Masks, attach_masks, calibrate, catalogue
from bandpick.data.scenes._files import Source
from bandpick.data.scenes._grid import Places
from bandpick.data.scenes._names import Piece, columns_of, layers_of, number_name

_CACHE_BYTES = 256 * 2**20  # GDAL's default is a share of the machine's memory
# How the bands of a product can be read: as reflectances, as 10,000 times those, or as the numbers in its files.
UNITS = REFLECTANCE, COUNTS, STORED = "reflectance", "counts", "stored"


class Scene:
    """Open rasters whose bands are read by windows, also from several threads. Get one from `open_scene`.

    Attributes
    ----------
    grid : Grid
        That of the file with the smallest pixels, extended over all tiles.
    layers : list of Layer
        Without the bands that a file marks as bad.
    columns : Columns
        What the layers are.
    has_dates : bool
        Whether they were measured on several dates.
    units : str or None
        One of `UNITS`, which may be changed; None if the scene holds no band of a known product.
    level : str or None
        Which reflectance the products hold, if they say.
    decisions : list of Decision
        What was done to the files, in sentences.
    """

    def __init__(self, pieces: list[Piece], masks: Masks, nodata: float | None, decisions: list[Decision]) -> None:
        with np.errstate(over="ignore"):  # a file of single precision holds the number rounded
            self._nodata = set() if nodata is None else {nodata, float(np.float32(nodata))}
        self.paths = [piece.file.path for piece in pieces] + [piece.file.path for _, piece in masks]
        if not (good := [piece for piece in pieces if not piece.band.is_bad]):
            raise ValueError(f"The bad-band list of {self.paths[0].name} marks every band as bad (0). Correct it.")
        places = Places([piece.file.grid for piece in good])
        self.layers = layers_of(good, places)
        self.has_dates = len({layer.date for layer in self.layers} - {None}) > 1
        self.columns, self.decisions = columns_of(self.layers), decisions
        if len(good) < len(pieces):
            self.columns = self.columns_of(np.arange(len(self.layers)))
            self._note(f"{len(pieces) - len(good)} band(s) on the bad-band list were left out.")

        used = [piece for layer in self.layers for piece in layer.pieces]
        self.decisions += calibrate(used) + attach_masks(used, masks, places)
        calibrations = [piece.calibration for piece in used if piece.calibration]
        self.units = (REFLECTANCE if any(one.is_stated for one in calibrations) else COUNTS) if calibrations else None
        self.level = next((one.level for one in calibrations if one.level), None)
        self._lay_out(used, places)
        self._describe(used)

    @property
    def notes(self) -> list[str]:
        return [decision.text for decision in self.decisions]

    def columns_of(self, bands: Indices) -> Columns:
        """Return some of the bands. Unnamed ones get their number in the file, as their places no longer tell it."""
        if self.columns.are_labelled:
            return self.columns.take(bands)
        return Columns(len(bands), names=[number_name(self.layers[band].pieces[0].band) for band in bands])

    def windows(self, n_bands: int) -> Iterator[tuple[Window, list[Window]]]:
        """Yield strips of the full width, each with the windows in which to read that many bands of it."""
        return self.grid.windows(self._block, n_bands)

    def read(self, bands: Indices, window: Window) -> NDArray[Any]:
        """Return the values of different bands as bands x rows x columns, with NaN for no data and under clouds.

        They keep the file's type where none needs to change, because converting takes as long as reading.
        """
        by_file = defaultdict(list)
        for place, band in enumerate(bands):
            for piece in self.layers[band].pieces:
                by_file[piece.file].append((place, piece))
        files = sorted((file for file in by_file if file.reaches(window)), key=self._order.__getitem__)
        members = [member for file in files for member in by_file[file]]
        if len(files) == 1 and [p for p, piece in members if self._is_plain(piece)] == [*range(len(bands))]:
            return files[0].read([piece.band.number for _, piece in members], window)
        values, hidden = np.full((len(bands), window.height, window.width), np.nan), dict[Piece, Any]()
        for file in files:
            stored = file.read([piece.band.number for _, piece in by_file[file]], window)
            for plane, (place, piece) in zip(stored, by_file[file], strict=True):
                usable = np.isnan(values[place])
                for fill in self._fills(piece):
                    usable &= plane != fill
                for kind, mask in piece.masks:
                    if mask not in hidden:
                        codes = mask.file.read([mask.band.number], window, raw=True)[0]
                        hidden[mask] = kind.hides(np.nan_to_num(codes).astype(np.int32))
                    usable &= ~hidden[mask]
                scale, offset = self._factors(piece)
                np.copyto(values[place], np.multiply(plane, scale, dtype=float) + offset, where=usable)
        return values

    def values_at(self, bands: Indices, rows: Indices, columns: Indices) -> Floats:
        """Read one row of values per pixel. Of each window, only the box around its pixels is read."""
        values, order = np.empty((len(rows), len(bands))), np.argsort(rows, kind="stable")
        sorted_rows = rows[order]
        for _, windows in self.windows(len(bands)):
            for window in windows:
                row_range, (left, right) = window.toranges()
                inside = order[slice(*np.searchsorted(sorted_rows, row_range))]
                inside = inside[(left <= columns[inside]) & (columns[inside] < right)]
                if len(inside):
                    down, across = rows[inside], columns[inside]
                    box = Window(*map(int, (across.min(), down.min(), np.ptp(across) + 1, np.ptp(down) + 1)))
                    values[inside] = self.read(bands, box)[:, down - down.min(), across - across.min()].T
        values[np.isinf(values)] = np.nan
        return values

    def _factors(self, piece: Piece) -> tuple[float, float]:
        if piece.calibration is None or self.units == STORED:
            return piece.band.scale, piece.band.offset
        scale, offset = piece.calibration[:2]
        return (round(1e4 * scale, 12), round(1e4 * offset, 9)) if self.units == COUNTS else (scale, offset)

    def _fills(self, piece: Piece) -> set[float]:
        return self._nodata | set(piece.product.fill_of(piece.meaning) if piece.product and piece.calibration else ())

    def _is_plain(self, piece: Piece) -> bool:
        return not piece.masks and not self._fills(piece) and self._factors(piece) == (1, 0)

    def _lay_out(self, used: list[Piece], places: Places) -> None:
        files = list(dict.fromkeys(piece.file for piece in used))
        areas = np.array([places.pixel_area(file.grid) for file in files])
        finest = files[int((areas <= 1.05 * areas.min()).argmax())]
        tiled = [layer for layer in self.layers if len(layer.pieces) > 1 or (self.has_dates and layer.date)]
        self.grid = places.mosaic(finest.grid, [piece.file.grid for layer in tiled for piece in layer.pieces])
        self.control_points, self._block = finest.control_points, finest.block
        self._order = {file: number for number, file in enumerate(files)}
        resampled = [file for file in files if file.put_on(self.grid, finest.path.name)]
        for file in {mask.file for piece in used for _, mask in piece.masks} - set(files):
            file.put_on(self.grid, finest.path.name)
        if resampled:
            self._note(
                f"{len(resampled)} of the {len(files)} files were resampled by nearest neighbour to the finest grid, "
                f"that of {finest.path.name}."
            )
        if (n_tiles := max(len(layer.pieces) for layer in self.layers)) > 1:
            self._note(f"{n_tiles} tiles were joined into one mosaic of {self.grid.height} x {self.grid.width} pixels.")

    def _describe(self, used: list[Piece]) -> None:
        if alpha := list(dict.fromkeys(piece.file.path.name for piece in used if piece.file.has_alpha)):
            self._note(
                f"The alpha band of {listed(alpha)} was used as a mask, and not as a feature. If it is a measurement, "
                "such as near infrared, correct the file with: rio edit-info --colorinterp red,green,blue,undefined"
            )
        if any(piece.band.is_scaled and not piece.calibration for piece in used):
            self._note("The stored numbers were converted with the scale and offset that the files state.")
        products = Counter(piece.product.title for piece in used if piece.product and piece.meaning)
        if self.units == REFLECTANCE:
            self._note(f"The bands of {' and '.join(products)} were converted to {self.level}.")
        if any(layer.band == layer.meaning != layer.pieces[0].label for layer in self.layers):
            self._note("The sensors number their bands differently, so the bands are named by what they measure.")

    def _note(self, text: str) -> None:
        self.decisions.append(Decision(None, text))


@contextmanager
def open_scene(
    source: Source,
    *,
    table: str | None = None,
    nodata: float | None = None,
    masks: bool = True,
    date_order: str | None = None,
    without: Sequence[Path] = (),
) -> Iterator[Scene]:
    """Open a raster, a 3-D array, a cube, or a list or folder of rasters.

    `table` names the variable of a MATLAB file or a cube, and `nodata` a stored number that means no data. `masks` says
    whether to apply the cloud masks, and `date_order` how to read 01-06-2021 in a name. The files in `without` are not
    taken from a folder.
    """
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES))
        pieces, found, decisions = catalogue(source, table, date_order, without, stack)
        yield Scene(pieces, found if masks else [], nodata, decisions)
