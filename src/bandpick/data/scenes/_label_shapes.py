"""Labels from polygons or points, in any coordinate reference system."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio import warp
from rasterio.crs import CRS
from rasterio.features import rasterize
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bandpick._arrays import Indices
from bandpick.data._cell_text import NO_LABEL, NumberFormat, as_text, looks_numeric
from bandpick.data._classes import are_class_codes, check_is_no_quantity
from bandpick.data._labels import folded
from bandpick.data._messages import listed
from bandpick.data.scenes._grid import Grid, extent_text
from bandpick.data.scenes._pixels import LabelledPixels
from bandpick.data.scenes._sample import PixelSample


def from_shapes(
    path: Path, layer: str | None, grid: Grid, targets: Sequence[str], classes: bool | None, sample: PixelSample
) -> LabelledPixels:
    """Return the pixels whose centres lie in a polygon, or that hold a point, with that shape's fields."""
    info = _layer_info(path, layer)
    if not targets:
        raise ValueError(f"Set `target` to the field of {path.name} to predict: {listed(info['fields'], 20)}.")
    names = [field_named(info["fields"], target, path) for target in targets]
    shapes, fields = _shapes_near(path, info, grid)
    y = pd.DataFrame({name: _target(fields[name], classes, path) for name in names})
    known = y.notna().all(axis=1).to_numpy()
    if not known.any():
        raise ValueError(
            f"No shape of {path.name} on the scene has a value in {listed(names)}. Choose another `target`."
        )
    notes = [] if known.all() else [f"{(~known).sum()} shape(s) without a value in {listed(names)} were left out."]
    shapes, fields, y = shapes[known], fields[known], y[known]
    classes = _holds_classes(y, classes, notes, path)

    kinds = y.groupby(names).ngroup().to_numpy()
    places, n_used, n_disputed = _burn(shapes, kinds, grid, classes, sample)
    claim = "two classes" if classes else "two different values"
    if not sample.n_offered and n_disputed:
        raise ValueError(f"Every pixel that {path.name} labels is claimed by {claim}. Remove the overlaps.")
    if not sample.n_offered:
        raise _missed(path, info, grid)
    if n_unused := info["features"] - (~known).sum() - n_used:
        notes.append(
            f"{n_unused:,} of the {info['features']:,} shapes in {path.name} label no pixel of their own: "
            "they lie outside the scene, between the centres of pixels or under other shapes."
        )
    if n_disputed:
        notes.append(f"{n_disputed:,} pixel(s) claimed by {claim} were left out.")
    pixels, shape = sample.drawn()
    are_points = (shapely.get_dimensions(shapes) == 0).all()
    polygons = None if are_points else fields.index.to_numpy()[places[shape]]
    y = y.iloc[shape]
    return LabelledPixels(
        pixels, y, classes, notes, _legend(y.iloc[:, 0]) if classes else None, polygons, fields.iloc[shape]
    )


def field_named(fields: Sequence[str], name: str, path: Path) -> str:
    """Return the field of that name, in any letter case."""
    matches = [field for field in fields if field == name] or [
        field for field in fields if folded(field) == folded(name)
    ]
    if not matches:
        raise ValueError(f"{path.name} has no field {name!r}. It has {listed(fields, 20)}.")
    return str(matches[0])


def _layer_info(path: Path, layer: str | None) -> dict[str, Any]:
    try:
        layers = [name for name, geometry in pyogrio.list_layers(path) if geometry]
        if layers and (layer not in layers if layer is not None else len(layers) > 1):
            raise ValueError(f"Set `layer` to the layer of {path.name} that holds the labels: {listed(layers, 20)}.")
        if not layers:
            raise ValueError(f"{path.name} holds no polygons or points. Save the labels as a GeoPackage or GeoJSON.")
        return pyogrio.read_info(path, layer or layers[0], force_feature_count=True, force_total_bounds=True)
    except (DataSourceError, DataLayerError) as error:
        raise ValueError(
            f"{path.name} cannot be read as labels. Give a raster, or polygons or points in a GeoPackage, Shapefile or "
            f"GeoJSON. GDAL says: {error}"
        ) from error


def _shapes_near(path: Path, info: dict[str, Any], grid: Grid) -> tuple[NDArray[Any], pd.DataFrame]:
    """Return the shapes that reach the scene's bounding box, in its CRS, and their fields, indexed by feature id."""
    if not info["crs"] or not grid.crs:
        raise ValueError(
            f"{'The scene' if info['crs'] else path.name} has no coordinate reference system (CRS), so the labels "
            "cannot be placed on the scene. Assign the right one in a GIS, or give the labels as a raster of its size."
        )
    crs = CRS.from_user_input(info["crs"])
    left, bottom, right, top = grid.bounds(crs)
    box = (left, bottom, right, top) if left < right else (-180, bottom, 180, top)  # across the antimeridian
    meta, ids, geometries, values = pyogrio.raw.read(
        path, info["layer_name"], bbox=box, force_2d=True, return_fids=True
    )
    order = np.argsort(ids)  # a spatial index gives them in its own order
    shapes = shapely.from_wkb(geometries[order], on_invalid="ignore")
    fields = pd.DataFrame(dict(zip(meta["fields"], values, strict=True)), index=ids).iloc[order]
    fields = fields.apply(lambda field: field if field.dtype.kind != "O" else field.astype(object).map(_as_label))
    drawn = ~shapely.is_missing(shapes) & ~shapely.is_empty(shapes)
    if not drawn.any():
        raise _missed(path, info, grid)
    shapes = shapes[drawn]
    if crs != grid.crs:
        shapes = shapely.transform(shapes, lambda xy: np.column_stack(warp.transform(crs, grid.crs, *xy.T)))
    return shapes, fields[drawn]


def _as_label(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return None if (text := as_text(value)) in NO_LABEL else text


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


def _missed(path: Path, info: dict[str, Any], grid: Grid) -> ValueError:
    if not info["features"]:
        return ValueError(f"{path.name} holds no polygons or points.")
    crs = CRS.from_user_input(info["crs"])
    return ValueError(
        f"The labels miss the scene: no shape of {path.name} covers the centre of a pixel. They span "
        f"{extent_text(info['total_bounds'], crs)}, and the scene {extent_text(grid.bounds(crs), crs)}. "
        "Check that both are of the same area, and that each states its true coordinate reference system (CRS)."
    )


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


def _burn(
    shapes: NDArray[Any], kinds: Indices, grid: Grid, classes: bool, sample: PixelSample
) -> tuple[Indices, int, int]:
    """Offer to `sample` each pixel whose shapes agree on its label.

    Returns for each shape the first of those that it is joined to by shared pixels, the number of shapes that cover a
    pixel, and the number of pixels whose shapes disagree.
    """
    tree, n_disputed = shapely.STRtree(shapes), 0
    links, seen = [np.empty((2, 0), dtype=np.int32)], np.zeros(len(shapes), dtype=bool)
    for strip in grid.strips():
        part = grid.part(strip)
        near = np.sort(tree.query(shapely.box(*part.bounds())))
        if not len(near):
            continue
        # The last shape that is burnt wins. So, sorted by label, the two directions differ wherever labels do.
        burnt = [(shapes[shape].__geo_interface__, shape) for shape in near[np.argsort(kinds[near], kind="stable")]]
        last, first = (
            rasterize(burnt[::way], part[:2], -1, transform=part.transform, dtype="int32").ravel() for way in (1, -1)
        )
        pixels = np.flatnonzero(first >= 0)
        first, last = first[pixels], last[pixels]
        seen[first] = seen[last] = True
        agree = kinds[first] == kinds[last]
        n_disputed += int((~agree).sum())
        links.append(np.unique(np.stack([first, last])[:, agree & (first != last)], axis=1))
        sample.add(pixels[agree] + strip.row_off * grid.width, first[agree], kinds[first[agree]] if classes else None)
    ends = np.concatenate(links, axis=1)
    _, joined = connected_components(
        coo_array((np.ones(ends.shape[1]), tuple(ends)), (len(shapes),) * 2), directed=False
    )
    return np.unique(joined, return_index=True)[1][joined], int(seen.sum()), n_disputed


def _legend(labels: pd.Series) -> dict[Any, dict[str, Any]] | None:
    """Whole numbers are their own codes on a map. Other classes are numbered when the map is written."""
    if labels.dtype.kind not in "fiu" or (labels % 1).any():
        return None
    return {code: {"code": code, "colour": None} for code in np.unique(labels).astype(int).tolist()}
