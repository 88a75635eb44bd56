"""The arguments that several commands share, and the headings under which `--help` lists options."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
COMMON = "Common options"
EXISTING = click.Path(exists=True, path_type=Path)
FILE, FOLDER = click.Path(dir_okay=False, path_type=Path), click.Path(file_okay=False, path_type=Path)


def check_new(out: Path | None) -> None:
    """Refuse to replace a file."""
    if out is not None and out.exists():
        raise ValueError(f"{out} exists. Remove it, or choose another `out`.")


def together(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in the order of the help."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def heading(title: str) -> Decorator:
    """List the options that follow, up to the next heading, under this title. The command must be a `Command`."""

    def decorate(command: Any) -> Any:
        for parameter in command.__click_params__:  # decorators apply from the bottom, so these are the ones below
            vars(parameter).setdefault("heading", title)
        return command

    return decorate


class Command(click.Command):
    """A command whose help shows the common options first, and then each heading in the order of its first use."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {COMMON: []}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections.setdefault(getattr(parameter, "heading", COMMON), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


class CommaList(click.ParamType):
    """Values with commas between them, in double quotes if they hold one; with `or_auto`, also the word auto."""

    name = "list"

    def __init__(self, item: click.ParamType, or_auto: bool = False) -> None:
        self._item, self._or_auto = item, or_auto

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, list) or (self._or_auto and value == "auto"):
            return value
        return [self._item.convert(item.strip(), param, ctx) for item in next(csv.reader([value])) or [""]]


def _jobs(context: click.Context, parameter: click.Parameter, jobs: int) -> int:
    if jobs == 0:
        raise click.BadParameter("give a number of cores, or -1 for all")
    return jobs


def _limits(context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> Any:
    limits = {name: click.FLOAT(limit, parameter, context) for name, _, limit in (one.rpartition("=") for one in texts)}
    if len(limits) < len(texts):
        raise click.BadParameter("give one limit for each target, as in --max-error fat=1 --max-error protein=0.5")
    return limits[""] if [*limits] == [""] else limits or None


max_error_option = click.option(
    "--max-error",
    metavar="LIMIT",
    multiple=True,
    callback=_limits,
    help="The largest error that will do, in the target's unit. For several targets, repeat it as NAME=LIMIT.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
quiet_option = click.option("--quiet", is_flag=True, help="Show no progress.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), metavar="N", default=0, show_default=True, help="The random seed."
)
jobs_option = click.option("--jobs", metavar="N", default=-1, callback=_jobs, help="Cores to use. By default all.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace another study in the folder.")
