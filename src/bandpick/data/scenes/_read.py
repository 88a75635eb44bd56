"""Read the labelled pixels of a scene as a data set."""

import os
import warnings
from fnmatch import fnmatchcase
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data._choices import Names, as_list, in_axis_range, rows_of_test
from bandpick.data._cleaning import cleaned
from bandpick.data._columns import Columns, label_text
from bandpick.data._dataset import Dataset
from bandpick.data._fields import distinctly_labelled
from bandpick.data._labels import folded
from bandpick.data._messages import Decision, listed
from bandpick.data._seasons import Period
from bandpick.data.scenes._features import Features
from bandpick.data.scenes._files import Source, data_file, is_cube
from bandpick.data.scenes._grid import Grid
from bandpick.data.scenes._labelled import labelled_pixels
from bandpick.data.scenes._origin import Origin
from bandpick.data.scenes._pixels import LabelledPixels, block_side, blocks_of, rare_classes
from bandpick.data.scenes._products import mask_named, names_no_band
from bandpick.data.scenes._sample import MAX_PIXELS
from bandpick.data.scenes._scene import Scene, open_scene
from bandpick.data.scenes._shapes import field_named

_POINT_BLOCK = 8


def read_scene(
    source: Source,
    labels: str | os.PathLike[str] | None,
    target: Names = None,
    group: str | None = None,
    *,
    classes: bool | None = None,
    batch: str | None = None,
    test: str | None = None,
    layer: str | None = None,
    block: int | None = None,
    max_pixels: int = MAX_PIXELS,
    nodata: float | None = None,
    masks: bool = True,
    period: Period = None,
    date_order: str | None = None,
    features: Names = None,
    ignore: Names = None,
    axis_range: Any = None,
    unit: str | None = None,
    name: str | None = None,
    table: str | None = None,
) -> Dataset:
    """Read the labelled pixels of a scene, one row per pixel and season. The data set's `notes` say what was done.

    The arguments are those of `read_dataset`. Without labels, a lattice of pixels is read.
    """
    given = dict(locals())
    _check_options(group, block, max_pixels, period, date_order)
    path = None if labels is None else data_file(Path(labels).expanduser())
    how: dict[str, Any] = {"nodata": nodata, "masks": masks, "date_order": date_order}
    opened = partial(open_scene, _resolved(source), table=table, without=[path] if path else [], **how)
    with opened() as scene:
        bands = _chosen_bands(scene, as_list(features), as_list(ignore), axis_range)
        labelled, seasons = labelled_pixels(scene, bands, path, layer, as_list(target), classes, batch, max_pixels)
        read = Features(scene, bands, labelled, seasons, period)
    if nodata is None and scene.has_dates and (mark := _gap_mark(read.X, read.columns)) is not None:
        given["nodata"] = mark
        dataset = read_scene(**given)  # so that maps take it for a gap, as the study would
        dataset.notes.append(f"The value {mark:.9g} marks the gaps of this series, and was taken for no data.")
        return dataset
    notes = scene.notes + labelled.notes + read.notes
    labelled, columns = labelled.take(read.has_data), read.columns
    fields = {"group": group, "batch": batch, "test": test and test.partition("=")[0].strip()}
    groups, batches, sides = (_field(labelled, option, field, path) for option, field in fields.items())
    if labelled.seasons is not None:
        batches = np.array([season.name for season in seasons], dtype=object)[labelled.seasons]
    groups, place, block = (groups, f"{group!r} group", None) if group else _places(labelled, scene.grid, block)
    _warn_of_suspect_values(read.X, columns)
    if not columns.are_labelled:
        notes.append(
            "The bands have no wavelengths or names that tell them apart, so they are counted from 0: column 0 is the "
            "first band."
        )
    dataset = Dataset(
        read.X,
        None if path is None else labelled.y,
        name or _title(source),
        groups=None if path is None else groups,
        axis=columns.axis,
        unit=unit or columns.unit,
        feature_names=columns.names,
        ids=_ids(labelled, scene.grid, batches if labelled.seasons is not None else None),
        classes=labelled.classes,
        batches=batches,
        test=None if sides is None else rows_of_test(sides, str(test)),
        legend=labelled.legend,
        fields=_pixel_fields(scene.grid, labelled),
    )
    grouping = [] if path is None else _grouping_notes(dataset, place, block)
    decisions = [*scene.decisions, *read.decisions, *(Decision("block", text) for text in grouping[:1])]
    dataset.notes = notes + grouping
    dataset.origin = Origin(
        opened,
        read.views,
        read.record | how | {"nodata": float(nodata) if nodata is not None and np.isfinite(nodata) else None},
        read.sample,
        read.clouds,
        decisions,
    )
    return dataset


def _check_options(group: str | None, block: Any, max_pixels: Any, period: Any, date_order: Any) -> None:
    def is_count(value: Any, least: int) -> bool:
        return not isinstance(value, bool) and isinstance(value, Integral) and int(value) >= least

    for option, value, least in (("block", 1 if block is None else block, 1), ("max_pixels", max_pixels, 0)):
        if not is_count(value, least):
            raise ValueError(f"`{option}` must be a whole number of at least {least}, not {value!r}.")
    if period not in (None, "month") and not (is_count(period, 2) and period <= 183):
        raise ValueError(f"`period` must be month, or a number of days from 2 to 183, not {period!r}.")
    if date_order not in (None, "dmy", "mdy"):
        raise ValueError(f"`date_order` must be 'dmy' or 'mdy', not {date_order!r}.")
    if group is not None and block is not None:
        raise ValueError("`group` and `block` both say which pixels stay together. Set one of them.")


def _resolved(source: Source) -> Source:
    """So that it can be opened again from another working directory."""
    if isinstance(source, str | os.PathLike):
        return Path(source).expanduser().absolute()
    return source if is_cube(source) else [_resolved(part) for part in source]


def _places(labelled: LabelledPixels, grid: Grid, block: int | None) -> tuple[Any, str, int | None]:
    """Return the group of each pixel, what such a group is called, and its side if it is a block."""
    if labelled.polygons is not None and block is None:
        return labelled.polygons, "polygon", None
    rows, columns = np.divmod(labelled.pixels, grid.width)
    block = block or (block_side(rows, columns) if labelled.fields is None else _POINT_BLOCK)
    is_needed = block > 1 or len(np.unique(labelled.pixels)) < len(rows)
    return blocks_of(rows, columns, block) if is_needed else None, "block", block


def _ids(labelled: LabelledPixels, grid: Grid, seasons: NDArray[Any] | None) -> NDArray[Any]:
    """Such as row12_col40, followed by the season, and by a number for each further plot in the pixel."""
    ids = pd.Series([f"row{pixel // grid.width}_col{pixel % grid.width}" for pixel in labelled.pixels], dtype=object)
    ids = ids if seasons is None else ids + "_" + seasons
    repeats = ids.groupby(ids).cumcount()
    return ids.where(repeats == 0, ids + "_" + (repeats + 1).astype(str)).to_numpy(dtype=object)


def _pixel_fields(grid: Grid, labelled: LabelledPixels) -> dict[str, Any]:
    """Return the map coordinates of each pixel's centre, and the fields of its shape other than the targets."""
    rows, columns = np.divmod(labelled.pixels, grid.width)
    x, y = grid.point(columns + 0.5, rows + 0.5)
    of_shapes = {} if labelled.fields is None else labelled.fields.drop(columns=labelled.y.columns)
    return distinctly_labelled([(".x", x), (".y", y), *((str(name), field) for name, field in of_shapes.items())])


def _title(source: Source) -> str:
    paths = [source] if isinstance(source, str | os.PathLike) else [] if is_cube(source) else source
    return (Path(paths[0]).resolve().stem if len(paths) == 1 else "") or "scene"


def _chosen_bands(scene: Scene, features: list[str], ignore: list[str], axis_range: Any) -> Indices:
    labels = [label_text(label) for label in scene.columns_of(np.arange(scene.columns.count)).labels]

    def matching(patterns: list[str], option: str) -> Mask:
        found = np.zeros(len(labels), dtype=bool)
        for pattern in (part for given in patterns for part in given.split(",")):
            matches = [fnmatchcase(folded(label), folded(pattern)) for label in labels]
            is_left_out = option == "ignore" and (mask_named(pattern) or names_no_band(pattern))
            if not any(matches) and not is_left_out:
                raise ValueError(f"No band matches {pattern!r} of `{option}`. The bands are {listed(labels, 15)}.")
            found |= matches
        return found

    chosen = (matching(features, "features") if features else True) & ~matching(ignore, "ignore")
    if axis_range is not None:
        if (axis := scene.columns.axis) is None:
            raise ValueError("The scene states no wavelengths, so `axis_range` cannot apply. Use `features`.")
        chosen &= in_axis_range(axis, axis_range)
    if not chosen.any():
        raise ValueError(f"`features`, `ignore` and `axis_range` leave none of the bands {labels[0]} to {labels[-1]}.")
    return np.flatnonzero(chosen)


def _field(labelled: LabelledPixels, option: str, name: str | None, path: Path | None) -> NDArray[Any] | None:
    if name is None:
        return None
    if labelled.fields is None or path is None:
        raise ValueError(f"`{option}` names a field of polygons or points, but `labels` is a raster or none. Drop it.")
    values = labelled.fields[field_named(list(labelled.fields), name, path)]
    if option != "test" and values.isna().any():
        raise ValueError(f"Feature {values.isna().idxmax()} of {path.name} has no {name!r}. Give every shape one.")
    return values.to_numpy()


def _gap_mark(X: Floats, columns: Columns) -> float | None:
    """Return the commonest of the values that only stand for gaps, such as -9999, or 0 in all bands of a date."""
    marks = pd.Series(X[np.isnan(cleaned(X, None, columns, False).X)]).dropna()
    return None if marks.empty else float(marks.mode()[0])


def _warn_of_suspect_values(X: Floats, columns: Columns) -> None:
    """Point out a mask or labels that were read as a band."""
    n_values = pd.DataFrame(X[:: len(X) // 1000 + 1]).nunique().to_numpy()
    if columns.are_named and len(few := np.flatnonzero((n_values <= 20) & (10 * n_values < np.median(n_values)))):
        warnings.warn(
            f"These bands have only a few different values: {columns.text(few)}. If they are masks or labels, leave "
            "them out with `ignore`.",
            stacklevel=3,
        )


def _grouping_notes(dataset: Dataset, place: str, block: int | None) -> list[str]:
    if dataset.groups is None:
        return ["Pixels are split at random. Neighbouring pixels are near copies, so the errors will look too small."]
    size = f" of {block} x {block} pixels" if block else ""
    kept_whole = (
        f"Neighbouring pixels are near copies, so each of the {len(np.unique(dataset.groups)):,} {place}s{size} stays "
        "on one side of every split."
    )
    return [
        kept_whole,
        *(rare_classes(dataset.y, dataset.groups, place) if dataset.classes and dataset.y is not None else []),
    ]
