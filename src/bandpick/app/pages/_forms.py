"""From a page's form to the options of a command, and from a refusal to a question."""

from collections.abc import Iterable
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import click
from flask import abort, current_app, request

from bandpick.app._commands import Options, label_of, names_a_file
from bandpick.app._studies import StudyFolder
from bandpick.app._workspace import Workspace
from bandpick.data import AmbiguousFile


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def study_named(name: str) -> StudyFolder:
    return workspace().studies.get(name) or abort(404)


def given_options() -> Options:
    """The options of `bandpick run` that the request has.

    A share may come as a percentage, under "name%". A further value may come under "name+", as an upload does that
    must not replace an earlier one.
    """
    options = {}
    for name in workspace().run.parameters:
        texts = request.values.getlist(name) + request.values.getlist(f"{name}+")
        texts += [_share(text) for text in request.values.getlist(f"{name}%") if text]
        if texts := [text for text in texts if text]:
            options[name] = texts
    return options


def _share(percentage: str) -> str:
    try:
        return f"{Decimal(percentage).scaleb(-2).normalize():f}"  # a float would show as 0.07000000000000001
    except InvalidOperation:
        raise ValueError(f"{percentage!r} is not a number.") from None


class Field(NamedTuple):
    """An option that is folded away, as the command line describes it."""

    name: str
    label: str
    help: str
    choices: list[str]
    is_repeatable: bool


def fields_by_heading(parameters: Iterable[Any]) -> dict[str, list[Field]]:
    sections: dict[str, list[Field]] = {}
    for one in parameters:
        if isinstance(one, click.Option) and one.name and not names_a_file(one):
            choices = ["yes", "no"] if one.is_flag else list(getattr(one.type, "choices", ()))
            field = Field(
                one.name, label_of(one.name), workspace().run.without_flags(one.help or ""), choices, one.multiple
            )
            sections.setdefault(getattr(one, "heading", ""), []).append(field)
    return sections


class Problem(NamedTuple):
    """Why a file was not read. Each of the `answers` has its words, and the options that it sets."""

    text: str
    answers: list[tuple[str, dict[str, str]]]

    @classmethod
    def of(cls, error: Exception, options: Options) -> "Problem":
        uploads = workspace().uploads
        folder = uploads.find(options.get("file", [""])[0])
        paths = sorted(folder.iterdir()) if folder and folder.is_dir() else []
        files = {path.name: uploads.reference(path) for path in paths}
        if isinstance(error, AmbiguousFile):
            texts = {words: files.get(value, _text(value)) for value, words in error.answers.items()}
            return cls(error.question, [(words, {error.option: text}) for words, text in texts.items()])
        if len(files) != 2 or "target" in options:
            return cls(str(error), [])
        pairs = zip(files.items(), reversed(files.values()), strict=True)
        answers = [(name, {"file": own, "targets_from": other}) for (name, own), other in pairs]
        return cls("Which file holds the spectra? The other is read as the table of lab values.", answers)


def _text(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
