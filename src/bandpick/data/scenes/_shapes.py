"""Read polygons or points, from a file of a GIS or from a table of coordinates."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio import warp
from rasterio.crs import CRS

from bandpick.data._cell_text import NO_LABEL, as_text
from bandpick.data._labels import folded
from bandpick.data._messages import listed, reading_as
from bandpick.data.scenes._grid import Grid, extent_text
from bandpick.data.scenes._offline import local_shapes

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_DEGREES = (("longitude", "latitude"), ("lon", "lat"), ("long", "lat"), ("lng", "lat"))
_ON_THE_MAP = (("x", "y"), ("easting", "northing"), ("point_x", "point_y"))
_WGS84 = CRS.from_epsg(4326)


class Shapes(NamedTuple):
    """The shapes of a file that reach a scene's bounding box, in its CRS."""

    shapes: NDArray[Any]
    fields: pd.DataFrame  # indexed by the features' ids
    n_features: int  # in the whole file
    missed: str  # what to say if none lies on the scene


def read_shapes(source: Path | pd.DataFrame, layer: str | None, grid: Grid) -> Shapes:
    """A table has the columns longitude and latitude, or x and y in the scene's CRS."""
    path = source if isinstance(source, Path) else Path("the table")
    table = _table(path, layer) if path.suffix.lower() in _TABLES else source
    read = _of_layer(path, layer, grid) if isinstance(table, Path) else _of_table(table, path, grid)
    shapes, fields, crs, n_features, bounds = read
    if not n_features:
        raise ValueError(f"{path.name} holds no polygons or points.")
    missed = (
        f"The labels miss the scene: no shape of {path.name} covers the centre of a pixel. They span "
        f"{extent_text(bounds, crs)}, and the scene {extent_text(grid.bounds(crs), crs)}. "
        "Check that both are of the same area, and that each states its true coordinate reference system (CRS)."
    )
    near = shapely.intersects(shapely.envelope(shapes), shapely.box(*_box(grid, crs)))
    if not near.any():
        raise ValueError(missed)
    shapes, fields = shapes[near], fields[near]
    if crs != grid.crs:
        shapes = shapely.transform(shapes, lambda xy: np.column_stack(warp.transform(crs, grid.crs, *xy.T)))
    fields = fields.apply(lambda field: field if field.dtype.kind != "O" else field.astype(object).map(_as_label))
    return Shapes(shapes, fields, n_features, missed)


def field_named(fields: Sequence[str], name: str, path: Path) -> str:
    """Return the field of that name, in any letter case."""
    matches = [field for field in fields if field == name] or [
        field for field in fields if folded(field) == folded(name)
    ]
    if not matches:
        raise ValueError(f"{path.name} has no field {name!r}. It has {listed(fields, 20)}.")
    return str(matches[0])


def _of_layer(path: Path, layer: str | None, grid: Grid) -> tuple[Any, ...]:
    source = local_shapes(path)
    try:
        layers = [name for name, geometry in pyogrio.list_layers(source) if geometry]
        if layers and (layer not in layers if layer is not None else len(layers) > 1):
            raise ValueError(f"Set `layer` to the layer of {path.name} that holds the labels: {listed(layers, 20)}.")
        if not layers:
            raise ValueError(f"{path.name} holds no polygons or points. Save the labels as a GeoPackage or GeoJSON.")
        info = pyogrio.read_info(source, layer or layers[0], force_feature_count=True, force_total_bounds=True)
    except (DataSourceError, DataLayerError) as error:
        raise ValueError(f"{path.name} cannot be read as labels. GDAL says: {error}") from error
    crs = _required_crs(info["crs"] and CRS.from_user_input(info["crs"]), path, grid)
    meta, ids, geometries, values = pyogrio.raw.read(
        source, info["layer_name"], bbox=_box(grid, crs), force_2d=True, return_fids=True
    )
    order = np.argsort(ids)  # a spatial index gives them in its own order
    fields = pd.DataFrame(dict(zip(meta["fields"], values, strict=True)), index=ids).iloc[order]
    return shapely.from_wkb(geometries[order], on_invalid="ignore"), fields, crs, info["features"], info["total_bounds"]


def _of_table(table: pd.DataFrame, path: Path, grid: Grid) -> tuple[Any, ...]:
    names = {folded(str(name)): name for name in table}
    pair = next((pair for pair in (*_DEGREES, *_ON_THE_MAP) if set(pair) <= set(names)), None)
    if pair is None:
        raise ValueError(
            f"{path.name} needs the columns longitude and latitude, or x and y in the scene's coordinates, to label "
            f"points. It has {listed(table.columns, 20)}."
        )
    x, y = (pd.to_numeric(table[names[name]], errors="coerce").to_numpy(dtype=float) for name in pair)
    if (unplaced := ~np.isfinite(x + y)).any():
        raise ValueError(
            f"Point {table.index[unplaced.argmax()]} of {path.name} has no number for {' or '.join(pair)}."
        )
    could_be_degrees = grid.crs and (np.abs(x) <= 180).all() and (np.abs(y) <= 90).all()
    in_degrees = pair in _DEGREES or (could_be_degrees and not grid.pixels_at(x, y)[2].any())
    crs = _required_crs(_WGS84, path, grid) if in_degrees else grid.crs
    return shapely.points(x, y), table, crs, len(table), (x.min(), y.min(), x.max(), y.max()) if len(x) else None


def _table(path: Path, sheet: str | None) -> pd.DataFrame:
    """Its rows are numbered from 1."""
    from charset_normalizer import from_bytes

    with reading_as("a table of points", path):
        if path.suffix.lower() in _TABLES[3:]:
            table = pd.read_excel(path.resolve(), sheet or 0, engine="calamine")
        else:
            stored = path.read_bytes()
            try:
                text = stored.decode("utf-8-sig")
            except UnicodeDecodeError:
                text = str(from_bytes(stored).best())
            separator = max(",;\t", key=text.partition("\n")[0].count)
            decimal = "," if separator != "," and text.count(",") > text.count(".") else "."
            table = pd.read_csv(io.StringIO(text), sep=separator, decimal=decimal)
    table = table.rename(columns=lambda name: str(name).strip()).set_axis(table.index + 1)
    return table.dropna(how="all")


def _required_crs(crs: CRS | None, path: Path, grid: Grid) -> CRS:
    if not crs or not grid.crs:
        raise ValueError(
            f"{'The scene' if crs else path.name} has no coordinate reference system (CRS), so the labels "
            "cannot be placed on the scene. Assign the right one in a GIS, or give the labels as a raster of its size."
        )
    return crs


def _box(grid: Grid, crs: CRS | None) -> tuple[float, ...]:
    left, bottom, right, top = grid.bounds(crs)
    return (left, bottom, right, top) if left < right else (-180, bottom, 180, top)  # across the antimeridian


def _as_label(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return None if (text := as_text(value)) in NO_LABEL else text
