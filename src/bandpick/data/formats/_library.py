"""Calling the libraries that parse binary formats."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def reading_as(what: str, path: Path) -> Iterator[None]:
    """Name the file in whatever a parser raises: on a damaged file, that can be any exception."""
    try:
        yield
    except ImportError as error:
        raise ImportError(f"Reading {what} needs {error.name}: install bandpick with its `formats` extra.") from error
    except (MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path.name} cannot be read as {what}: {str(error).strip().rstrip('.')}.") from error
