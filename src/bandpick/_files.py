"""Write files so that each is whole or absent, whenever the process ends, and keep two writers apart."""

import os
import re
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_ABANDONED_AFTER = 3600  # seconds without a change, after which nobody is still writing a draft


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write to, which takes the place of `path` if the block succeeds. Missing folders are made."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
        yield Path(path)
        return
    final = Path(path).resolve()  # a link stays a link
    final.parent.mkdir(parents=True, exist_ok=True)
    remove_drafts(final, older_than=_ABANDONED_AFTER)
    draft = final.with_name(f".{final.stem}.{os.getpid()}.partial{final.suffix}")
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # there may be no earlier file, and some file systems have no permissions
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        if error.strerror and error.filename in (None, str(draft)):  # the user does not know the draft
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> Path:
    """Write bytes, or text as UTF-8, and return the path."""
    with whole_file(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(path)


def remove_drafts(path: Path, older_than: float | None = None) -> None:
    """Remove the drafts of `path` that killed processes left: all, or those unchanged for so many seconds."""
    pattern = re.compile(rf"\.{re.escape(path.stem)}\.\d+\.partial{re.escape(path.suffix)}")
    with suppress(OSError):  # a draft that stays does no harm
        for draft in [other for other in path.parent.iterdir() if pattern.fullmatch(other.name)]:
            if older_than is None or time.time() - draft.stat().st_mtime > older_than:
                draft.unlink()


@contextmanager
def only_writer(path: Path, lock_file: Path) -> Iterator[None]:
    """Refuse a second writer of `path`. SQLite's lock works on every platform, and ends with the process.

    Earlier releases take the same lock, so their runs are kept out too.
    """
    try:
        lock = sqlite3.connect(lock_file, timeout=0, isolation_level=None)
    except sqlite3.OperationalError:
        raise OSError(f"Cannot write to {path}. Check that its folder exists and may be written.") from None
    with closing(lock):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise OSError(f"Cannot lock {path} by the file {lock_file}: {error}.") from None
            raise OSError(f"Another run is writing to {path}. Wait for it to end, or use another path.") from None
        try:
            yield
        finally:
            lock.close()
            with suppress(OSError):
                lock_file.unlink()
