"""The SQLite file: its name, its version, and plain words for what can go wrong with it."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

SUFFIX = ".bandpick"
FORMAT_VERSION = 2
APPLICATION_ID = 0x42504B53  # "BPKS"
_LOCK_TIMEOUT = 120  # seconds for which a reader and the writer wait for each other


class UnsoundStore(ValueError):
    """The file is damaged, or is no store at all."""


def store_path(path: str | os.PathLike[str]) -> Path:
    """The path with its suffix, which is added and never put in place of another: `run_0.8` is not `run_0.9`."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"store must be a path, not {path!r}.")
    path = Path(path).expanduser()
    return path if path.suffix == SUFFIX else path.with_name(path.name + SUFFIX)


def connect(path: Path, mode: str) -> sqlite3.Connection:
    # A reader asks for "rw" too, to roll back what a killed writer left half done. SQLite settles for "ro" if it must.
    # `Path.as_uri` will not do: SQLite refuses its form of a network share.
    address = f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"
    return sqlite3.connect(address, uri=True, timeout=_LOCK_TIMEOUT, isolation_level=None)


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged bytes
        raise damaged(path) from error
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without the extended part
        if code == sqlite3.SQLITE_NOTADB:
            raise _foreign(path) from None
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR, 0):  # text that is not UTF-8 has no code
            raise damaged(path) from error
        safe = "What it already holds is unharmed, and the same call resumes from there."
        if code == sqlite3.SQLITE_FULL:
            raise OSError(errno.ENOSPC, f"The disk that holds {path} is full. Free some space. {safe}") from None
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise OSError(f"Cannot open the store {path}. Check that its folder exists and may be written.") from None
        raise OSError(f"Cannot use the store {path}: {error}. Check the disk's space and your quota. {safe}") from None


def _foreign(path: Path) -> ValueError:
    return UnsoundStore(
        f"{path} is not a bandpick store, or its start is damaged. It was left as it is. Pickle files are never opened."
    )


def damaged(path: Path) -> ValueError:
    return UnsoundStore(f"{path} is truncated or damaged, and was left as it is. Copy it again, or use another path.")


def is_blank(db: sqlite3.Connection, path: Path) -> bool:
    """Whether nothing is stored yet. Raises unless the file is blank or has the header and the length of a store."""
    pragmas = ("application_id", "user_version", "page_count", "page_size")
    application, version, pages, page_size = (db.execute(f"PRAGMA {name}").fetchone()[0] for name in pragmas)
    size = path.stat().st_size
    if application != APPLICATION_ID:
        if size == 0:
            return True
        raise _foreign(path)
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, from a newer bandpick; this one reads up to version "
            f"{FORMAT_VERSION}. Upgrade bandpick."
        )
    if version < 1 or size < pages * page_size:
        raise damaged(path)
    return False
