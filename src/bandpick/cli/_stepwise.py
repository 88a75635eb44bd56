"""`bandpick stepwise`."""

from pathlib import Path
from typing import Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._options import COMMON, FILE, Command, heading, jobs_option, json_option, quiet_option, seed_option
from bandpick.cli._reading import reading_options
from bandpick.models import MODELS

_EXAMPLES = """\b
Examples:
  bandpick stepwise modis.csv --target label --group location --pattern "t[0-9]+$"
  bandpick stepwise modis.csv --target label --pattern "^[a-z]+" --estimator forest --plot bands.png
  bandpick stepwise soil.csv --target carbon --direction backward --keep best --json
"""


def _keep(context: click.Context, parameter: click.Parameter, text: str) -> int | str:
    if text in ("best", "parsimonious"):
        return text
    if text.isdecimal() and int(text):
        return int(text)
    raise click.BadParameter("give a number of groups, 'best' or 'parsimonious'")


@click.command(cls=Command, epilog=_EXAMPLES, context_settings={"show_default": True})
@heading(COMMON)
@click.option("--pattern", metavar="REGEX", help="Columns whose names give the same match form a group.")
@click.option(
    "--estimator",
    type=click.Choice(MODELS),
    help="The model.  [default: lda for classes, ridge for numbers]",
)
@click.option(
    "--keep", metavar="SIZE", default="parsimonious", callback=_keep, help="A number of groups, best or parsimonious."
)
@click.option("--plot", type=FILE, help="Save the learning curve as PNG, SVG or PDF.")
@reading_options()
@heading("The search")
@click.option("--direction", type=click.Choice(["forward", "backward"]), default="forward", help="Add or remove.")
@click.option("--floating", is_flag=True, help="Take earlier steps back where that scores better.")
@click.option(
    "--shortlist", type=click.IntRange(min=1), metavar="N", help="Fit only the N most promising groups per step."
)
@click.option("--fixed", metavar="NAME", multiple=True, help="A column or group that is always in. Repeatable.")
@click.option("--scoring", metavar="NAME", help="A scikit-learn score.  [default: accuracy, or negative RMSE]")
@click.option("--folds", type=click.IntRange(min=2), metavar="N", default=5, help="Folds of the cross-validation.")
@heading("When to stop")
@click.option(
    "--patience",
    type=click.IntRange(min=0),
    metavar="N",
    help="Stop after so many steps without gain; 0 for never.  [default: 3; 0 going backward or with --keep N]",
)
@click.option("--tolerance", metavar="SHARE", default=0.005, help="The relative gain that counts as none.")
@click.option("--stop-at", type=float, metavar="SCORE", help="Stop at this score.")
@click.option("--max-seconds", type=click.FloatRange(min=0), metavar="N", help="Start no step after this time.")
@heading("Running")
@click.option("--checkpoint", type=FILE, help="Save each step here, and resume from it.")
@jobs_option
@seed_option
@quiet_option
@json_option
def stepwise(plot: Path | None, as_json: bool, **options: Any) -> None:
    """Select groups of columns step by step, and stop at the plateau."""
    from dataclasses import fields

    from bandpick.data import read_table
    from bandpick.selectors import TableSearch, as_text, plot_learning_curve

    if plot is not None and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("the file's name must end in .png, .svg or .pdf", param_hint="--plot")
    search = TableSearch(**{field.name: options.pop(field.name) for field in fields(TableSearch)})
    selector, summary = search.run(read_table(options.pop("file"), **options))
    if as_json:
        echo_json(summary)
    else:
        click.echo(as_text(summary))
    if plot is not None:
        plot_learning_curve(selector, save_path=plot)
    if selector.interrupted_:
        raise KeyboardInterrupt
