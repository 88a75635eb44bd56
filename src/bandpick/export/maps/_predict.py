"""Apply a model to a scene, strip by strip."""

import os
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from rasterio.windows import Window
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from bandpick.data.scenes import Grid, Scene, Source, open_scene
from bandpick.drawing import class_colours, save_map
from bandpick.export.maps._bands import Inputs, inputs_for
from bandpick.export.maps._geotiff import new_geotiff
from bandpick.export.maps._layers import Layers, Part
from bandpick.export.maps._record import MOST_SMOOTHING, SceneRecord

_MOST_THREADS = 8  # each holds a window in memory
_NEARLY_ALL = 0.95
_PICTURE_SIDE = 1200


class WrittenMap(NamedTuple):
    """The files of a map, and how many of its pixels have a prediction. It can be used as the GeoTIFF's path."""

    path: Path
    picture: Path | None
    n_pixels: int
    n_predicted: int
    n_outside: int | None  # None without the check
    n_gross: int  # pixels that have data, but are nothing like the calibration
    notes: tuple[str, ...]  # how the scene was read and the map was made

    def __fspath__(self) -> str:
        return str(self.path)

    def summary(self) -> str:
        """Return what was written, in sentences."""
        text = f"Wrote {self.path}" + (f" and {self.picture}." if self.picture else ".")
        text += f" {self.n_predicted:,} of {self.n_pixels:,} pixels have a prediction."
        if self.n_outside is not None:
            share = self.n_outside / (self.n_predicted + self.n_gross)
            text += f" {self.n_outside:,} ({100 * share:.1f} %) lie outside the calibration."
        return " ".join([text, *self.notes])


def predict_raster(
    model: Any,
    scene: Source,
    out: str | os.PathLike[str],
    *,
    check: bool = False,
    smooth: int | None = None,
    adjust: bool = True,
    picture: bool = True,
    nodata: float | None = None,
    table: str | None = None,
    date_order: str | None = None,
    axis: Any = None,
    n_jobs: int | None = -1,
    verbose: bool = True,
) -> WrittenMap:
    """Write the model's prediction for each pixel of a scene as a GeoTIFF. Only the needed bands are read.

    Parameters
    ----------
    model : ExportedModel
    scene : path or list of paths
        Anything that `read_dataset` takes for a scene. It may lack the bands that the model does not need. A season
        with other dates is interpolated to the model's times of the season.
    out : path
        A file that ends in .tif. An existing one is replaced.
    check : bool, default=False
        Add a band that is 1 where the pixel lies outside the calibration, and 0 elsewhere.
    smooth : int, optional
        Average the probabilities of the classes over a square of this odd number of pixels per side; 1 for none. By
        default, the window that the study validated.
    adjust : bool, default=True
        Whether another season of the study's area may be adjusted to the means and spreads of the study's season.
    picture : bool, default=True
        Also save a picture with a legend, under the same name with .png.
    nodata, table, date_order : optional
        As in `read_dataset`. By default, `nodata` and `date_order` are those of the study.
    axis : array-like, optional
        The wavelength or name of each of the scene's bands, in place of its own.
    n_jobs : int, default=-1
        The number of threads, of which at most eight are used. The map does not depend on it.
    verbose : bool, default=True
        Show progress on standard error.
    """
    out = Path(out).expanduser()
    if out.suffix.lower() not in (".tif", ".tiff"):
        raise ValueError(f"A map is a GeoTIFF, so `out` must end in .tif, unlike {out.name}.")
    n_threads, record = min(effective_n_jobs(n_jobs), _MOST_THREADS), SceneRecord.of(model.document)
    smooth, nodata = _window(model, record, smooth), record.nodata if nodata is None else nodata
    date_order = date_order or record.date_order
    with open_scene(scene, table=table, nodata=nodata, masks=record.masks, date_order=date_order) as opened:
        if out.exists() and any(path.exists() and out.samefile(path) for path in set(opened.paths)):
            raise ValueError(f"{out} is a file of the scene itself. Choose another `out`.")
        grid, inputs = opened.grid, inputs_for(model, record, opened, axis, adjust)
        layers = Layers(model, check, inputs.are_readings, smooth)
        legend, step = _legend(model, layers), -(-max(grid.height, grid.width) // _PICTURE_SIDE)
        preview, counts = [], np.zeros(3, dtype=np.int64)
        with new_geotiff(out, opened, layers, legend, n_threads) as file, _progress(grid, verbose) as progress:
            for strip, part in _smoothed(_strips(opened, inputs, layers, n_threads), layers):
                file.write(part.layers, window=strip)
                preview.append(part.layers[:, -strip.row_off % step :: step, ::step].copy())
                counts += part.counts
                progress.update(strip.height)
            _check_counts(*counts.tolist())
    n_read, n_outside, n_gross = counts.tolist()
    notes = [*inputs.notes, *[f"The classes were smoothed over {smooth} x {smooth} pixels."] * (smooth > 1)]
    notes += [f"{n_gross:,} pixels got no prediction, as they are nothing like the calibration."] * bool(n_gross)
    written = WrittenMap(
        out, None, grid.height * grid.width, n_read - n_gross, n_outside if check else None, n_gross, (*notes,)
    )
    if not picture:
        return written
    drawn = [*range(layers.n_predicted + layers.has_confidence), *[-1] * check]
    shown = np.concatenate(preview, axis=1)[drawn]
    shown = np.where(layers.has_data(shown), shown, np.nan)
    save_map(out.with_suffix(".png"), shown, [layers.names[n] for n in drawn], legend, check, *_frame(grid))
    return written._replace(picture=out.with_suffix(".png"))


def _window(model: Any, record: SceneRecord, smooth: Any) -> int:
    if smooth is None:
        return 1 if model.verdict.get("recalls") else record.smooth  # a threshold was validated pixel by pixel
    if isinstance(smooth, bool) or smooth not in range(1, MOST_SMOOTHING + 1, 2):
        raise ValueError(f"`smooth` must be an odd number of pixels from 1 to {MOST_SMOOTHING}, not {smooth!r}.")
    if smooth > 1 and model.classes is None:
        raise ValueError("`smooth` averages the probabilities of classes, and this model predicts a quantity.")
    return int(smooth)


def _check_counts(n_read: int, n_outside: int, n_gross: int) -> None:
    if not n_read:
        raise ValueError("No pixel of the scene is clear in all bands that the model needs. Check `nodata`.")
    advice = "Check that the scene has the same units, offset and `nodata` as the one that the model was fitted to."
    if n_gross >= _NEARLY_ALL * n_read:
        raise ValueError(f"{n_gross / n_read:.0%} of the pixels are nothing like the calibration. {advice}")
    if 2 * n_outside > n_read:
        warnings.warn(
            f"{100 * n_outside / n_read:.0f} % of the pixels lie outside the calibration. {advice}", stacklevel=4
        )


def _strips(scene: Scene, inputs: Inputs, layers: Layers, n_threads: int) -> Iterator[tuple[Window, Part]]:
    """Yield each strip of the map. The threads share out its windows."""
    bands = inputs.view.inputs

    def predicted(window: Window) -> Part:
        return layers.of(inputs.of(scene.read(bands, window)))

    with threadpool_limits(1):
        for strip, windows in scene.windows(len(bands) * max(n_threads // 2, 1)):
            kinds = (len(layers.names), layers.dtype), (layers.n_weights, np.uint8)
            planes = [np.empty((count, strip.height, strip.width), dtype) for count, dtype in kinds]
            counts = np.zeros(3, dtype=np.int64)
            # A pool per strip, so that no thread is still reading when an error closes the scene.
            with ThreadPoolExecutor(n_threads) as pool:
                for window, part in zip(windows, pool.map(predicted, windows), strict=True):
                    top = window.row_off - strip.row_off
                    for whole, piece in zip(planes, part[:2], strict=True):
                        whole[:, top : top + window.height, window.toslices()[1]] = piece
                    counts += part.counts
            yield strip, Part(planes[0], planes[1], counts)


def _smoothed(strips: Iterator[tuple[Window, Part]], layers: Layers) -> Iterator[tuple[Window, Part]]:
    """A strip waits for the next, whose first rows its windows reach into."""
    if not (reach := layers.smooth // 2):
        yield from strips
        return
    current: Any = next(strips)
    above = np.zeros_like(current[1].weights, shape=(layers.n_weights, reach, current[0].width))
    while current:
        (strip, part), following = current, next(strips, None)
        below = np.zeros_like(above)
        if following:
            below[:, : following[0].height] = following[1].weights[:, :reach]
        layers.smoothen(part.layers, np.concatenate([above, part.weights, below], axis=1))
        yield strip, part
        above, current = part.weights[:, -reach:].copy(), following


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
