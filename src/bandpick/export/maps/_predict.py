"""Apply a model to a scene, strip by strip."""

import os
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray
from rasterio.windows import Window
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from bandpick._arrays import Indices
from bandpick.data.scenes import Grid, Scene, Source, open_scene
from bandpick.drawing import class_colours, save_map
from bandpick.export.maps._bands import needed_bands
from bandpick.export.maps._geotiff import new_geotiff
from bandpick.export.maps._layers import Layers

_MOST_THREADS = 4  # each holds a window in memory, and one thread reads for all
_PICTURE_SIDE = 1200


class WrittenMap(NamedTuple):
    """The files of a map, and how many of its pixels have a prediction. It can be used as the GeoTIFF's path."""

    path: Path
    picture: Path | None
    n_pixels: int
    n_predicted: int
    n_outside: int | None  # None without the check

    def __fspath__(self) -> str:
        return str(self.path)

    def summary(self) -> str:
        """Return what was written, in sentences."""
        text = f"Wrote {self.path}" + (f" and {self.picture}." if self.picture else ".")
        text += f" {self.n_predicted:,} of {self.n_pixels:,} pixels have a prediction."
        if self.n_outside is not None:
            text += (
                f" {self.n_outside:,} ({100 * self.n_outside / self.n_predicted:.1f} %) lie outside the calibration."
            )
        return text


def predict_raster(
    model: Any,
    scene: Source,
    out: str | os.PathLike[str],
    *,
    check: bool = False,
    picture: bool = True,
    nodata: float | None = None,
    table: str | None = None,
    axis: Any = None,
    n_jobs: int | None = -1,
    verbose: bool = True,
) -> WrittenMap:
    """Write the model's prediction for each pixel of a scene as a GeoTIFF. Only the needed bands are read.

    Parameters
    ----------
    model : ExportedModel
    scene : path or list of paths
        Anything that `read_dataset` takes for a scene. It may lack the bands that the model does not need.
    out : path
        A file that ends in .tif. An existing one is replaced.
    check : bool, default=False
        Add a band that is 1 where the pixel lies outside the calibration, and 0 elsewhere.
    picture : bool, default=True
        Also save a picture with a legend, under the same name with .png.
    nodata, table : optional
        As in `read_dataset`.
    axis : array-like, optional
        The wavelength or name of each of the scene's bands, in place of its own.
    n_jobs : int, default=-1
        The number of threads, of which at most four are used. The map does not depend on it.
    verbose : bool, default=True
        Show progress on standard error.
    """
    out = Path(out).expanduser()
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise ValueError(f"A map is a GeoTIFF, so `out` must end in .tif, unlike {out.name}.")
    n_threads = min(effective_n_jobs(n_jobs), _MOST_THREADS)
    with open_scene(scene, table=table, nodata=nodata) as opened:
        if out.exists() and any(out.samefile(path) for path in opened.paths):
            raise ValueError(f"{out} is a file of the scene itself. Choose another `out`.")
        grid, (bands, readings) = opened.grid, needed_bands(model, opened, axis)
        layers = Layers(model, check, readings)
        legend, step = _legend(model, layers), -(-max(grid.height, grid.width) // _PICTURE_SIDE)
        preview, n_predicted, n_outside = [], 0, 0
        with new_geotiff(out, grid, layers, legend, n_threads) as file, _progress(grid, verbose) as progress:
            for strip, values in _strips(opened, bands, layers, n_threads):
                file.write(values, window=strip)
                preview.append(values[:, -strip.row_off % step :: step, ::step].copy())
                n_predicted += int(np.count_nonzero(layers.has_data(values[0])))
                n_outside += int(np.count_nonzero(values[-1] == 1)) if check else 0
                progress.update(strip.height)
            if not n_predicted:
                raise ValueError("No pixel of the scene has data in the bands that the model needs. Check `nodata`.")
    if (share := layers.share_outside()) > 0.5:
        warnings.warn(
            f"About {100 * share:.0f} % of the pixels lie outside the calibration. Check that the scene has the same "
            "scale, offset and no-data value as the one that the model was fitted to. `check` marks those pixels.",
            stacklevel=3,
        )
    written = WrittenMap(out, None, grid.height * grid.width, n_predicted, n_outside if check else None)
    if not picture:
        return written
    drawn = [*range(layers.n_predicted), *[-1] * check]
    shown = np.concatenate(preview, axis=1)[drawn]
    shown = np.where(layers.has_data(shown), shown, np.nan)
    save_map(out.with_suffix(".png"), shown, [layers.names[n] for n in drawn], legend, check, *_frame(grid))
    return written._replace(picture=out.with_suffix(".png"))


def _strips(scene: Scene, bands: Indices, layers: Layers, n_threads: int) -> Iterator[tuple[Window, NDArray[Any]]]:
    """Yield each strip of the map with its values. While one thread reads a window, the others predict theirs."""
    reading = Lock()

    def predicted(window: Window) -> NDArray[Any]:
        with reading:
            values = scene.read(bands, window)
        return layers.of(values)

    with threadpool_limits(1):
        for strip, windows in scene.windows(len(bands)):
            values = np.empty((len(layers.names), strip.height, strip.width), layers.dtype)
            # A pool per strip, so that no thread is still reading when an error closes the scene.
            with ThreadPoolExecutor(n_threads) as pool:
                for window, part in zip(windows, pool.map(predicted, windows), strict=True):
                    top = window.row_off - strip.row_off
                    values[:, top : top + window.height, window.toslices()[1]] = part
            yield strip, values


def _legend(model: Any, layers: Layers) -> dict[int, Any]:
    """Return the name and the colour of each class code, in the order of the codes."""
    if layers.codes is None:
        return {}
    labels = model.classes.tolist()
    colours = class_colours([model.legend[label]["colour"] if model.legend else None for label in labels])
    return dict(sorted(zip(layers.codes.tolist(), zip(map(str, labels), colours, strict=True), strict=True)))


class _Lines(tqdm):
    """Progress for a log file or a pipe, as a line now and then."""

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if msg is None:  # otherwise tqdm only wants to clear its line
            print(self, file=sys.stderr)
        return False

    def close(self) -> None:
        if not self.disable and self.n == self.total:
            self.display()
        super().close()


def _progress(grid: Grid, verbose: bool) -> tqdm:
    options: dict[str, Any] = {"desc": "Map", "total": grid.height, "unit": " rows", "disable": not verbose}
    if "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()):
        return tqdm(**options)
    return _Lines(**options, bar_format="{desc}: {n} of {total} rows.", mininterval=30, maxinterval=30, leave=False)


def _frame(grid: Grid) -> tuple[tuple[float, float, float, float], str | None]:
    """Return the picture's left, right, bottom and top, and the name of their coordinates or None for pixels."""
    if not grid.is_placed or grid.transform.b or grid.transform.d:
        return (0, grid.width, grid.height, 0), None
    (left, top), (right, bottom) = grid.point(0, 0), grid.point(grid.width, grid.height)
    code = grid.crs and grid.crs.to_epsg()
    return (left, right, bottom, top), f"EPSG:{code}" if code else "the scene's coordinates"
