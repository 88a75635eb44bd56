"""The `bandpick` command. Each subcommand imports the library only when it runs, so that `--help` is quick."""

from typing import Any

import click

from bandpick import __version__
from bandpick.cli._app import app
from bandpick.cli._assess import assess
from bandpick.cli._console import plain_messages
from bandpick.cli._demo import demo
from bandpick.cli._export import export
from bandpick.cli._inspect import inspect
from bandpick.cli._predict import predict
from bandpick.cli._report import report
from bandpick.cli._run import run
from bandpick.cli._stepwise import stepwise
from bandpick.cli._upkeep import adapt, choose, validate

_EXAMPLES = """\b
Examples:
  bandpick app
  bandpick demo
  bandpick inspect beer.csv
  bandpick run beer.csv --target extract --out beer
  bandpick predict beer/model.json new.csv
  bandpick validate beer new.csv --out certificate.html
  bandpick export beer --to c --out beer.c
"""


class _Commands(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        work = cmd.callback
        assert work is not None

        def guarded(**arguments: Any) -> None:
            with plain_messages(cmd):
                work(**arguments)

        cmd.callback = guarded
        super().add_command(cmd, name)


@click.group(
    cls=_Commands, epilog=_EXAMPLES, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="bandpick")
def main() -> None:
    """Find which wavelengths or feature groups to keep, which method to trust, and what the choice costs."""


for _command in (app, demo, inspect, run, predict, validate, choose, adapt, assess, export, report, stepwise):
    main.add_command(_command)
