"""The classes of a map as the strata of a sample: their areas, and random pixels of each."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from rasterio import warp
from rasterio.windows import Window

from bandpick._arrays import Floats, Indices
from bandpick.data.scenes import Grid, Scene, field_named, open_scene, read_shapes

_RARE_CLASS = 50  # points, which Olofsson et al. (2014) advise as the least
_MOST_CLASSES = 1000
_EQUAL_AREA, _WEB_MERCATOR = "EPSG:6933", 3857


class LabelledPoints(NamedTuple):
    pixels: Indices  # row times width plus column
    strata: Indices
    labels: pd.Series
    fields: pd.DataFrame
    n_points: int  # in the whole file


class Strata:
    """The first band of a map.

    Attributes
    ----------
    codes, names : list
        Of the classes that have pixels. A class without a name is called by its code.
    areas : ndarray
        In `unit`, which is hectares or, for a map without a CRS, pixels.
    """

    def __init__(self, scene: Scene, name: str) -> None:
        self._scene, self.grid, counts = scene, scene.grid, dict[int, Indices]()
        for strip in self.grid.strips():
            values = self._read(strip)
            found = pd.unique(values[~np.isnan(values)])
            if (found % 1).any() or len({*counts, *found}) > _MOST_CLASSES:
                raise ValueError(f"{name} holds a quantity. Only a map of classes can be assessed by strata.")
            for code in found.astype(int).tolist():
                counts.setdefault(code, np.zeros(self.grid.height, int))[strip.toslices()[0]] = (values == code).sum(1)
        if not counts:
            raise ValueError(f"{name} holds no data.")
        self.codes, legend = sorted(counts), scene.layers[0].pieces[0].file.legend()[0]
        self.names = [code if legend.get(code, str(code)) == str(code) else legend[code] for code in self.codes]
        self._counts = np.array([counts[code] for code in self.codes])  # classes x rows
        self._pixel_areas, self.unit = _pixel_areas(self.grid)
        self.areas = self._counts @ self._pixel_areas

    def labelled(self, points: Path | pd.DataFrame, layer: str | None, target: str) -> LabelledPoints:
        """Return those of the points that have a label, and lie where the map has data."""
        path = points if isinstance(points, Path) else Path("the table")
        shapes, fields, n_points, missed = read_shapes(points, layer, self.grid)
        if (shapely.get_type_id(shapes) != shapely.GeometryType.POINT).any():
            raise ValueError(
                f"{path.name} holds shapes other than points, which are no probability sample of pixels. Draw points, "
                "and label those."
            )
        labels = fields[field_named(list(fields), target, path)]
        rows, columns, inside = self.grid.pixels_at(*shapely.get_coordinates(shapes).T)
        codes = self._scene.values_at(np.arange(1), rows, columns)[:, 0]
        if not (used := inside & ~np.isnan(codes) & labels.notna().to_numpy()).any():
            raise ValueError(missed if labels.notna().any() else f"No point has a label in {target!r} yet.")
        pixels = rows * self.grid.width + columns
        return LabelledPoints(pixels[used], np.searchsorted(self.codes, codes[used]), labels[used], fields, n_points)

    def coordinates(self, rows: Indices, columns: Indices) -> pd.DataFrame:
        """Return a table of the centres of some pixels."""
        (x, y), crs = self.grid.point(columns + 0.5, rows + 0.5), self.grid.crs
        points = pd.DataFrame({"id": np.arange(1, len(rows) + 1), "x": x, "y": y})
        if crs and (crs.is_geographic or crs.is_projected):
            points[["longitude", "latitude"]] = np.round(warp.transform(crs, "EPSG:4326", x, y), 9).T
        return points

    def draw(self, n: int, seed: int) -> tuple[Indices, Indices]:
        """Return the rows and the columns of a stratified random sample, in random order."""
        rng, wanted = np.random.default_rng(seed), []
        for code, counts, size in zip(self.codes, self._counts, self._allocation(n), strict=True):
            # Where pixels differ in area, each is accepted in proportion to its own.
            chances, ends = self._pixel_areas / self._pixel_areas[counts > 0].max(), np.cumsum(counts)
            ranks = rng.choice(
                ends[-1], min(ends[-1], int(4 * size * ends[-1] / (counts @ chances)) + 50), replace=False
            )
            rows = np.searchsorted(ends, ranks, side="right")
            kept = np.argsort(rng.random(len(ranks)) >= chances[rows], kind="stable")[:size]
            wanted += [
                (row, code, rank - ends[row] + counts[row]) for row, rank in zip(rows[kept], ranks[kept], strict=True)
            ]
        pixels = [
            (row, np.flatnonzero(self._read(Window(0, int(row), self.grid.width, 1))[0] == code)[rank])
            for row, code, rank in sorted(wanted)
        ]
        rows, columns = rng.permutation(pixels).T
        return rows, columns

    def _allocation(self, n: int) -> Indices:
        """Each class gets enough points for its user's accuracy, and the others are shared out by area."""
        n_pixels = self._counts.sum(axis=1)
        if not np.minimum(n_pixels, 2).sum() <= n <= n_pixels.sum():
            raise ValueError(
                f"The map has {len(n_pixels)} classes and {n_pixels.sum():,} pixels. Draw two points per class or "
                "more, and no more points than pixels."
            )
        sizes = np.minimum(np.clip(n // (2 * len(n_pixels)), 2, _RARE_CLASS), n_pixels)
        for _ in range(n - sizes.sum()):
            sizes[np.where(sizes < n_pixels, self.areas / (sizes + 0.5), -1).argmax()] += 1
        return sizes

    def _read(self, window: Window) -> Floats:
        return self._scene.read(np.arange(1), window)[0].astype(float)


@contextmanager
def open_strata(path: Any) -> Iterator[Strata]:
    with open_scene(path, masks=False) as scene:
        yield Strata(scene, Path(path).name)


def _pixel_areas(grid: Grid) -> tuple[Floats, str]:
    """Return the area of a pixel in each row. In degrees and in Web Mercator it changes with the latitude."""
    if not grid.crs or not (grid.crs.is_geographic or grid.crs.is_projected):
        return np.ones(grid.height), "pixels"
    if grid.crs.is_projected and grid.crs.to_epsg() != _WEB_MERCATOR:
        return np.full(grid.height, abs(grid.transform.determinant) * grid.crs.linear_units_factor[1] ** 2 / 1e4), "ha"
    edges = np.arange(grid.height + 1)
    (left, heights), (right, _) = (
        np.array(warp.transform(grid.crs, _EQUAL_AREA, *grid.point(grid.width // 2 + step, edges))) for step in (0, 1)
    )
    return np.abs(np.diff(heights) * (right - left)[1:]) / 1e4, "ha"
