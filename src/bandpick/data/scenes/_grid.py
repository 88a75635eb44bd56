"""The grid of pixels that all rasters of a scene are read on, and the windows that it is read in."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from bandpick._arrays import Indices, Mask

TILE = 256  # the side of a map's tiles; strips are a multiple of it high, so that each tile is written once
_WINDOW_VALUES = 2**22
_SAME_PLACE = 0.9  # the share of the smaller of two rasters that the other covers
_EMPTIEST_MOSAIC = 100  # its area over that of its tiles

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
        return own if not crs or not self.crs or crs == self.crs else transform_bounds(self.crs, crs, *own)

    def overlaps(self, other: "Grid") -> bool:
        (left, bottom, right, top), theirs = self.bounds(), other.bounds(self.crs)
        return left < theirs[2] and theirs[0] < right and bottom < theirs[3] and theirs[1] < top

    def middle(self, side: int) -> Window:
        """Return the square of that side in the middle, as far as the grid reaches."""
        height, width = min(side, self.height), min(side, self.width)
        return Window((self.width - width) // 2, (self.height - height) // 2, width, height)

    def pixels_at(self, x: Any, y: Any) -> tuple[Indices, Indices, Mask]:
        """Return the row and the column of each point, and whether it lies on the grid."""
        a, b, c, d, e, f = (~self.transform)[:6]
        rows, columns = np.floor(d * x + e * y + f), np.floor(a * x + b * y + c)
        inside = (rows >= 0) & (rows < self.height) & (columns >= 0) & (columns < self.width)
        return np.where(inside, rows, 0).astype(np.intp), np.where(inside, columns, 0).astype(np.intp), inside

    def lattice(self, side: int) -> tuple[Indices, Indices]:
        """Return the rows and the columns of evenly spaced pixels, at most `side` in each direction."""
        steps = (np.arange(side) + 0.5) / side
        rows, columns = (np.unique((steps * length).astype(np.intp)) for length in self[:2])
        return rows.repeat(len(columns)), np.tile(columns, len(rows))

    def lookup_in(self, other: "Grid") -> tuple[Indices, Indices] | None:
        """Return the row of `other` under each row, and its column under each column; None unless they are parallel."""
        own, theirs = self.transform, other.transform
        if (self.crs and other.crs and self.crs != other.crs) or own.b or own.d or theirs.b or theirs.d:
            return None
        rows = (own.f + own.e * (np.arange(self.height) + 0.5) - theirs.f) / theirs.e
        columns = (own.c + own.a * (np.arange(self.width) + 0.5) - theirs.c) / theirs.a
        return np.floor(rows + 1e-6).astype(np.intp), np.floor(columns + 1e-6).astype(np.intp)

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


class Places:
    """Where the rasters of a scene lie, in the CRS of the first that has one."""

    def __init__(self, grids: Sequence[Grid]) -> None:
        self._crs = next((grid.crs for grid in grids if grid.crs), None)
        self._known: dict[int, tuple[Grid, Bounds | None]] = {}  # by identity, as comparing two CRS is slow

    def of(self, grid: Grid) -> Bounds | None:
        """Return the bounds of a grid, or None if it has no place."""
        if id(grid) not in self._known:
            self._known[id(grid)] = grid, grid.bounds(self._crs) if grid.is_placed else None
        return self._known[id(grid)][1]

    def differ(self, one: Bounds | None, other: Bounds | None) -> bool:
        """Return whether two rasters are different tiles, and not two images of one area."""
        if one is None or other is None:
            return False
        shared = *map(max, one[:2], other[:2]), *map(min, one[2:], other[2:])
        return _area(shared) < _SAME_PLACE * min(_area(one), _area(other))

    def pixel_area(self, grid: Grid) -> float:
        bounds = self.of(grid)
        return np.inf if bounds is None else _area(bounds) / (grid.width * grid.height)

    def mosaic(self, base: Grid, tiles: Iterable[Grid]) -> Grid:
        """Return `base`, extended by whole pixels until it covers the tiles."""
        own, transform = base.bounds(), base.transform
        if not base.is_placed or transform.b or transform.d:
            return base
        corners = np.array([own, *{tile.bounds(base.crs) for tile in tiles if tile.is_placed}])
        columns = np.rint((corners[:, ::2] - transform.c) / transform.a)
        rows = np.rint((corners[:, 1::2] - transform.f) / transform.e)
        if (
            not np.ptp(columns) * np.ptp(rows)
            <= _EMPTIEST_MOSAIC * (np.ptp(columns, axis=1) * np.ptp(rows, axis=1)).sum()
        ):
            far = corners[np.abs(corners - own).sum(axis=1).argmax()]
            raise ValueError(
                f"The rasters lie too far apart for one mosaic: one covers {extent_text(own, base.crs)}, and another "
                f"{extent_text(far, base.crs)}. Check their coordinate reference systems (CRS)."
            )
        return base.part(Window(int(columns.min()), int(rows.min()), int(np.ptp(columns)), int(np.ptp(rows))))


def extent_text(bounds: Sequence[float], crs: CRS | None) -> str:
    """Describe the bounds in words."""
    left, bottom, right, top = bounds
    code = crs and crs.to_epsg()
    return f"x {left:.8g} to {right:.8g} and y {bottom:.8g} to {top:.8g}" + (f" in EPSG:{code}" if code else "")


def _area(bounds: Sequence[float]) -> float:
    left, bottom, right, top = bounds
    return max(right - left, 0) * max(top - bottom, 0)
