"""Write a map as a tiled, compressed GeoTIFF that is whole or absent."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from bandpick._files import whole_file, write_whole
from bandpick.data.scenes import MAP_TAG, TILE, Scene
from bandpick.export.maps._layers import Layers

VERSION = 2  # 1 had no bands of confidence or intervals


@contextmanager
def new_geotiff(path: Path, scene: Scene, layers: Layers, legend: dict[int, Any], n_threads: int) -> Iterator[Any]:
    """Open a raster to write the layers to. `legend` gives the name and the colour of each class code."""
    grid, colours = scene.grid, {code: (*colour, 255) for code, (_, colour) in legend.items()}
    profile = {
        "driver": "GTiff",
        "height": grid.height,
        "width": grid.width,
        "count": len(layers.names),
        "dtype": layers.dtype,
        "nodata": layers.nodata,
        "crs": grid.crs,
        "transform": grid.transform if grid.is_placed else None,
        "tiled": True,
        "blockxsize": TILE,
        "blockysize": TILE,
        "interleave": "band",
        "photometric": "minisblack",  # or three bands of bytes would be red, green and blue
        "compress": "deflate",
        "zlevel": 1,
        "predictor": 3 if layers.dtype.kind == "f" else 1,
        "bigtiff": "if_safer",
        "num_threads": n_threads,
        **scene.control_points,
    }
    with whole_file(path) as draft, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        try:
            with rasterio.open(draft, "w", **profile) as file:
                file.descriptions = layers.names
                file.update_tags(**{MAP_TAG: VERSION}, **{f"CLASS_{code}": name for code, (name, _) in legend.items()})
                if layers.has_confidence:
                    file.scales = [0.01 if band == 1 else 1 for band in range(file.count)]
                if layers.dtype.kind == "u" and file.count <= 2:
                    file.write_colormap(1, colours)
                yield file
            _require_all_tiles(draft)
        except RasterioError as error:
            cause = f"The map cannot be written ({error.__cause__ or error}). Check the free space and the permissions"
            raise OSError(errno.EIO, cause, str(path)) from error
    # What a GIS noted about an earlier map of this name, such as its statistics and overviews, would now mislead it.
    for ending in (".aux.xml", ".ovr"):
        path.with_name(path.name + ending).unlink(missing_ok=True)
    if layers.dtype.kind == "u" and len(layers.names) > 2:
        _write_colours_beside(path, colours)


def _write_colours_beside(path: Path, colours: dict[int, tuple[int, ...]]) -> None:
    """A TIFF of three bands cannot hold a colour table, so it goes where GDAL keeps what a format has no place for."""
    entries = (colours.get(code, (0, 0, 0, 0)) for code in range(max(colours) + 1))
    table = "".join('<Entry c1="{}" c2="{}" c3="{}" c4="{}"/>'.format(*entry) for entry in entries)
    band = f'<PAMRasterBand band="1"><ColorInterp>Palette</ColorInterp><ColorTable>{table}</ColorTable></PAMRasterBand>'
    write_whole(path.with_name(path.name + ".aux.xml"), f"<PAMDataset>{band}</PAMDataset>\n")


def _require_all_tiles(path: Path) -> None:
    """GDAL writes the last tiles when it closes the file, and rasterio does not raise if that fails."""
    size = path.stat().st_size
    with rasterio.open(path) as file:
        for band in file.indexes:
            for (row, column), _ in file.block_windows(band):
                offset, length = (
                    int(file.get_tag_item(f"BLOCK_{item}_{column}_{row}", "TIFF", band) or 0)
                    for item in ("OFFSET", "SIZE")
                )
                if not length or offset + length > size:
                    raise RasterioError("it was cut short")
