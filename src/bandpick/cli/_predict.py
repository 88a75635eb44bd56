"""`bandpick predict`: apply an exported model to a file."""

import math
import sys
import textwrap
from pathlib import Path
from typing import Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._options import COMMON, Command, heading, json_option
from bandpick.cli._reading import file_options
from bandpick.study import MODEL

_EXAMPLES = """\b
Examples:
  bandpick predict beer/model.json new.csv
  bandpick predict beer spectra/ --check --out predictions.csv
  bandpick predict crops scene.hdr --out map.tif
"""
_MAP_OPTIONS = ("smooth", "adjust", "n_jobs")

model_argument = click.argument("model_path", metavar="MODEL", type=click.Path(exists=True, path_type=Path))


def _recall(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[str, float] | None:
    if text is None:
        return None
    try:
        label, share = text.rsplit("=", 1)
        return label, float(share)
    except ValueError:
        raise click.BadParameter("write it as CLASS=SHARE, such as adulterated=0.95") from None


level_option = click.option("--level", type=float, metavar="SHARE", help="The level of the intervals. [default: 0.95]")
recall_option = click.option(
    "--recall", metavar="CLASS=SHARE", callback=_recall, help="Of two classes, find this share of one."
)


def loaded(path: Path, level: float | None = None, recall: tuple[str, float] | None = None) -> Any:
    """Return the model of a file or of a study's folder, with the intervals or the threshold that were asked for."""
    from bandpick.export import load_model

    model = load_model(model_file(path))
    model = model if level is None else model.at_level(level)
    return model if recall is None else model.at_recall(*recall)


def model_file(path: Path) -> Path:
    """Return the file itself, or the model in the folder of a study."""
    return path / MODEL if path.is_dir() else path


@click.command(cls=Command, epilog=_EXAMPLES)
@model_argument
@heading(COMMON)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this new CSV file, or GeoTIFF for a scene."
)
@click.option("--check", is_flag=True, help="Add the details of the check against the calibration.")
@click.option(
    "--readings/--spectra",
    default=None,
    help="Whether FILE holds the readings of the model's filters. By default its columns decide.",
)
@level_option
@recall_option
@click.option("--unknown", metavar="TEXT", help="The answer for a sample that fits no class.")
@json_option
@file_options
@heading("Scenes")
@click.option("--smooth", type=int, metavar="PIXELS", help="The side of the smoothing window; 1 for none.")
@click.option("--adjust/--no-adjust", default=True, help="Whether to adjust another season to that of the study.")
@click.option("--jobs", "n_jobs", metavar="N", default=-1, help="Cores to use for a map. By default all.")
def predict(
    model_path: Path,
    file: Path,
    out: Path | None,
    check: bool,
    readings: bool | None,
    level: float | None,
    recall: tuple[str, float] | None,
    unknown: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Print a model's predictions as CSV, one row per sample, or write the map of a scene.

    MODEL is a model.json, or the folder of a study. FILE holds full spectra, only the channels that the model needs, or
    the readings of its filters. A warning names the samples that lie outside the calibration. FILE may also be a
    raster, or a folder of rasters.
    """
    if out is not None and as_json:
        raise click.UsageError("--out writes a file and --json prints JSON. Choose one.")
    if out is not None and out.exists():
        raise ValueError(f"{out} exists. Remove it, or choose another `out`.")
    from bandpick.data import write_csv
    from bandpick.data.scenes import is_scene
    from bandpick.export import predict_file

    model = loaded(model_path, level, recall)
    if model.verdict:
        click.echo(model._verdict_words, err=True)
    if is_scene(file):
        _write_map(model, file, out, check, reading | {"readings": readings, "unknown": unknown})
        return
    if unused := [name for name in _given(reading) if name in _MAP_OPTIONS]:
        raise ValueError(f"Only a map takes `{unused[0]}`, and FILE is a table.")
    reading = {name: value for name, value in reading.items() if name not in _MAP_OPTIONS}
    predictions = predict_file(model, file, check=check, readings=readings, unknown=unknown, **reading)
    if as_json:
        rows = predictions.to_dict("records")
        echo_json([{name: _finite_or_none(value) for name, value in row.items()} for row in rows])
    else:
        write_csv(predictions, out or sys.stdout)


def _write_map(model: Any, scene: Path, out: Path | None, check: bool, reading: dict[str, Any]) -> None:
    if out is None:
        raise click.UsageError("FILE is a scene. Name the map to write, as in --out map.tif.")
    if (picture := out.with_suffix(".png")).exists():
        raise ValueError(f"{picture} exists. Remove it, or choose another `out`.")
    given = _given(reading)
    if unused := [f"`{name}`" for name in given if name not in ("nodata", "table", "date_order", *_MAP_OPTIONS)]:
        raise ValueError(f"FILE is a scene, and only a table takes {', '.join(unused)}.")
    click.echo(textwrap.fill(model.predict_raster(scene, out, check=check, **given).summary(), 100))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is click.core.ParameterSource.COMMANDLINE}


def _finite_or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
