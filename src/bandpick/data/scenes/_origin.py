"""What a data set remembers of the scene that it was read from."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from rasterio import warp
from rasterio.crs import CRS

from bandpick._arrays import Floats, Indices
from bandpick.data._messages import Decision
from bandpick.data._seasons import View
from bandpick.data.scenes._grid import Grid
from bandpick.data.scenes._scene import Scene

_SMALLEST_AREA, LATTICE = 512, 64  # pixels, and points, per side
_SAME_AREA = 0.9  # the share of the points that a later season must cover


class Area(NamedTuple):
    """A rectangle, whose seasons are compared at the points of a lattice."""

    crs: str | None  # as WKT
    bounds: list[float]

    @classmethod
    def around(cls, grid: Grid, rows: Any, columns: Any) -> "Area":
        """The box around some pixels, widened so that a few fields do not decide its statistics."""
        ends = []
        for places, length in ((columns, grid.width), (rows, grid.height)):
            margin = max(_SMALLEST_AREA - int(np.ptp(places)), 0) // 2
            ends.append(np.clip([np.min(places) - margin, np.max(places) + 1 + margin], 0, length))
        x, y = grid.point(*np.meshgrid(*ends))
        return cls(grid.crs.to_wkt() if grid.crs else None, [float(v) for v in (x.min(), y.min(), x.max(), y.max())])

    def lattice(self, grid: Grid) -> tuple[Indices, Indices] | None:
        """Return the rows and the columns of its points, or None if the grid is of another area."""
        (left, bottom, right, top), steps = self.bounds, (np.arange(LATTICE) + 0.5) / LATTICE
        x, y = (part.ravel() for part in np.meshgrid(left + steps * (right - left), top + steps * (bottom - top)))
        if self.crs and grid.crs and (crs := CRS.from_wkt(self.crs)) != grid.crs:
            if not crs.is_geographic and not crs.is_projected:
                return None
            x, y = np.clip(warp.transform(crs, grid.crs, x, y), -1e12, 1e12)
        rows, columns, inside = grid.pixels_at(x, y)
        if inside.mean() < _SAME_AREA:
            return None
        return np.divmod(np.unique(rows[inside] * grid.width + columns[inside]), grid.width)


class Origin(NamedTuple):
    """The way back to the pixels around the labelled ones, and what a model must know of the scene."""

    reopened: Callable[[], AbstractContextManager[Scene]]
    views: dict[Any, View]  # of each season, by its name; of the only one under None
    record: dict[str, Any]  # the field `scene` of an exported model
    sample: Floats | None  # of the first season, at the lattice of the record's area
    clouds: dict[str, float]  # the share of the labelled pixels that lacks each date
    decisions: list[Decision]


def viewed(scene: Scene, view: View, rows: Indices, columns: Indices) -> Floats:
    """Return one row of the view's columns for each pixel."""
    return view.apply(scene.values_at(view.inputs, rows, columns).T).T
