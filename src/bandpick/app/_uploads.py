"""The app's copies of users' files. An upload never changes, and goes by its path within this folder."""

import re
import secrets
import shutil
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from werkzeug.datastructures import FileStorage

MOST_MEGABYTES, MOST_FILES = 500, 25_000
_KEPT_UNUSED = 7 * 24 * 3600  # seconds
_KEY = re.compile(r"[0-9a-f]{12}")
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f/\\:*?"<>|]')  # on some system


class Uploads:
    """Each upload is one file or one folder of files, in a folder with a random name."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.scratch = folder, folder / ".scratch"
        self.scratch.mkdir(parents=True, exist_ok=True)

    def add(self, files: Sequence[FileStorage], folder_name: str) -> str:
        """Keep some files under their own names, which may be the ids of samples. Return the upload's reference."""
        names = [_file_name(file.filename or "") for file in files]
        if not names:
            raise ValueError("No file arrived. Drop a file, or a folder that holds some.")
        with self.new_place() as place:
            folder = place if len(files) == 1 else place / _file_name(folder_name or "spectra")
            folder.mkdir(exist_ok=True)
            for file, name in zip(files, names, strict=True):
                if (folder / name).exists():
                    raise ValueError(f"Two of the files are named {name!r}. Rename one, and drop them again.")
                file.save(folder / name)
        return self.reference(folder / names[0] if len(files) == 1 else folder)

    @contextmanager
    def new_place(self) -> Iterator[Path]:
        """An empty folder, which stays only if the block succeeds."""
        place = self.folder / secrets.token_hex(6)
        place.mkdir(parents=True)
        try:
            yield place
        except BaseException:
            shutil.rmtree(place)
            raise

    def reference(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def find(self, reference: str) -> Path | None:
        """The file or folder, if the reference is that of an upload or of a file in it."""
        key, *names = reference.split("/")
        if not _KEY.fullmatch(key) or not names or any(name != _file_name(name) for name in names):
            return None
        return path if (path := self.folder.joinpath(key, *names)).exists() else None

    def tidy(self, used: Collection[str]) -> None:
        """Remove old uploads that none of the `used` references points into."""
        keys = {reference.partition("/")[0] for reference in used}
        for place in self.folder.iterdir():
            is_old = time.time() - place.stat().st_mtime > _KEPT_UNUSED
            if _KEY.fullmatch(place.name) and place.name not in keys and is_old:
                shutil.rmtree(place, ignore_errors=True)


def _file_name(name: str) -> str:
    name = _NOT_IN_NAMES.sub("_", name)
    return name if name.strip(". ") else "_"
