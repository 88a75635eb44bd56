"""Read the labelled pixels of a scene as a data set."""

import os
import warnings
from fnmatch import fnmatchcase
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bandpick._arrays import Floats, Indices, Mask
from bandpick.data._choices import Names, as_list, in_axis_range, rows_of_test
from bandpick.data._columns import Columns, label_text
from bandpick.data._dataset import Dataset
from bandpick.data._fields import distinctly_labelled
from bandpick.data._labels import folded
from bandpick.data._messages import listed
from bandpick.data.scenes._arrays import ARRAY_SUFFIXES
from bandpick.data.scenes._files import Source, data_file, is_raster
from bandpick.data.scenes._label_raster import from_raster
from bandpick.data.scenes._label_shapes import field_named, from_shapes
from bandpick.data.scenes._pixels import LabelledPixels, block_side, blocks_of, is_no_data_mark, rare_classes, values_at
from bandpick.data.scenes._sample import MAX_PIXELS, PixelSample
from bandpick.data.scenes._scene import Scene, open_scene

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
    features: Names = None,
    ignore: Names = None,
    axis_range: Any = None,
    unit: str | None = None,
    name: str | None = None,
    table: str | None = None,
) -> Dataset:
    """Read the labelled pixels of a scene, one row per pixel. The data set's `notes` say what was done.

    The arguments are those of `read_dataset`.
    """
    title = _title(source)
    if labels is None:
        raise ValueError(
            f"{title} is a scene. Set `labels` to a raster of classes, or to a file of polygons or points."
        )
    for option, value, least in (("block", 1 if block is None else block, 1), ("max_pixels", max_pixels, 0)):
        if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
            raise ValueError(f"`{option}` must be a whole number of at least {least}, not {value!r}.")
    if group is not None and block is not None:
        raise ValueError("`group` and `block` both say which pixels stay together. Set one of them.")

    path, sample = data_file(Path(labels).expanduser()), PixelSample(max_pixels or None, seed=0)
    with open_scene(source, table=table, nodata=nodata, without=[path]) as scene:
        bands = _chosen_bands(scene, as_list(features), as_list(ignore), axis_range)
        labelled = _read_labels(path, layer, scene, as_list(target), classes, sample)
        fields = {"group": group, "batch": batch, "test": test and test.partition("=")[0].strip()}
        groups, batches, sides = (_field(labelled, option, field, path) for option, field in fields.items())
        rows, columns = np.divmod(labelled.pixels, scene.grid.width)
        X = values_at(scene, bands, rows, columns)

    notes = scene.notes + labelled.notes + _sampling_notes(sample, labelled)
    kept, measured = _with_data(X, scene.columns_of(bands), scene.has_dates, notes)
    X, rows, columns, bands = X[np.ix_(kept, measured)], rows[kept], columns[kept], bands[measured]
    if groups is not None:
        groups, place = groups[kept], f"{group!r} group"
    elif labelled.polygons is not None and block is None:
        groups, place = labelled.polygons[kept], "polygon"
    else:
        block = block or (block_side(rows, columns) if labelled.fields is None else _POINT_BLOCK)
        groups, place = blocks_of(rows, columns, block) if block > 1 else None, "block"
    described = scene.columns if len(bands) == scene.columns.count else scene.columns_of(bands)
    _warn_of_suspect_values(X, described)
    if not described.are_labelled:
        notes.append(
            "The bands have no wavelengths or names that tell them apart, so they are counted from 0: column 0 is the "
            "first band."
        )
    dataset = Dataset(
        X,
        labelled.y[kept],
        name or title,
        groups=groups,
        axis=described.axis,
        unit=unit or described.unit,
        feature_names=described.names,
        ids=np.array([f"row{row}_col{column}" for row, column in zip(rows, columns, strict=True)], dtype=object),
        classes=labelled.classes,
        batches=None if batches is None else batches[kept],
        test=None if sides is None else rows_of_test(sides[kept], str(test)),
        legend=labelled.legend,
        fields=_pixel_fields(scene, labelled, kept),
    )
    dataset.notes = notes + _grouping_notes(dataset, place, block)
    return dataset


def _pixel_fields(scene: Scene, labelled: LabelledPixels, kept: Mask) -> dict[str, Any]:
    """Return the map coordinates of each pixel's centre, and the fields of its shape other than the targets."""
    rows, columns = np.divmod(labelled.pixels[kept], scene.grid.width)
    x, y = scene.grid.point(columns + 0.5, rows + 0.5)
    of_shapes = {} if labelled.fields is None else labelled.fields[kept].drop(columns=labelled.y.columns)
    return distinctly_labelled([("x", x), ("y", y), *((str(name), field) for name, field in of_shapes.items())])


def _title(source: Source) -> str:
    paths = [source] if isinstance(source, str | os.PathLike) else source
    return (Path(paths[0]).resolve().stem if len(paths) == 1 else "") or "scene"


def _read_labels(
    path: Path, layer: str | None, scene: Scene, targets: list[str], classes: bool | None, sample: PixelSample
) -> LabelledPixels:
    if not is_raster(path) and path.suffix.lower() not in (*ARRAY_SUFFIXES, ".img", ".png"):
        return from_shapes(path, layer, scene.grid, targets, classes, sample)
    if len(targets) > 1:
        raise ValueError(f"{path.name} is a raster, which holds one target, but `target` names {len(targets)}.")
    return from_raster(path, scene.grid, targets[0] if targets else None, classes, sample)


def _chosen_bands(scene: Scene, features: list[str], ignore: list[str], axis_range: Any) -> Indices:
    labels = [label_text(label) for label in scene.columns_of(np.arange(scene.columns.count)).labels]

    def matching(patterns: list[str], option: str) -> Mask:
        found = np.zeros(len(labels), dtype=bool)
        for pattern in (part for given in patterns for part in given.split(",")):
            if not any(matches := [fnmatchcase(folded(label), folded(pattern)) for label in labels]):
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


def _field(labelled: LabelledPixels, option: str, name: str | None, path: Path) -> NDArray[Any] | None:
    if name is None:
        return None
    if labelled.fields is None:
        raise ValueError(f"`{option}` names a field of polygons or points, but {path.name} is a raster. Drop it.")
    values = labelled.fields[field_named(list(labelled.fields), name, path)]
    if option != "test" and values.isna().any():
        raise ValueError(f"Feature {values.isna().idxmax()} of {path.name} has no {name!r}. Give every shape one.")
    return values.to_numpy()


def _with_data(X: Floats, columns: Columns, has_dates: bool, notes: list[str]) -> tuple[Mask, Mask]:
    """Return the pixels and the bands to keep. Gaps stay in a time series, where they can be filled."""
    gaps: Any = np.isnan(X)
    measured = ~gaps.all(axis=0)
    kept = ~gaps.all(axis=1) if has_dates else ~gaps[:, measured].any(axis=1)
    if not measured.any() or not kept.any():
        raise ValueError("Every labelled pixel lacks data in some band. Check `nodata`, or drop bands with `ignore`.")
    if not measured.all():
        notes.append(
            f"Bands without data at any labelled pixel were left out: {columns.text(np.flatnonzero(~measured))}."
        )
    if not kept.all():
        where = "on any date" if has_dates else "in one or more bands"
        notes.append(f"{(~kept).sum():,} labelled pixel(s) with no data {where} were left out.")
    if share := gaps[np.ix_(kept, measured)].mean():
        notes.append(f"{100 * share:.2g} % of the values have no data, and were kept as gaps.")
    return kept, measured


def _warn_of_suspect_values(X: Floats, columns: Columns) -> None:
    """Point out a no-data value that the files do not state, and a mask or labels that were read as a band."""
    is_blank = (X[:, :1] == X).all(axis=1) & is_no_data_mark(X[:, 0])
    if X.shape[1] > 2 and is_blank.any():
        mark = X[is_blank.argmax(), 0]
        warnings.warn(
            f"{(X[is_blank, 0] == mark).sum():,} labelled pixel(s) are {mark:g} in every band. If {mark:g} means no "
            f"data, set `nodata` to {mark:.9g}.",
            stacklevel=3,
        )
    n_values = pd.DataFrame(X[:: len(X) // 1000 + 1]).nunique().to_numpy()
    if columns.are_named and len(few := np.flatnonzero((n_values <= 20) & (10 * n_values < np.median(n_values)))):
        warnings.warn(
            f"These bands have only a few different values: {columns.text(few)}. If they are masks or labels, leave "
            "them out with `ignore`.",
            stacklevel=3,
        )


def _sampling_notes(sample: PixelSample, labelled: LabelledPixels) -> list[str]:
    if len(labelled.pixels) == sample.n_offered:
        return []
    floor = f", with at least {sample.per_class} of each class that has so many" if labelled.classes else ""
    return [
        f"{len(labelled.pixels):,} of the {sample.n_offered:,} labelled pixels were drawn at random{floor}. "
        "Set max_pixels (--max-pixels) for another number."
    ]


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
