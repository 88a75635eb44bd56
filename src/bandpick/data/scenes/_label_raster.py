"""Labels from a raster of class codes or of a quantity."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from bandpick._arrays import Floats, Indices
from bandpick.data._classes import names_an_amount
from bandpick.data.scenes._catalogue import open_file
from bandpick.data.scenes._grid import Grid
from bandpick.data.scenes._pixels import LabelledPixels, is_no_data_mark
from bandpick.data.scenes._rasters import MAP_TAG, Handles, SceneFile
from bandpick.data.scenes._sample import PixelSample

_MOST_CLASSES = 255
_NO_CLASS = ("unclassified", "unlabelled", "unlabeled", "background")


def from_raster(
    path: Path, grid: Grid, target: str | None, classes: bool | None, sample: PixelSample
) -> LabelledPixels:
    """Return the pixels of `grid` that the raster labels.

    `target` names the variable of a MATLAB file, or else the target.
    """
    with ExitStack() as stack:
        file = open_file(path, stack, Handles(stack), 2, target if path.suffix.lower() == ".mat" else None)[0]
        if len(file.bands) > 1 and MAP_TAG not in file.tags:
            raise ValueError(f"{path.name} has {len(file.bands)} bands, but a raster of labels must have one.")
        notes = []
        if file.put_on(grid, "the scene"):
            notes.append(f"{path.name} was resampled to the scene's grid by nearest neighbour.")
        elif grid.is_placed != file.grid.is_placed:
            notes.append(
                f"Only one of the scene and {path.name} is georeferenced, so they were matched pixel by pixel."
            )
        is_amount = classes is None and names_an_amount(target or path.stem)
        classes = not is_amount and _holds_codes(file, grid, classes)
        names, colours = file.legend()
        zero_is_blank = classes and (
            file.nodata is None or np.isnan(file.nodata) or names.get(0, "").lower() in _NO_CLASS
        )
        for pixels, values in _values(file, grid):
            kept = values != 0 if zero_is_blank else slice(None)
            sample.add(pixels[kept], values[kept], values[kept] if classes else None)
    if not sample.n_offered:
        raise ValueError(f"{path.name} labels no pixel of the scene: there it holds only 0 or no data.")
    pixels, values = sample.drawn()
    if file.nodata is None or np.isnan(file.nodata):
        notes += _undeclared_marks(values, path)
    if not classes:
        return LabelledPixels(pixels, pd.DataFrame({target or path.stem: values}), False, notes)

    codes = np.unique(values).astype(int).tolist()
    if zero_is_blank:
        notes.append(f"The code 0 in {path.name} was taken to mean unlabelled.")
    elif 0 in codes:
        notes.append(f"The code 0 in {path.name} was taken for a class, as its no-data value is {file.nodata:g}.")
    labels = _class_labels(codes, names)
    legend = {labels[code]: {"code": code, "colour": colours.get(code)} for code in codes}
    y = pd.DataFrame({target or "class": pd.Series(values.astype(int)).map(labels)})
    return LabelledPixels(pixels, y, True, notes, legend)


def _undeclared_marks(values: Floats, path: Path) -> list[str]:
    """Name the values that probably mean no label, in a raster that states no no-data value."""
    marks = [mark for mark in np.unique(values[is_no_data_mark(values) | (values == 255)]) if mark != 0]
    marks += [0] * bool((values == 0).mean() > 0.5)
    return [
        f"{(values == mark).sum():,} pixels of {path.name} hold {mark:g}, and count as labelled. If that value means "
        f"no label, declare it with: rio edit-info --nodata {mark:.9g}"
        for mark in marks[:3]
    ]


def _values(file: SceneFile, grid: Grid) -> Iterator[tuple[Indices, Floats]]:
    """Yield for each strip the numbers of the pixels that have a value, and those values."""
    band = file.bands[0]
    for strip in grid.strips():
        values = file.read([band.number], strip).ravel().astype(float) * band.scale + band.offset
        known = np.flatnonzero(np.isfinite(values))
        yield known + strip.row_off * grid.width, values[known]


def _holds_codes(file: SceneFile, grid: Grid, classes: bool | None) -> bool:
    if classes is False:
        return False
    found = np.empty(0)
    for _, values in _values(file, grid):
        found = np.union1d(found, pd.unique(values))
        if (found % 1).any():
            if classes:
                raise ValueError(f"{file.path.name} holds fractions, which cannot be class codes. Drop `classes`.")
            return False
        if classes is None and len(found) > _MOST_CLASSES:
            raise ValueError(
                f"{file.path.name} holds more than {_MOST_CLASSES} different whole numbers. Say whether they are "
                "classes or a quantity: set `classes` to True or False (--classes or --no-classes)."
            )
    return True


def _class_labels(codes: list[int], names: dict[int, str]) -> dict[int, str | int]:
    """Name each code where the file has names. Two codes of one name stay two classes."""
    if not any(names.get(code) for code in codes):
        return {code: code for code in codes}
    texts = {code: names.get(code) or str(code) for code in codes}
    uses = Counter(texts.values())
    return {code: text if uses[text] == 1 else f"{text} ({code})" for code, text in texts.items()}
