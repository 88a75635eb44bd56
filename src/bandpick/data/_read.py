"""Read a file as its owner keeps it."""

from collections.abc import Container, Sequence
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from bandpick.data import scenes, tables
from bandpick.data._choices import Names
from bandpick.data._dataset import Dataset
from bandpick.data._messages import listed
from bandpick.data._reading import Reading


def read_dataset(
    path: scenes.Source,
    target: Names = None,
    group: str | None = None,
    *,
    classes: bool | None = None,
    targets_from: str | PathLike[str] | None = None,
    id_column: str | None = None,
    test: str | None = None,
    features: Names = None,
    ignore: Names = None,
    axis_range: tuple[float, float] | Sequence[tuple[float, float]] | None = None,
    unit: str | None = None,
    name: str | None = None,
    table: str | None = None,
    samples_in: Literal["rows", "columns"] | None = None,
    header: int | None = None,
    separator: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    batch: str | None = None,
    test_file: str | PathLike[str] | None = None,
    resample: bool | Sequence[float] = False,
    channel_column: str | None = None,
    value_column: str | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    all_rows: bool = False,
    labels: str | PathLike[str] | None = None,
    layer: str | None = None,
    block: int | None = None,
    max_pixels: int = scenes.MAX_PIXELS,
    nodata: float | None = None,
    masks: bool = True,
    period: int | Literal["month"] | None = None,
) -> Dataset:
    """Read spectra or other features, and their targets, from a file or a folder.

    It reads delimited text, Excel workbooks, arrays and the files of many instruments. Most files need only `target`.
    Where a file can be read in two ways, an error or a warning names the option that settles it.

    Parameters
    ----------
    path : path or list of paths
        A file, or a folder with one file per spectrum. A scene may also be a list or folder of rasters, or an
        object of xarray.
    target : str or list of str, optional
        The columns to predict. Names match in any letter case. Without one, ``y`` is None.
    group : str, optional
        The column that marks rows to keep together, such as the scans of one sample.
    classes : bool, optional
        Whether the target holds classes. By default text does, and so do 0 and 1, and whole numbers that repeat in a
        column named like `oil_type`. For a few whole numbers under any other name, it must be set.
    targets_from : path or str, optional
        A second file, or a sheet or variable of this one, whose columns are joined to the spectra by id. Other sheets
        and variables, and tables inside a folder, are searched without it.
    id_column : str, optional
        The column that names the samples. By default one called id or the like, or a first column of text.
    test : str, optional
        A fixed test set, as ``"column=value"`` or ``"column=value,value"``.
    features, ignore : str or list of str, optional
        Names or shell patterns, such as ``"ndvi_*"``, of the columns that are features, or that are not. By default
        the features are the columns on the axis.
    axis_range : (low, high) or a list of them, optional
        The parts of the axis to keep, ends included.
    unit : str, optional
        The unit of the axis, where the file does not state it.
    name : str, optional
        The name of the data set. By default, that of the file.
    table : str, optional
        The sheet, variable or block that holds the spectra.
    samples_in : {"rows", "columns"}, optional
        Whether a sample is a row or a column.
    header : int, optional
        The header's row, counted from 1, or 0 if there is none.
    separator, decimal, encoding : str, optional
        How a text file is written.
    batch : str, optional
        The column that gives the year, site or instrument of each row. Validation leaves out one batch at a time.
    test_file : path, optional
        A second file or folder, or a sheet or variable of this one, whose samples are the fixed test set. It is read
        with the same options, its columns are matched by label, and its rows come last.
    resample : bool or array-like, default=False
        Whether to interpolate the spectra of a folder or file onto the axis of the first, where their axes differ.
        Or the positions at which to interpolate the spectra of a file or folder.
    channel_column : str, optional
        In a long table, the column that gives each row's wavelength, band or date. Most are recognised without it.
    value_column : str, optional
        The column that holds the spectra, in a long table or in an export of one spectrum.
    date_order : {"dmy", "mdy"}, optional
        Whether dates such as 03/04/2024 have the day or the month first, where a table or the names of
        a folder's files do not show it.
    all_rows : bool, default=False
        Whether to keep the rows that look like statistics of other rows, or like a further header.
    labels : path, optional
        What labels the pixels of a scene: a raster, a file of polygons or points, or a table of points. `target`,
        `group`, `batch` and `test` then name fields of that file, and `features` and `ignore` name bands.
    layer : str, optional
        The layer of `labels`, if it has several.
    block : int, optional
        Keep square blocks of this many pixels per side whole, in place of polygons. 1 splits pixels at random.
    max_pixels : int, default=20000
        Of more labelled pixels, this many are drawn at random, always the same ones. 0 reads all.
    nodata : float, optional
        A stored number that means no data, besides the usual marks such as -9999 and any that a scene's files state.
    masks : bool, default=True
        Whether the cloud masks among a scene's files hide its pixels.
    period : "month" or int, optional
        Read the median of the clear values in each month, or in each so many days, in place of single dates. Labels of
        several years are read by month unless this says otherwise.

    Returns
    -------
    Dataset
        Its rows and columns are in the file's order. Rows that lack a target are kept.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "milk.csv"
    >>> _ = path.write_text("Sample;Fat;900 nm;910 nm\\nA;3,5;0,41;0,44\\nB;1,5;0,38;0,40\\n")
    >>> read_dataset(path, target="fat")
    Dataset('milk': 2 samples x 2 features, 900 to 910 nm, target Fat)
    """
    options = dict(locals())
    if labels is None and scenes.is_scene(path):
        raise ValueError("This is a scene. Set `labels` to a raster of classes, or to a file of polygons or points.")
    return read_table(**options).dataset()


def read_table(path: scenes.Source, target: Names = None, group: str | None = None, **options: Any) -> Reading:
    """Read as `read_dataset` does, for callers that accept missing features."""
    options |= {"target": target, "group": group}
    if options.get("labels") is not None or scenes.is_scene(path):
        return Reading.of(_scene(path, options))
    return tables.read_tables(_table_request(path, options))


def read_inputs(path: str | PathLike[str], **options: Any) -> tables.Inputs:
    """Read the features of a table for a model, without refusing gaps or text."""
    return tables.read_features(_table_request(path, options))


def _scene(path: scenes.Source, options: dict[str, Any]) -> Dataset:
    own, unused = _divided(options, signature(scenes.read_scene).parameters)
    if unused:
        raise ValueError(f"Only a table takes {unused}, and this is a scene.")
    return scenes.read_scene(path, own.pop("labels", None), **own)


def _table_request(path: scenes.Source, options: dict[str, Any]) -> tables.TableRequest:
    if not isinstance(path, str | PathLike):
        raise ValueError("Only rasters can be given as a list. Put files of spectra in one folder, and give that.")
    own, unused = _divided(options, tables.TABLE_OPTIONS)
    if unused:
        raise ValueError(f"Only a scene takes {unused}, and {Path(path).name} is a table.")
    asked = tables.TableRequest.of(path, **own)
    if asked.test_file is not None and Path(asked.test_file).exists() and scenes.is_scene(asked.test_file):
        raise ValueError("The `test_file` is a scene, but must be a table or a folder of spectra.")
    return asked


def _divided(options: dict[str, Any], taken: Container[str]) -> tuple[dict[str, Any], str]:
    """Return the options that a reader takes, and the names of the others that are not at their defaults."""
    parameters = signature(read_dataset).parameters
    if unknown := options.keys() - parameters.keys():
        raise TypeError(f"{listed(sorted(unknown))} is no option for reading a file.")
    own = {name: value for name, value in options.items() if name in taken}
    unused = (name for name, value in options.items() if name not in own and np.any(value != parameters[name].default))
    return own, ", ".join(f"`{name}`" for name in unused)
