"""`bandpick predict`: apply an exported model to a file."""

import sys
import textwrap
from pathlib import Path
from typing import Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._model import level_option, loaded, model_argument, recall_option
from bandpick.cli._options import COMMON, FILE, Command, check_new, heading, json_option
from bandpick.cli._reading import file_options

_EXAMPLES = """\b
Examples:
  bandpick predict beer/model.json new.csv
  bandpick predict beer spectra/ --check --out predictions.csv
  bandpick predict crops scene.hdr --out map.tif
"""
_MAP_OPTIONS = ("smooth", "adjust", "n_jobs")


@click.command(cls=Command, epilog=_EXAMPLES)
@model_argument
@heading(COMMON)
@click.option("--out", type=FILE, help="Write to this new CSV file, or GeoTIFF for a scene.")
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
    check_new(out)
    from bandpick._plain import records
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
        echo_json(records(predictions))
    else:
        write_csv(predictions, out or sys.stdout)


def _write_map(model: Any, scene: Path, out: Path | None, check: bool, reading: dict[str, Any]) -> None:
    if out is None:
        raise click.UsageError("FILE is a scene. Name the map to write, as in --out map.tif.")
    check_new(out.with_suffix(".png"))
    given = _given(reading)
    if unused := [f"`{name}`" for name in given if name not in ("nodata", "table", "date_order", *_MAP_OPTIONS)]:
        raise ValueError(f"FILE is a scene, and only a table takes {', '.join(unused)}.")
    click.echo(textwrap.fill(model.predict_raster(scene, out, check=check, **given).summary(), 100))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is click.core.ParameterSource.COMMANDLINE}
