"""The smoothed map of a generated season of 5,000 x 5,000 pixels, 12 dates, 4 bands and masks, in 4 tiles.

Usage: python benchmarks/seasons.py [SIDE [JOBS]]. The season takes 2.7 GB of temporary disk space.
"""

import resource
import sys
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import rasterio
from common import report
from maps import in_own_process
from rasterio import Affine
from rasterio.windows import Window
from scipy.ndimage import uniform_filter

from bandpick import load_model, read_dataset, recommend

N_DATES, BANDS, N_CLASSES, FIELD, OVERLAP, SMOOTH = 12, ("B02", "B03", "B04", "B08"), 6, 40, 100, 5


def patches(rng, side, size, count):
    return (
        rng.integers(count, size=(side // size + 1,) * 2, dtype="uint8").repeat(size, 0).repeat(size, 1)[:side, :side]
    )


def write(path, values, top=0, left=0, size=10):
    place = {"crs": "EPSG:32633", "transform": Affine(size, 0, 5e5 + 10 * left, 0, -size, 6e6 - 10 * top)}
    shape = {"height": values.shape[0], "width": values.shape[1], "count": 1, "dtype": values.dtype}
    with rasterio.open(path, "w", **shape, **place, tiled=True) as file:
        file.write(values, 1)


def write_season(folder, side):
    """Also writes the middle of the season, where the tiles meet, as one raster per layer, and a model of all dates."""
    rng, half = np.random.default_rng(0), side // 2
    crops, noise = patches(rng, side, FIELD, N_CLASSES), rng.integers(600, size=(side, side), dtype="uint16")
    parts = {
        f"season/T33U{'UV'[i]}{'UV'[j]}": (i * (half - OVERLAP), j * (half - OVERLAP)) for i, j in np.ndindex(2, 2)
    }
    parts["middle/T33UUU"] = half - 200, half - 200
    for day in (date(2021, 3, 1) + timedelta(15 * step) for step in range(N_DATES)):
        layers = {"SCL": np.where(patches(rng, side, 60, 5) == 0, 9, 4).astype("uint8")}
        for band in BANDS:
            shifted = np.roll(noise, rng.integers(side, size=2), (0, 1))
            layers[band] = rng.integers(1000, 1100, N_CLASSES, dtype="uint16")[crops] + shifted
        for name, (top, left) in parts.items():
            (folder / name).parent.mkdir(exist_ok=True)
            length = 400 if "middle" in name else half + OVERLAP
            for band, values in layers.items():
                step = 1 + (band == "SCL")
                cut = values[top : top + length : step, left : left + length : step]
                write(folder / f"{name}_{day:%Y%m%d}T100559_{band}.tif", cut, top, left, 10 * step)
    write(folder / "labels.tif", crops + 1)
    pixels = read_dataset(folder / "middle", labels=folder / "labels.tif", block=FIELD, max_pixels=2000)
    options = {"model": "lda", "reference": "same", "n_runs": 5, "random_state": 0, "verbose": False}
    recommend(pixels, N_DATES, select="earliest", **options).model.save(folder / "model.json")


def measure(folder, side, n_jobs):
    model, start = load_model(folder / "model.json"), (time.perf_counter(), time.process_time())
    model.predict_raster(folder / "season", folder / "map.tif", smooth=SMOOTH, n_jobs=n_jobs, verbose=False)
    note = f"{time.perf_counter() - start[0]:.0f} s, {time.process_time() - start[1]:.0f} s of CPU, {n_jobs} jobs"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    report(f"Peak memory in MB, {len(model.channels)} layers", peak, at_most=1500, note=note)

    middle = read_dataset(folder / "middle", labels=folder / "labels.tif", max_pixels=0)
    shares = np.nan_to_num(model.predict_proba(middle)).reshape(400, 400, -1)
    means = uniform_filter(shares, (SMOOTH, SMOOTH, 1))[10:-10, 10:-10]
    with rasterio.open(folder / "map.tif") as file:
        found = file.read(1, window=Window(side // 2 - 190, side // 2 - 190, 380, 380))
    is_clear = np.diff(np.sort(means)[..., -2:])[..., 0] > 0.005  # the map rounds the probabilities to 1 / 255
    differing = (found != means.argmax(axis=2) + 1)[is_clear].sum()
    report(
        "Pixels that differ from SciPy's smoothing where the tiles meet",
        differing,
        at_most=0,
        note=f"of {is_clear.sum():,}",
    )


if __name__ == "__main__":
    side, n_jobs = map(int, [*sys.argv[1:], *["5000", "2"][len(sys.argv) - 1 :]])
    with tempfile.TemporaryDirectory() as folder:
        in_own_process(write_season, Path(folder), side)
        in_own_process(measure, Path(folder), side, n_jobs)
