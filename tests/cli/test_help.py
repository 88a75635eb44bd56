import re

import click
import pytest
from click.testing import CliRunner

from bandpick.cli._main import main
from bandpick.cli._options import COMMON, Command, heading

FEW = 12


def sections(command):
    """The first flag of each option, by the heading above it."""
    blocks = re.findall(r"^(\w[^\n]*):\n((?:  .*\n)+)", CliRunner().invoke(command, ["--help"]).stdout, re.MULTILINE)
    return {title: re.findall(r"^  (?:-h, )?(--[\w-]+)", text, re.MULTILINE) for title, text in blocks}


def test_common_options_come_first_and_equal_headings_merge():
    @click.command(cls=Command)
    @heading("Rare")
    @click.option("--a")
    @heading(COMMON)
    @click.option("--b")
    @click.option("--c")
    @heading("Rare")
    @click.option("--d")
    def command(**options): ...

    assert list(sections(command).items()) == [(COMMON, ["--b", "--c", "--help"]), ("Rare", ["--a", "--d"])]


@pytest.mark.parametrize("name", main.commands)
def test_every_option_is_listed_once_and_no_list_is_long(name):
    command = main.commands[name]
    lists = sections(command).values()
    flags = [option.opts[0] for option in command.params if isinstance(option, click.Option)]
    assert sorted(flag for listed in lists for flag in listed) == sorted([*flags, "--help"])
    assert max(map(len, lists)) <= FEW
