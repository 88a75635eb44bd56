"""The grid of pixels that all rasters of a scene are read on, and the windows that it is read in."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.warp import transform_bounds
from rasterio.windows import Window

TILE = 256  # the side of a map's tiles; strips are a multiple of it high, so that each tile is written once
_WINDOW_VALUES = 2**21

Bounds = tuple[float, float, float, float]


class Grid(NamedTuple):
    """The size of a raster, and where it lies. One without georeferencing has the identity for its transform."""

    height: int
    width: int
    transform: Affine = Affine.identity()
    crs: CRS | None = None

    @property
    def is_placed(self) -> bool:
        return self.crs is not None or not self.transform.is_identity

    def point(self, column: Any, row: Any) -> tuple[Any, Any]:
        """Return the coordinates of a pixel's upper left corner."""
        a, b, c, d, e, f = self.transform[:6]
        return a * column + b * row + c, d * column + e * row + f

    def part(self, window: Window) -> "Grid":
        (a, b, _, d, e, _), (x, y) = self.transform[:6], self.point(window.col_off, window.row_off)
        return Grid(window.height, window.width, Affine(a, b, x, d, e, y), self.crs)

    def coincides_with(self, other: "Grid") -> bool:
        """Return whether pixels correspond one to one.

        Without georeferencing, rasters of one size are taken to do so.
        """
        if self[:2] != other[:2] or not (self.is_placed and other.is_placed):
            return self[:2] == other[:2]
        corners = [(0, 0), (self.width, 0), (0, self.height)]
        shifts = [np.subtract(self.point(*corner), other.point(*corner)) for corner in corners]
        is_near = bool(np.abs(shifts).max() < 0.01 * np.sqrt(abs(self.transform.determinant)))
        return (self.crs == other.crs or not self.crs or not other.crs) and is_near

    def bounds(self, crs: CRS | None = None) -> Bounds:
        """Return the left, bottom, right and top of the grid, in its own CRS or in another."""
        x, y = zip(*(self.point(column, row) for row in (0, self.height) for column in (0, self.width)), strict=True)
        own = min(x), min(y), max(x), max(y)
        return own if crs is None or crs == self.crs else transform_bounds(self.crs, crs, *own)

    def overlaps(self, other: "Grid") -> bool:
        (left, bottom, right, top), theirs = self.bounds(), other.bounds(self.crs)
        return left < theirs[2] and theirs[0] < right and bottom < theirs[3] and theirs[1] < top

    def strips(self, height: int = TILE) -> Iterator[Window]:
        """Yield windows of the full width, from the top down."""
        for top in range(0, self.height, height):
            yield Window(0, top, self.width, min(height, self.height - top))

    def windows(self, block: tuple[int, int], n_bands: int) -> Iterator[tuple[Window, list[Window]]]:
        """Yield each strip, with windows of bounded size that cover it and follow the file's blocks (rows, columns)."""
        pixels = max(_WINDOW_VALUES // n_bands, 1)
        if block[1] >= self.width:  # stored line by line
            tall, width = TILE, min(self.width, pixels)
        else:
            tall = min(-(-block[0] // TILE), 4) * TILE
            width = max(pixels // tall // block[1], 1) * block[1]
        height = min(max(pixels // width, 1), tall)
        for strip in self.strips(tall):
            end = strip.row_off + strip.height
            corners = [(left, top) for left in range(0, self.width, width) for top in range(strip.row_off, end, height)]
            yield strip, [Window(x, y, min(width, self.width - x), min(height, end - y)) for x, y in corners]


def finest(grids: Sequence[Grid]) -> int:
    """Return the position of the grid with the smallest pixels; of those within 5 % of its area, the first."""
    crs = next((grid.crs for grid in grids if grid.crs), None)
    areas = np.array([_pixel_area(grid, crs) if grid.is_placed else np.inf for grid in grids])
    return int((areas <= 1.05 * areas.min()).argmax())


def extent_text(bounds: Sequence[float], crs: CRS | None) -> str:
    """Describe the bounds in words."""
    left, bottom, right, top = bounds
    code = crs and crs.to_epsg()
    return f"x {left:.8g} to {right:.8g} and y {bottom:.8g} to {top:.8g}" + (f" in EPSG:{code}" if code else "")


def _pixel_area(grid: Grid, crs: CRS | None) -> float:
    if not grid.crs or grid.crs == crs:
        return abs(grid.transform.determinant)
    left, bottom, right, top = grid.bounds(crs)
    return (right - left) * (top - bottom) / (grid.width * grid.height)
