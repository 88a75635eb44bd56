"""`bandpick export`: write an exported model as source code."""

from pathlib import Path

import click

from bandpick.cli._model import level_option, loaded, model_argument, model_file, recall_option
from bandpick.cli._options import FILE

_EXAMPLES = """\b
Examples:
  bandpick export beer --to c --out beer.c
  bandpick export beer/model.json --to c --out beer.c --prefix beer --precision single
"""


@click.command(epilog=_EXAMPLES)
@model_argument
@click.option(
    "--to", type=click.Choice(["c"], case_sensitive=False), default="c", expose_value=False, help="The language."
)
@click.option("--out", type=FILE, required=True, help="The file to write.")
@click.option("--prefix", metavar="NAME", default="bandpick", show_default=True, help="Starts each name in the file.")
@click.option(
    "--precision",
    type=click.Choice(["double", "single"]),
    default="double",
    show_default=True,
    help="Single is refused unless the test cases show that it is accurate enough.",
)
@level_option
@recall_option
@click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
def export(
    model_path: Path,
    out: Path,
    prefix: str,
    precision: str,
    level: float | None,
    recall: tuple[str, float] | None,
    overwrite: bool,
) -> None:
    """Write a model as one C file for a device.

    MODEL is a model.json, or the folder of a study. The file is C99, allocates no memory and holds a self-test.
    """
    if out.exists() and out.samefile(model_file(model_path)):
        raise ValueError(f"{out} is the model itself. Choose another `out`.")
    if out.exists() and not overwrite:
        raise ValueError(f"{out} exists. Choose another `out`, or set `overwrite`.")
    loaded(model_path, level, recall).write_c(out, prefix, precision)
    click.echo(f"Wrote {out}. It defines {prefix}_predict, and its first lines say how to use and test it.")
