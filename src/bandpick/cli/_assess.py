"""`bandpick assess`: draw points from a map, and turn their labels into accuracies and areas."""

import sys
from pathlib import Path
from typing import Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._options import EXISTING, FILE, check_new, json_option, seed_option

_EXAMPLES = """\b
Examples:
  bandpick assess map.tif --draw 400 --out points.csv
  bandpick assess map.tif points.csv --target crop
"""


@click.command(epilog=_EXAMPLES, short_help="Estimate a map's accuracy and its classes' areas from labelled points.")
@click.argument("map_path", metavar="MAP", type=EXISTING)
@click.argument("points", required=False, type=EXISTING)
@click.option("--draw", type=click.IntRange(min=1), metavar="N", help="Draw so many points to label.")
@click.option("--target", metavar="NAME", help="The column of POINTS with the true classes.")
@click.option("--layer", metavar="NAME", help="The layer or sheet of POINTS.")
@click.option("--level", metavar="SHARE", default=0.95, show_default=True, help="The level of the intervals.")
@click.option("--out", type=FILE, help="Write the table to this new CSV file.")
@seed_option
@json_option
def assess(
    map_path: Path,
    points: Path | None,
    draw: int | None,
    target: str | None,
    layer: str | None,
    level: float,
    out: Path | None,
    seed: int,
    as_json: bool,
) -> None:
    """Estimate the accuracy of MAP and the true area of each class, with intervals.

    First draw a stratified random sample with --draw, and add a column with the true class of each point. Then give
    that file as POINTS.
    """
    if (draw is None) == (points is None) or (points is None) != (target is None):
        raise click.UsageError("Give either --draw, or POINTS with --target.")
    check_new(out)
    from bandpick._plain import records
    from bandpick.data import write_csv
    from bandpick.export import assess_map, sample_map

    if points is None or target is None:
        table = rows = sample_map(map_path, draw or 0, seed)
    else:
        table = assess_map(map_path, points, target, level=level, layer=layer)
        rows = table.reset_index()
    if out is not None or (draw and not as_json):
        write_csv(rows, out or sys.stdout)
    if as_json:
        echo_json(table.attrs | {"points" if draw else "classes": records(rows)})
    elif not draw:
        click.echo(_in_words(table, level))
    elif out is not None:
        click.echo(f"Wrote {draw} points to {out}. Add a column with the true class of each, and give it as --target.")


def _in_words(table: Any, level: float) -> str:
    def with_ends(columns: list[str], form: str) -> Any:
        text = f"{{:{form}}} ({{:{form}}} to {{:{form}}})"
        return ["-" if row.isna().any() else text.format(*row) for _, row in table[columns].iterrows()]

    unit, (low, high) = table.attrs["unit"], table.attrs["overall_interval"]
    form = ",.0f" if table["area"].sum() >= 1000 else ",.2f"
    columns = {
        f"Mapped ({unit})": [f"{area:{form}}" for area in table["mapped_area"]],
        f"True area ({unit})": with_ends(["area", "low", "high"], form),
        "User's accuracy": with_ends(["users_accuracy", "users_low", "users_high"], ".0%"),
        "Producer's accuracy": with_ends(["producers_accuracy", "producers_low", "producers_high"], ".0%"),
    }
    return (
        f"The overall accuracy is {table.attrs['overall_accuracy']:.1%} ({low:.1%} to {high:.1%}), from "
        f"{table['n_points'].sum():,} points. The intervals are {100 * level:g}% intervals.\n\n"
        + table[[]].assign(**columns).to_string(index_names=False)
    )
