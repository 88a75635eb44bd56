"""The app's folder, with its uploads and studies, and the calls of the library that the pages share."""

import itertools
import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import click

from bandpick.app._commands import Command, Options, label_of
from bandpick.app._studies import RECORD, StudyFolder
from bandpick.app._uploads import Uploads
from bandpick.data import overview, read_table
from bandpick.data.scenes import is_scene
from bandpick.study import Study, StudySpec
from bandpick.verdict import screen

REFUSALS = (ValueError, OSError, ImportError, MemoryError)  # how the library answers bad input
_SCENE = (
    "This is an image, and scenes and maps stay with the command line, as in: bandpick run scene.tif --labels "
    "fields.gpkg --target crop --out crops. The app takes tables of spectra or of satellite samples."
)
_one_at_a_time = threading.RLock()


@contextmanager
def cautions() -> Iterator[list[str]]:
    """Collect the library's warnings. Python catches them for all threads at once."""
    found: list[str] = []
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield found
        found += dict.fromkeys(str(one.message) for one in caught if issubclass(one.category, UserWarning))


class Opened(NamedTuple):
    """A file as `bandpick inspect` reads it."""

    table: Any
    facts: dict[str, Any]
    cautions: list[str]


class Workspace:
    """Each study is a folder in `folder`."""

    def __init__(self, folder: Path, commands: click.Group) -> None:
        self.folder = folder.resolve()
        self.uploads = Uploads(self.folder / "uploads")
        self.inspect, self.run, self.validate = (
            Command(commands.commands[name], self.uploads) for name in ("inspect", "run", "validate")
        )
        self._studies: dict[str, StudyFolder] = {}
        self._read = lru_cache(maxsize=3)(self._read_anew)

    @property
    def studies(self) -> dict[str, StudyFolder]:
        paths = (record.parent for record in self.folder.glob(f"*/{RECORD}"))
        return {path.name: self._study_in(path) for path in paths}

    def open(self, options: Options) -> Opened:
        with _one_at_a_time:  # a second request for a large file waits for the first
            return self._read(tuple(self.inspect.arguments(options)))

    def reading(self, arguments: list[str]) -> dict[str, Any]:
        """The arguments for `read_table` that those of `bandpick inspect` stand for."""
        values = self.inspect.parse(arguments)
        if is_scene(values["file"]):
            raise ValueError(_SCENE)
        return {"path" if name == "file" else name: values[name] for name in self.inspect.parameters}

    def start(self, options: Options, study: StudyFolder | None = None) -> StudyFolder:
        """Run a new study, or an earlier one again. What cannot work is refused before anything is written."""
        values = self.run.parse(self.run.arguments(options, self.folder))
        with cautions():  # the verdict repeats those that matter
            dataset = self.open(options).table.dataset()
            spec = Study(dataset, StudySpec(**{field.name: values[field.name] for field in fields(StudySpec)})).spec
        options = {"target": dataset.target_names} | options
        study = study or self._new_study(" ".join([dataset.name, *options["target"]]))
        study.start(options, spec.settings, self.run.arguments(options, study.path))
        return study

    def stop_all(self) -> None:
        for study in list(self._studies.values()):
            study.stop()

    def tidy(self) -> None:
        """Remove old uploads, if it is certain that no study needs them."""
        with suppress(*REFUSALS, KeyError):
            records = [study.record["options"] for study in self.studies.values()]
            self.uploads.tidy([text for options in records for texts in options.values() for text in texts])

    def plain(self, message: object) -> str:
        """A message of the library in the pages' words, and without the place of the app's copy of a file."""
        text = re.sub(rf"{re.escape(f'{self.uploads.folder}{os.sep}')}\w+.", "", str(message))
        text = re.sub(r"`(\w+)`", lambda name: f"“{label_of(name[1])}”", text)
        return text or "There is not enough memory."

    def _read_anew(self, arguments: tuple[str, ...]) -> Opened:
        with cautions() as found:
            table = read_table(**self.reading(list(arguments)))
            facts = overview(table)
            found += screen(table.dataset()) if not facts["n_missing"] or table.feature_names else []
        return Opened(table, facts, found)

    def _new_study(self, title: str) -> StudyFolder:
        stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:48].strip("-") or "study"
        for number in itertools.count(1):
            with suppress(FileExistsError):
                (path := self.folder / (stem + f"-{number}" * (number > 1))).mkdir()
                break
        return self._study_in(path)

    def _study_in(self, path: Path) -> StudyFolder:
        return self._studies.setdefault(path.name, StudyFolder(path))
