"""The argument MODEL, and the options that change how a model answers."""

from pathlib import Path
from typing import Any

import click

from bandpick.cli._options import EXISTING
from bandpick.study import MODEL

model_argument = click.argument("model_path", metavar="MODEL", type=EXISTING)


def _recall(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[str, float] | None:
    if text is None:
        return None
    try:
        label, share = text.rsplit("=", 1)
        return label, float(share)
    except ValueError:
        raise click.BadParameter("write it as CLASS=SHARE, such as adulterated=0.95") from None


level_option = click.option("--level", type=float, metavar="SHARE", help="The level of the intervals. [default: 0.95]")
recall_option = click.option(
    "--recall", metavar="CLASS=SHARE", callback=_recall, help="Of two classes, find this share of one."
)


def loaded(path: Path, level: float | None = None, recall: tuple[str, float] | None = None) -> Any:
    """Return the model of a file or of a study's folder, with the intervals or the threshold that were asked for."""
    from bandpick.export import load_model

    model = load_model(model_file(path))
    model = model if level is None else model.at_level(level)
    return model if recall is None else model.at_recall(*recall)


def model_file(path: Path) -> Path:
    """Return the file itself, or the model in the folder of a study."""
    return path / MODEL if path.is_dir() else path
