"""Labels from polygons or points, in any coordinate reference system."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from rasterio.features import rasterize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bandpick._arrays import Indices, Mask
from bandpick.data._cell_text import NumberFormat, looks_numeric
from bandpick.data._classes import are_class_codes, check_is_no_quantity
from bandpick.data._messages import listed
from bandpick.data.scenes._grid import Grid
from bandpick.data.scenes._pixels import LabelledPixels
from bandpick.data.scenes._sample import PixelSample
from bandpick.data.scenes._shapes import field_named, read_shapes


def from_shapes(
    path: Path,
    layer: str | None,
    grid: Grid,
    targets: Sequence[str],
    classes: bool | None,
    sample: PixelSample,
    season_of: Callable[[pd.DataFrame], Indices | None],
) -> LabelledPixels:
    """Return the pixels whose centres lie in a polygon, and that of each point, with that shape's fields.

    `season_of` tells from the fields which season each shape labels, if they label several.
    """
    shapes, fields, n_features, missed = read_shapes(path, layer, grid)
    if not targets:
        raise ValueError(f"Set `target` to the field of {path.name} to predict: {listed(fields.columns, 20)}.")
    names = [field_named(list(fields), target, path) for target in targets]
    y = pd.DataFrame({name: _target(fields[name], classes, path) for name in names})
    known = y.notna().all(axis=1).to_numpy()
    if not known.any():
        raise ValueError(
            f"No shape of {path.name} on the scene has a value in {listed(names)}. Choose another `target`."
        )
    notes = [] if known.all() else [f"{(~known).sum()} shape(s) without a value in {listed(names)} were left out."]
    shapes, fields, y = shapes[known], fields[known], y[known]
    classes = _holds_classes(y, classes, notes, path)

    kinds, seasons = y.groupby(names).ngroup().to_numpy(), season_of(fields)
    labelling = _Labelling(shapes, kinds, grid, classes, sample)
    for season in [None] if seasons is None else np.unique(seasons[seasons >= 0]):
        labelling.offer(np.full(len(shapes), True) if seasons is None else seasons == season)
    claim = "two classes" if classes else "two different values"
    if not sample.n_offered and labelling.n_disputed:
        raise ValueError(f"Every pixel that {path.name} labels is claimed by {claim}. Remove the overlaps.")
    if not sample.n_offered:
        raise ValueError(missed)
    if n_unused := n_features - (~known).sum() - labelling.used.sum():
        notes.append(
            f"{n_unused:,} of the {n_features:,} shapes in {path.name} label no pixel of their own: they lie outside "
            f"the scene{' or its seasons' * (seasons is not None)}, between pixel centres or under other shapes."
        )
    if labelling.n_disputed:
        notes.append(f"{labelling.n_disputed:,} pixel(s) claimed by {claim} were left out.")
    pixels, shape = sample.drawn()
    are_points = (shapely.get_dimensions(shapes) == 0).all()
    polygons = None if are_points else fields.index.to_numpy()[labelling.places()[shape]]
    y, legend = y.iloc[shape], _legend(y.iloc[shape, 0]) if classes else None
    of_pixels = None if seasons is None else seasons[shape]
    return LabelledPixels(pixels, y, classes, notes, legend, polygons, fields.iloc[shape], of_pixels)


def _target(field: pd.Series, classes: bool | None, path: Path) -> pd.Series:
    """A GIS often stores measurements as text. Text whose values mostly differ is read as a table's column would be."""
    known = field.dropna()
    if known.empty or not all(isinstance(value, str) for value in known):
        return field
    is_quantity = classes is False and known.map(looks_numeric).any()
    if is_quantity or (classes is None and 2 * known.nunique() > len(known) and not known.str.isdecimal().all()):
        column, values = f"The field {field.name!r} of {path.name}", known.map(NumberFormat().value_of)
        if not (is_text := np.isinf(values)).any():
            return values.reindex(field.index)
        if is_quantity or is_text.sum() <= np.isfinite(values).sum():
            raise ValueError(
                f"{column}, feature {is_text.idxmax()}: {known[is_text].iloc[0][:60]!r} is not a finite "
                "number. Correct it, or set `classes` if the field holds class labels."
            )
        known = known[values.notna()]
        check_is_no_quantity(known.tolist(), NumberFormat(), column)
    return field


def _holds_classes(y: pd.DataFrame, classes: bool | None, notes: list[str], path: Path) -> bool:
    is_text = any(y[name].infer_objects().dtype.kind not in "fiu" for name in y)
    if is_text and classes is False:
        raise ValueError(f"{listed(y.columns)} must hold numbers to be a quantity. Drop `classes`, or change `target`.")
    if classes is None and not is_text and y.shape[1] == 1:
        values = y.iloc[:, 0]
        if classes := are_class_codes(
            str(values.name), values.to_numpy(float), f"The field {values.name!r} of {path.name}"
        ):
            notes.append(
                f"The whole numbers in {values.name!r} were taken for class codes. If they are a quantity, set "
                "classes=False (--no-classes)."
            )
    if (classes or is_text) and y.shape[1] > 1:
        raise ValueError(f"Classes must be a single field, but `target` names {listed(y.columns)}.")
    return bool(classes or is_text)


class _Labelling:
    """Offers to a sample each pixel whose polygons agree on its label, and the pixel of each plot.

    A plot is a point, or a polygon with a measured quantity that has no pixel of its own. Plots may share a pixel.
    """

    def __init__(self, shapes: NDArray[Any], kinds: Indices, grid: Grid, classes: bool, sample: PixelSample) -> None:
        self._shapes, self._kinds, self._grid, self._classes, self._sample = shapes, kinds, grid, classes, sample
        self._links = [np.empty((2, 0), dtype=np.intp)]
        self.used, self.n_disputed = np.zeros(len(shapes), dtype=bool), 0

    def offer(self, among: Mask) -> None:
        """Offer the pixels of some shapes, which label the same season."""
        is_point = shapely.get_dimensions(self._shapes) == 0
        has_pixel = self._burn(np.flatnonzero(among & ~is_point))
        plots = np.flatnonzero(among & (is_point if self._classes else ~has_pixel))
        points = np.where(is_point[plots], self._shapes[plots], shapely.centroid(self._shapes[plots]))
        coordinates, owners = shapely.get_coordinates(points, return_index=True)
        rows, columns, inside = self._grid.pixels_at(*coordinates.T)
        pixels, plots = (rows * self._grid.width + columns)[inside], plots[owners][inside]
        _, first, of_pixel = np.unique(pixels, return_index=True, return_inverse=True)
        self._links.append(np.stack([plots, plots[first][of_pixel]]))
        self.used[plots] = True
        self._add(pixels, plots)

    def places(self) -> Indices:
        """Return for each shape the first of those that it is joined to by shared pixels."""
        ends = np.concatenate(self._links, axis=1)
        graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(self._shapes),) * 2)
        joined = connected_components(graph, directed=False)[1]
        return np.unique(joined, return_index=True)[1][joined]

    def _burn(self, polygons: Indices) -> Mask:
        """Returns which shapes have given a pixel its label."""
        tree, kinds, has_pixel = shapely.STRtree(self._shapes[polygons]), self._kinds, np.zeros_like(self.used)
        for strip in self._grid.strips():
            part = self._grid.part(strip)
            near = np.sort(polygons[tree.query(shapely.box(*part.bounds()))])
            if not len(near):
                continue
            # The last shape that is burnt wins. So, sorted by label, the two directions differ wherever labels do.
            burnt = [(self._shapes[n].__geo_interface__, n) for n in near[np.argsort(kinds[near], kind="stable")]]
            last, first = (
                rasterize(burnt[::way], part[:2], -1, transform=part.transform, dtype="int32").ravel()
                for way in (1, -1)
            )
            pixels = np.flatnonzero(first >= 0)
            first, last = first[pixels], last[pixels]
            self.used[first] = self.used[last] = True
            agree = kinds[first] == kinds[last]
            has_pixel[first[agree]] = has_pixel[last[agree]] = True
            self.n_disputed += int((~agree).sum())
            self._links.append(np.unique(np.stack([first, last])[:, agree & (first != last)], axis=1))
            self._add(pixels[agree] + strip.row_off * self._grid.width, first[agree])
        return has_pixel

    def _add(self, pixels: Indices, shapes: Indices) -> None:
        self._sample.add(pixels, shapes, self._kinds[shapes] if self._classes else None)


def _legend(labels: pd.Series) -> dict[Any, dict[str, Any]] | None:
    """Whole numbers are their own codes on a map. Other classes are numbered when the map is written."""
    if labels.dtype.kind not in "fiu" or (labels % 1).any():
        return None
    return {code: {"code": code, "colour": None} for code in np.unique(labels).astype(int).tolist()}
