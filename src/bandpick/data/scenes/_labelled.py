"""Which pixels of a scene are read, with their labels and seasons."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from bandpick._arrays import Indices
from bandpick.data.scenes._arrays import ARRAY_SUFFIXES
from bandpick.data.scenes._files import CUBE_SUFFIXES, is_raster
from bandpick.data.scenes._label_raster import from_raster
from bandpick.data.scenes._label_shapes import from_shapes
from bandpick.data.scenes._origin import LATTICE
from bandpick.data.scenes._pixels import LabelledPixels
from bandpick.data.scenes._sample import PixelSample
from bandpick.data.scenes._scene import Scene
from bandpick.data.scenes._years import Season, lie_in_own_folders, season_of_shapes, seasons_of


def labelled_pixels(
    scene: Scene,
    bands: Indices,
    path: Path | None,
    layer: str | None,
    targets: list[str],
    classes: bool | None,
    batch: str | None,
    max_pixels: int,
) -> tuple[LabelledPixels, list[Season]]:
    """Return the labelled pixels, and the seasons if they label several."""
    if path is None:
        rows, columns = scene.grid.lattice(LATTICE)
        note = f"There are no labels, so {len(rows):,} evenly spaced pixels were read."
        return LabelledPixels(rows * scene.grid.width + columns, pd.DataFrame(index=rows), False, [note]), []
    seasons = seasons_of(scene, bands)
    are_apart = lie_in_own_folders(scene, seasons)
    sample = PixelSample(-(-max_pixels // (len(seasons) if are_apart else 1)) or None, seed=0)
    if not is_raster(path) and path.suffix.lower() not in (*ARRAY_SUFFIXES, *CUBE_SUFFIXES, ".img", ".png"):
        season_of = partial(season_of_shapes, seasons=seasons, batch=batch)
        labelled = from_shapes(path, layer, scene.grid, targets, classes, sample, season_of)
    elif len(targets) > 1:
        raise ValueError(f"{path.name} is a raster, which holds one target, but `target` names {len(targets)}.")
    else:
        labelled = from_raster(path, scene.grid, targets[0] if targets else None, classes, sample)
    labelled.notes.extend(_sampling_notes(sample, labelled))
    if labelled.seasons is None and are_apart:
        numbers, rows = np.divmod(np.arange(len(seasons) * len(labelled.pixels)), len(labelled.pixels))
        labelled = labelled.take(rows)._replace(seasons=numbers)
        labelled.notes.append(f"The labels of {path.name} state no year, so they were taken to hold in every season.")
    if labelled.seasons is None:
        return labelled, []
    used, numbers = np.unique(labelled.seasons, return_inverse=True)
    return labelled._replace(seasons=numbers), [seasons[number] for number in used]


def _sampling_notes(sample: PixelSample, labelled: LabelledPixels) -> list[str]:
    if len(labelled.pixels) == sample.n_offered:
        return []
    floor = f", with at least {sample.per_class} of each class that has so many" if labelled.classes else ""
    return [
        f"{len(labelled.pixels):,} of the {sample.n_offered:,} labelled pixels were drawn at random{floor}. "
        "Set max_pixels (--max-pixels) for another number."
    ]
