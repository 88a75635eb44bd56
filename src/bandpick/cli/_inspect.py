"""`bandpick inspect`: show how a file is read."""

import textwrap
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from bandpick.cli._console import echo_json
from bandpick.cli._options import COMMON, Command, heading, json_option
from bandpick.cli._reading import reading_options

_EXAMPLES = """\b
Examples:
  bandpick inspect beer.csv
  bandpick inspect corn.mat --table m5spec --target moisture
"""
_MOST_COLUMNS = 30


@click.command(cls=Command, epilog=_EXAMPLES)
@reading_options(target_required=False)
@heading(COMMON)
@json_option
def inspect(file: Path, as_json: bool, **reading: Any) -> None:
    """Show how FILE is read, before a study relies on it.

    It shows the shape, the axis and its unit, the other columns, missing and suspect values, likely replicates, and
    each decision with the flag that overrides it. With --target, replicates are found more surely.
    """
    from bandpick.data import overview, read_table
    from bandpick.verdict import screen

    table = read_table(file, **reading)
    facts = overview(table)
    can_be_screened = not facts["n_missing"] or table.feature_names is not None
    facts["suspect"] = screen(table.dataset()) if can_be_screened else []
    if as_json:
        echo_json(facts)
        return
    for title, text in _lines(facts):
        click.echo(
            textwrap.fill(text, 100, initial_indent=f"{title:12}", subsequent_indent=" " * 12, break_on_hyphens=False)
        )
    click.echo("\nHow it was read, and the flag that changes each decision:")
    for decision in facts["decisions"]:
        flag = f"--{decision['option'].replace('_', '-')}" if decision["option"] else ""
        click.echo(
            textwrap.fill(
                decision["text"], 100, initial_indent=f"  {flag:18}", subsequent_indent=" " * 20, break_on_hyphens=False
            )
        )
    if columns := facts["other_columns"]:
        click.echo("\nOther columns, which are not features:")
        width = max(len(column["name"]) for column in columns[:_MOST_COLUMNS])
        for column in columns[:_MOST_COLUMNS]:
            click.echo(f"  {column['name']:{width}}  {column['role'] or '':6}  {_contents(column)}")
        if len(columns) > _MOST_COLUMNS:
            click.echo(f"  and {len(columns) - _MOST_COLUMNS} more; --json lists all")


def _lines(facts: dict[str, Any]) -> list[tuple[str, str]]:
    lines = [
        ("File", facts["source"]),
        ("Shape", f"{facts['n_samples']} samples x {facts['n_features']} features"),
    ]
    if (axis := facts["axis"]) is None:
        lines.append(("Axis", f"none; the features are {_few(facts['features'])}"))
    else:
        steps = sorted(abs(second - first) for first, second in pairwise(axis))
        spacing = " to ".join(dict.fromkeys(f"{step:.3g}" for step in steps[:1] + steps[-1:]))
        lines.append(("Axis", f"{axis[0]:g} to {axis[-1]:g}" + (f", in steps of {spacing}" if steps else "")))
        lines.append(("Unit", facts["unit"] or "not stated; give it with --unit"))
    if facts["min"] is not None:
        lines.append(("Values", f"{facts['min']:g} to {facts['max']:g}, starting {_few(facts['first_values'])}"))
    missing = f"{facts['n_missing']} values of features: {facts['first_missing']}"
    return [
        *lines,
        ("Missing", missing if facts["n_missing"] else "no value of a feature"),
        *([("Dates", _dates(facts["gaps_by_date"]))] if facts["gaps_by_date"] else []),
        ("Ids", _few(facts["ids"]) if facts["ids"] else "none"),
        ("Replicates", _replicates(facts["likely_replicates"], facts["n_groups"])),
        *(("Check", sentence) for sentence in facts["suspect"]),
    ]


def _dates(shares: dict[str, float]) -> str:
    each = ", ".join(f"{when}\N{NO-BREAK SPACE}({share:.0%})" for when, share in shares.items())
    return f"{len(shares)}, with the share that is cloudy or missing: {each}"


def _replicates(sets: list[list[int]] | None, n_groups: int | None) -> str:
    if sets is None:
        return "not looked for, as values are missing"
    if not sets:
        return f"none seen outside the {n_groups} groups" if n_groups else "none seen"
    examples = "; ".join(_few(rows) for rows in sets[:3])
    return f"{len(sets)} likely sets, such as rows {examples} (counted from 1). A study keeps each set together."


def _contents(column: dict[str, Any]) -> str:
    if "min" in column:
        text = f"{column['min']:g} to {column['max']:g}, {column['n_distinct']} distinct"
    else:
        text = f"{column['n_distinct']} distinct: {_few(column['examples'])}" if column["examples"] else "empty"
    text += f", {column['n_missing']} missing" if column["n_missing"] else ""
    return text + (f" (in {column['table']})" if column["table"] else "")


def _few(items: list[Any]) -> str:
    shown = [f"{item:g}" if isinstance(item, float) else "missing" if item is None else str(item) for item in items[:4]]
    return ", ".join(shown + ["..."] * (len(items) > 4))
