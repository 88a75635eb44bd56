"""The options that say how a file is read."""

from typing import Any

import click

from bandpick.cli._options import COMMON, EXISTING, Decorator, heading, together


def _ranges(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> list[Any] | None:
    try:
        return [(float(low), float(high)) for low, high in (text.split(":") for text in texts)] or None
    except ValueError:
        raise click.BadParameter("write it as LOW:HIGH, such as 1100:1800") from None


# Each of these options reaches a command under the name that `read_dataset` has for it.
file_options = together(
    click.argument("file", type=EXISTING),
    heading("Which columns are read"),
    click.option("--id-column", metavar="NAME", help="The column that names the samples."),
    click.option("--features", metavar="PATTERN", multiple=True, help="Feature columns, such as 'ndvi_*'. Repeatable."),
    click.option("--ignore", metavar="PATTERN", multiple=True, help="Columns that are not features. Repeatable."),
    click.option(
        "--axis-range", metavar="LOW:HIGH", multiple=True, callback=_ranges, help="Keep this part only. Repeatable."
    ),
    click.option("--unit", metavar="TEXT", help="The unit of the axis, such as nm."),
    heading("How the file is laid out"),
    click.option("--table", metavar="NAME", help="The sheet, variable or block that holds the spectra."),
    click.option("--samples-in", type=click.Choice(["rows", "columns"]), help="Whether a sample is a row or a column."),
    click.option("--header", type=click.IntRange(min=0), metavar="ROW", help="The header's row, from 1; 0 for none."),
    click.option("--channel-column", metavar="NAME", help="A long table's column of wavelengths, bands or dates."),
    click.option("--value-column", metavar="NAME", help="The column of values, in a long table or for one spectrum."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="Whether 03/04/2024 has the day first."),
    click.option("--all-rows", is_flag=True, help="Keep rows that look like statistics or like another header."),
    click.option("--separator", metavar="CHARACTER", help="What separates the cells; also 'tab' or 'space'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--encoding", metavar="NAME", help="The text's encoding, such as cp1252."),
    click.option("--resample", is_flag=True, help="Interpolate spectra with different axes onto one."),
    click.option("--nodata", type=float, metavar="NUMBER", help="A stored number that means no data."),
)


def _unless_labelled(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    if not names and context.params.get("labels") is None:
        raise click.MissingParameter("For a scene, give --labels.", context, parameter)
    return names


def reading_options(*, target_required: bool = True) -> Decorator:
    """Return the argument FILE and every option of `read_dataset`."""
    return together(
        heading(COMMON),
        click.option(
            "--target",
            metavar="NAME",
            multiple=True,
            callback=_unless_labelled if target_required else None,
            help="What to predict. Repeatable.",
        ),
        click.option(
            "--group", metavar="NAME", help="The column that marks rows to keep together, such as replicates."
        ),
        click.option("--classes/--no-classes", default=None, help="Whether the target's numbers are class labels."),
        click.option("--targets-from", metavar="FILE", help="A second file, or a sheet, with targets to join by id."),
        heading("Validation"),
        click.option("--test", metavar="COLUMN=VALUE", help="The rows of a fixed test set, such as split=val."),
        click.option(
            "--test-file", metavar="FILE", help="A second file, or a sheet or variable, that is the test set."
        ),
        click.option("--batch", metavar="NAME", help="The column of years, sites or instruments to leave out in turn."),
        file_options,
        heading("Scenes"),
        click.option(
            "--labels",
            type=EXISTING,
            is_eager=True,  # so that --target can see it
            help="A raster of classes, polygons, or a file or table of points, that label a scene.",
        ),
        click.option(
            "--period",
            metavar="month|DAYS",
            type=lambda text: int(text) if text.isdecimal() else text,
            help="Read cloud-free composites of these periods, not single dates.",
        ),
        click.option("--masks/--no-masks", default=True, help="Whether to apply the scene's cloud masks."),
        click.option("--layer", metavar="NAME", help="The layer of the labels."),
        click.option(
            "--block",
            type=click.IntRange(min=1),
            metavar="PIXELS",
            help="Keep square blocks of this side whole; 1 splits pixels at random.",
        ),
        click.option(
            "--max-pixels",
            type=click.IntRange(min=0),
            metavar="N",
            default=20_000,
            show_default=True,
            help="Sample this many labelled pixels; 0 for all.",
        ),
    )
