"""The app's state is the options of a command. The command itself parses them, so both always mean the same."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Any

import click

from bandpick.app._uploads import Uploads
from bandpick.models.sensors import SENSORS

Options = dict[str, list[str]]  # the texts for each parameter of a command; a flag has "yes" or "no"

_WITHHELD = {"out", "overwrite", "scheduler", "quiet", "progress", "as_json"}
_LABELS = {
    "axis_range": "Leave out a range",
    "centres": "Filter centres",
    "exclude": "Samples to leave out",
    "fgroups": "Pattern of groups",
    "fwhm": "Filter width",
    "jobs": "Cores",
    "max_error": "Limit",
    "n_runs": "Splits",
    "nodata": "Mark for no data",
    "random_state": "Seed",
    "targets_from": "Table of lab values",
    "test": "Test set",
    "unit": "Axis unit",
}


def label_of(name: str) -> str:
    """What the pages call an option."""
    return _LABELS.get(name, name.replace("_", " ").capitalize())


def names_a_file(parameter: click.Parameter) -> bool:
    return isinstance(parameter.type, click.Path) or "FILE" in (parameter.metavar or "")


class Command:
    """A command, with only the parameters that the app offers. The files that they name must be uploads."""

    def __init__(self, command: click.Command, uploads: Uploads) -> None:
        self._command, self._uploads = command, uploads
        self.parameters = {
            one.name: one
            for one in sorted(command.params, key=lambda one: isinstance(one, click.Option))
            if one.name and one.name not in _WITHHELD and getattr(one, "heading", None) != "Scenes"
        }

    def arguments(self, options: Options, out: Path | None = None) -> list[str]:
        """The words that follow `bandpick`."""
        words = [str(self._command.name)]
        for name, parameter in self.parameters.items():
            texts = options.get(name, [])
            if len(texts) % parameter.nargs:
                raise ValueError(f"`{name}` takes {parameter.nargs} files. Add the missing one, or remove the other.")
            for start in range(0, len(texts), parameter.nargs):
                words += self._words(parameter, texts[start : start + parameter.nargs])
        return words + (["--out", str(out)] if out else [])

    def parse(self, arguments: list[str]) -> dict[str, Any]:
        """The values that the command's function would get."""
        try:
            return self._command.make_context(arguments[0], arguments[1:]).params
        except click.MissingParameter as error:
            raise ValueError(f"Choose the {label_of(str(error.param and error.param.name)).lower()} first.") from None
        except click.BadParameter as error:
            raise ValueError(f"`{error.param and error.param.name}`: {error.message}") from None

    def without_flags(self, text: str) -> str:
        """A text of the command line, with the pages' words for its flags."""
        labels = {flag: f"“{label_of(name)}”" for name, one in self.parameters.items() for flag in one.opts}
        return re.sub(r"--[\w-]+", lambda flag: labels.get(flag[0], flag[0]), text)

    def _words(self, parameter: click.Parameter, texts: list[str]) -> list[str]:
        """For one use of a parameter."""
        if isinstance(parameter, click.Argument):
            if (path := self._uploads.find(texts[0])) is None:
                raise ValueError("The app no longer has its copy of this file. Open the file again.")
            return [str(path)]
        if getattr(parameter, "is_flag", False):
            return (parameter.opts if texts == ["yes"] else parameter.secondary_opts)[:1]
        if names_a_file(parameter):
            texts = [self._upload_or_name(parameter, text) for text in texts]
        return [parameter.opts[0], *texts]

    def _upload_or_name(self, parameter: click.Parameter, text: str) -> str:
        """In place of a file, some options take the name of a sheet or a sensor."""
        if path := self._uploads.find(text):
            return str(path)
        if text not in list(SENSORS) and (re.search(r"[/\\:]|^~", text) or Path(text).exists()):
            raise ValueError(f"`{parameter.name}` must be a file that was dropped on the app, not {text!r}.")
        return text


def as_typed(arguments: list[str]) -> str:
    """The command for this computer's terminal."""
    words = ["bandpick", *arguments]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
