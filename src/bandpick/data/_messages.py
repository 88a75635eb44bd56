"""What the readers tell the user: their errors and decisions. The name of an option stands in backticks."""

import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandpick._wording import joined

CUT_SHORT = "it is shorter than its header says, so it may have been cut off"


@contextmanager
def reading_as(what: str, path: Path) -> Iterator[None]:
    """Name the file in whatever a parser raises: on a damaged file, that can be any exception."""
    try:
        with np.errstate(all="ignore"):  # values that are not finite are reported later, with their place
            yield
    except ImportError as error:
        library = (error.name or "a library").partition(".")[0]
        raise ImportError(
            f"Reading {what} needs {library}: install bandpick with its `formats` extra, or install {library} itself."
        ) from error
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        cause = CUT_SHORT if isinstance(error, struct.error) else str(error).strip().rstrip(".")
        raise ValueError(f"{path.name} cannot be read as {what}: {cause or 'it is damaged'}.") from error


def listed(names: Iterable[Any], most: int = 12) -> str:
    """Quote the first few names for a message."""
    return joined(map(str, names), most, lambda text: repr(text if len(text) <= 60 else f"{text[:57]}..."))


class AmbiguousFile(ValueError):
    """A file that can be read in several ways. The message names the `option` that settles it.

    A program can ask the `question` instead. `answers` has the words for each value of the option.
    """

    def __init__(
        self, message: str, question: str = "", option: str = "", answers: Mapping[Any, str] | None = None
    ) -> None:
        super().__init__(message)
        self.question, self.option, self.answers = question, option, dict(answers or {})


class Decision(NamedTuple):
    option: str | None  # the one that overrides it
    text: str
