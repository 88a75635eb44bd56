"""`bandpick validate`, `adapt` and `choose`: keep a model true to new samples."""

import sys
from pathlib import Path
from typing import Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._model import loaded, model_argument, recall_option
from bandpick.cli._options import (
    COMMON,
    EXISTING,
    FILE,
    Command,
    check_new,
    heading,
    json_option,
    max_error_option,
    together,
)
from bandpick.cli._reading import file_options

_group_option = click.option("--group", metavar="NAME", help="The column that marks the scans of one sample.")
_lab_options = together(
    click.option("--target", metavar="NAME", multiple=True, help="The lab values. [default: the model's targets]"),
    click.option("--targets-from", metavar="FILE", help="A second file, or a sheet, with lab values to join by id."),
    _group_option,
)


@click.command(
    cls=Command, epilog="\b\nExamples:\n  bandpick validate beer new.csv --max-error 0.3 --out certificate.html"
)
@model_argument
@heading(COMMON)
@max_error_option
@click.option("--out", type=FILE, help="Write the certificate to this new HTML file.")
@_lab_options
@recall_option
@json_option
@file_options
def validate(
    model_path: Path, file: Path, max_error: Any, out: Path | None, recall: Any, as_json: bool, **reading: Any
) -> None:
    """Test a model on new samples with lab values.

    MODEL is a model.json, or the folder of a study. The limit is by default that of the study. The outcome is pass,
    fail or unproven, and the exit code is 0 for all three.
    """
    check_new(out)
    from bandpick._plain import records
    from bandpick.export import read_samples

    model = loaded(model_path, recall=recall)
    result = model.validate(read_samples(model, file, labelled=True, **reading), max_error)
    if out is not None:
        result.write_report(out)
    if as_json:
        tables = {"merit": records(result.merit.reset_index()), "tests": records(result.tests.reset_index())}
        echo_json({"outcome": result.outcome, **tables, "unanswered": result.unanswered})
        return
    merit = result.merit.reset_index().drop(columns="set").to_string(index=False, float_format="{:.3g}".format)
    click.echo(f"{result}\n\n{merit}")
    click.echo(f"\nWrote {out}." if out else "\n--out certificate.html writes the certificate.")


_ADAPT_EXAMPLES = """\b
Examples:
  bandpick adapt beer season2.csv --out season2.json
  bandpick adapt beer unit_b.csv --original unit_a.csv --out unit_b.json
"""


@click.command(cls=Command, epilog=_ADAPT_EXAMPLES)
@model_argument
@heading(COMMON)
@click.option("--out", type=FILE, required=True, help="The new model's file, which must not exist.")
@click.option("--original", type=EXISTING, help="The same samples on the calibration's instrument.")
@_lab_options
@file_options
def adapt(model_path: Path, file: Path, out: Path, original: Path | None, **reading: Any) -> None:
    """Write a new model for another instrument, unit or season.

    MODEL is a model.json, or the folder of a study. FILE holds 10 to 20 samples that were measured under the new
    condition. They need lab values, unless --original is given.
    """
    check_new(out)
    from bandpick.export import adaptation_words, read_samples

    model = loaded(model_path)
    dataset = read_samples(model, file, labelled=original is None, **reading)
    new = model.adapt(dataset, original and read_samples(model, original, labelled=False, **reading))
    new.save(out)
    click.echo("\n".join(filter(None, [*adaptation_words(new), new._verdict_words, f"Wrote {out}."])))


@click.command(
    cls=Command, epilog="\b\nExamples:\n  bandpick choose harvest.csv --n 15 --model beer --out for_the_lab.csv"
)
@heading(COMMON)
@click.option("--n", type=click.IntRange(min=1), required=True, metavar="N", help="How many samples.")
@click.option("--model", "model_path", type=EXISTING, help="The model that they will validate or adapt.")
@click.option("--out", type=FILE, help="Write to this new CSV file.")
@_group_option
@file_options
def choose(file: Path, n: int, model_path: Path | None, out: Path | None, **reading: Any) -> None:
    """Say which of many spectra to send to the lab.

    It prints their ids as CSV, with their rows counted from 1. Without --model, they are for a first calibration.
    """
    check_new(out)
    import pandas as pd

    from bandpick.data import read_dataset, write_csv
    from bandpick.export import choose_samples, read_samples

    model = model_path and loaded(model_path)
    dataset = read_samples(model, file, labelled=False, **reading) if model else read_dataset(file, **reading)
    rows = choose_samples(dataset, n, model)
    ids = rows + 1 if dataset.ids is None else dataset.ids[rows]
    write_csv(pd.DataFrame({"id": ids, "row": rows + 1}), out or sys.stdout)
