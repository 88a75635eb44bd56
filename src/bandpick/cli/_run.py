"""`bandpick run`: from a file to a verdict, a report and a model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._options import (
    COMMON,
    EXISTING,
    FOLDER,
    CommaList,
    Command,
    heading,
    jobs_option,
    json_option,
    max_error_option,
    overwrite_option,
    quiet_option,
)
from bandpick.cli._reading import reading_options
from bandpick.models import MODELS, PREPROCESSING
from bandpick.selectors import DEFAULT_METHODS, METHODS

if TYPE_CHECKING:
    from bandpick.benchmarking.run import Running
    from bandpick.data import Dataset
    from bandpick.study import Advice

_POSITIVE = click.FloatRange(min=0, min_open=True)
_STEPS = "\n".join(f"  {name:12}{meaning}" for name, meaning in PREPROCESSING.items())
_EPILOG = f"""Methods: {", ".join(METHODS)}.

\b
Preprocessing:
{_STEPS}

\b
Examples:
  bandpick run beer.csv --target extract --out beer
  bandpick run meat.csv --target fat --max-error 1 --target-unit % --out meat
  bandpick run oils.xlsx --target oil --classes --batch year --out oils
  bandpick run spectra/ --targets-from lab.csv --target protein --fwhm 20 --sizes 4,6,8 --out sensor
  bandpick run modis.csv --target label --select earliest --out dates
  bandpick run scene.hdr --labels fields.gpkg --target crop --out crops
"""


@click.command(cls=Command, epilog=_EPILOG, short_help="Find the bands to keep, and write a report and a model.")
@reading_options()
@heading(COMMON)
@click.option("--out", required=True, type=FOLDER, help="The study's folder.")
@max_error_option
@click.option(
    "--margin",
    type=float,
    metavar="SHARE",
    help="How much worse than the full spectrum will do. By default 0.1, which is 10%, and for classes 0.03.",
)
@overwrite_option
@heading("What is selected")
@click.option(
    "--select",
    type=click.Choice(["dates", "bands", "both", "earliest", "columns"]),
    help="What to select of a time series. By default dates.",
)
@click.option(
    "--fwhm",
    type=CommaList(_POSITIVE, or_auto=True),
    metavar="WIDTH",
    help="Select filters this wide, not single channels; auto offers several widths.",
)
@click.option(
    "--centres", type=CommaList(click.FLOAT), metavar="X,X", help="The filters on offer; --fwhm may give a width each."
)
@click.option("--sensor", metavar="NAME|FILE", help="Select bands of this sensor, such as AS7265x or Sentinel-2.")
@click.option("--noise", type=float, metavar="SD", help="The noise of a filter's reading.")
@click.option(
    "--tolerances",
    metavar="NAME=SD,NAME=SD",
    help="How the device's units differ in centre, width, gain and offset, as in centre=2,gain=0.5%. By default as "
    "typical ones do; 0 is an ideal device.",
)
@click.option(
    "--zeroed", type=click.IntRange(min=0), metavar="N", help="Known samples that each unit is zeroed on. By default 5."
)
@click.option(
    "--spectra", type=click.Choice(["absorbance", "light"]), help="What filters are simulated from. By default a guess."
)
@click.option(
    "--standards",
    nargs=2,
    type=EXISTING,
    metavar="FILE FILE",
    help="The same few samples on this instrument and on another, to select bands that work on both.",
)
@click.option(
    "--pattern", "fgroups", metavar="REGEX", help="Select whole groups: columns whose names give the same match."
)
@click.option("--indices", type=click.Choice(["ndi", "ratio"]), help="Select indices of two bands.")
@heading("Methods and models")
@click.option(
    "--sizes",
    type=CommaList(click.IntRange(min=1), or_auto=True),
    metavar="N,N",
    help="Numbers of bands to try, or auto, the default.",
)
@click.option(
    "--methods",
    type=CommaList(click.Choice(METHODS, case_sensitive=False)),
    metavar="NAME,NAME",
    help=f"By default {','.join(DEFAULT_METHODS)}.",
)
@click.option(
    "--model",
    type=CommaList(click.Choice([*MODELS, "auto"], case_sensitive=False)),
    metavar="NAME",
    help=f"{', '.join(MODELS)}; several to choose from; or auto, the default.",
)
@click.option(
    "--reference",
    type=click.Choice(["same", "tuned"]),
    help="Whether the full spectrum gets the bands' model, or is tuned, which is the default.",
)
@click.option(
    "--preprocess",
    "--preprocessing",
    "preprocessing",
    type=CommaList(click.STRING),
    metavar="STEP,STEP",
    help="Steps to apply, in order, or auto.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="rmse (the default) or mae; for classes, error_rate (the default), balanced_error or f1_macro.",
)
@heading("Validation")
@click.option(
    "--validation",
    type=click.Choice(["auto", "given"]),
    help="By default, repeated scans, batches, dates and places are found. With given, only --group and --batch count.",
)
@click.option(
    "--runs",
    "n_runs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Splits, in passes of 5. By default 15 to 35, or 5 to 15 from 800 samples up.",
)
@click.option("--exclude", type=CommaList(click.STRING), metavar="ID,ID", help="Samples to leave out.")
@heading("For the report")
@click.option("--target-unit", metavar="TEXT", help="The unit of the target, such as %.")
@click.option("--product", metavar="TEXT", help="What was measured, such as wheat.")
@click.option("--instrument", metavar="TEXT", help="The instrument that measured the spectra.")
@click.option("--reference-method", metavar="TEXT", help="How the lab measured the target, such as Kjeldahl.")
@heading("Running")
@click.option(
    "--seed", "random_state", type=click.IntRange(0, 2**32 - 1), metavar="N", default=0, help="The random seed."
)
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
@click.option("--timeout", type=_POSITIVE, metavar="SECONDS", help="Give up any one selection after this long.")
@quiet_option
@click.option("--progress", is_flag=True, help="Show progress as lines of JSON, for programs.")
@json_option
def run(
    file: Path,
    out: Path,
    jobs: int,
    scheduler: str | None,
    timeout: float | None,
    overwrite: bool,
    quiet: bool,
    progress: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find which bands of FILE to keep, by which method and at what cost.

    It prints the verdict, and writes report.html, bands.csv, model.json and results.bandpick into the folder --out.
    The same command resumes a study that was interrupted, or judges it anew by another limit or margin. FILE is a
    table, a folder with one file per spectrum, or a scene with --labels.
    """
    if scheduler is not None and timeout is not None:
        raise click.UsageError("Dask cannot enforce --timeout. Leave out --timeout or --scheduler.")
    from bandpick.benchmarking.run import Running
    from bandpick.data import read_dataset
    from bandpick.study import StudySpec

    settings = {field.name: options.pop(field.name) for field in fields(StudySpec)}
    dataset = read_dataset(file, **options)
    if not quiet:
        click.echo(f"Read {dataset.description}.", err=True)
    on_progress = (lambda news: click.echo(json.dumps(news), err=True)) if progress else None
    running = Running(jobs, timeout=timeout, verbose=not (quiet or progress), on_progress=on_progress)
    with _cluster(scheduler):
        advice, files = study(dataset, out, settings, running, overwrite)
    show(advice, files, as_json)


def study(
    dataset: "Dataset", folder: Path, settings: dict[str, Any], running: "Running", overwrite: bool
) -> tuple["Advice", list[Path]]:
    """Run or resume a study in its folder, and write its files."""
    from bandpick.study import Study, StudySpec, run_in_folder

    return run_in_folder(
        folder, Study(dataset, StudySpec(**settings)), running, overwrite, partial(click.echo, err=True)
    )


def show(advice: "Advice", files: list[Path], as_json: bool) -> None:
    if as_json:
        echo_json(advice.to_dict() | {"files": [str(path) for path in files]})
    else:
        click.echo(f"{advice}\n\nWritten:" + "".join(f"\n  {path}" for path in files))


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ImportError("`scheduler` needs Dask: pip install distributed") from None
    try:
        client = Client(address)
    except (OSError, ValueError) as error:
        raise OSError(f"No Dask scheduler answers at `scheduler` {address}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
