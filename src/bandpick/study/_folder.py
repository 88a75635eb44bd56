"""The folder of a study. At every moment it holds files of one study only, and no file of the user's is replaced."""

import re
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bandpick._files import only_writer, remove_drafts, write_whole
from bandpick.benchmarking.run import Running
from bandpick.benchmarking.store import is_sound
from bandpick.export import ExportedModel
from bandpick.study._advice import Advice
from bandpick.study._file_names import BANDS, CANDIDATE, DEMO_PLOTS, MODEL, REPORT, RESULTS, STUDY
from bandpick.study._study import Study
from bandpick.study._study_file import StudyFile

_OUTPUTS = (REPORT, BANDS, MODEL, CANDIDATE)
_STORE = (RESULTS, f"{RESULTS}-journal")
_LOCK, _ASIDE = ".bandpick-lock", ".bandpick-replaced"
# What the start of each file holds if we wrote it, in this or an earlier release.
_MARKS = {
    STUDY: rb'\A(?s:(?=.*"version": ?\d)(?=.*"target":).*"data": ?"[0-9a-f]{64}")',
    RESULTS: rb"\ASQLite format 3(?s:.{53})BPKS",
    REPORT: rb'<meta name="generator" content="bandpick|: band selection report</title>',
    BANDS: rb"\A(\xef\xbb\xbf)?band,[^\n]*\bchosen\b",
    **dict.fromkeys([MODEL, CANDIDATE], rb'"format": ?"bandpick-model"'),
}


def run_in_folder(
    folder: Path, study: Study, running: Running, overwrite: bool = False, tell: Callable[[str], object] = str
) -> tuple[Advice, list[Path]]:
    """Run or resume a study, and write its files. `tell` gets a sentence if the folder holds a part of it already."""
    folder.mkdir(parents=True, exist_ok=True)
    with only_writer(folder, folder / _LOCK):
        _check_all_ours(folder)
        outdated = _outdated(folder, study, overwrite, tell)
        _remove_leftovers(folder)
        try:
            with _in_place_of(outdated, folder, StudyFile.of(study)):
                advice = study.run(replace(running, store=folder / RESULTS))
            return advice, [*_write_outputs(advice, folder), folder / RESULTS]
        except KeyboardInterrupt:
            message = f"Interrupted. What has finished is kept in {folder}. Repeat the same command to resume."
            raise KeyboardInterrupt(message) from None


def check_ours(path: Path, kind: str) -> None:
    """Refuse to replace a file that is not our file `kind`. An empty one holds nothing that could be lost."""
    if path.exists() and not (path.is_file() and re.search(rb"\A\Z|" + _MARKS[kind], _start(path, 65536))):
        raise ValueError(
            f"{path} was not written by bandpick, so it is never replaced. Move it, or choose another `out`."
        )


def _check_all_ours(folder: Path) -> None:
    for name in (STUDY, *_OUTPUTS):
        check_ours(folder / name, name)
    if not (folder / STUDY).exists() or (folder / RESULTS).is_dir():  # beside our record it is ours, however damaged
        check_ours(folder / RESULTS, RESULTS)


def _outdated(folder: Path, study: Study, overwrite: bool, tell: Callable[[str], object]) -> list[str]:
    """List the files of another study, in an order of removal that always leaves a consistent folder."""
    if not any((folder / name).exists() for name in (RESULTS, *_OUTPUTS)):
        return []
    outputs = [*(DEMO_PLOTS if (folder / "data" / "meats.csv").exists() else []), *_OUTPUTS]
    earlier, now = StudyFile.read(folder / STUDY, folder / RESULTS, study), StudyFile.of(study)
    obstacle = None
    if not is_sound(folder / RESULTS):
        obstacle = f"a damaged {RESULTS}"
    elif earlier is None:
        obstacle = "files of an unknown study"
    elif difference := earlier.conflict(now):
        obstacle = f"another study: {difference}"
    if obstacle and not overwrite:
        raise ValueError(f"{folder} holds {obstacle}. Choose another `out`, or replace it with `overwrite`.")
    if obstacle:
        return [*outputs, *_STORE]
    tell(f"{'Resuming' if earlier == now else 'Continuing'} the study in {folder}.")
    return [] if earlier == now else outputs


def _remove_leftovers(folder: Path) -> None:
    """Remove what killed runs left behind. The lock shows that none of them is still alive."""
    shutil.rmtree(folder / _ASIDE, ignore_errors=True)
    for name in (STUDY, *_OUTPUTS):
        remove_drafts(folder / name)


@contextmanager
def _in_place_of(outdated: list[str], folder: Path, record: StudyFile) -> Iterator[None]:
    """Set the outdated files aside and write the record.

    Both are undone if the study fails before it has stored anything, as it does after a mistyped option.
    """
    earlier = (folder / STUDY).read_bytes() if (folder / STUDY).exists() else None
    aside = {folder / name: folder / _ASIDE / Path(name).name for name in outdated if (folder / name).exists()}
    # SQLite counts every change of a file in its first hundred bytes.
    untouched = b"" if RESULTS in outdated else _start(folder / RESULTS, 100)
    has_begun = False
    try:
        for path, place in aside.items():
            place.parent.mkdir(exist_ok=True)
            path.rename(place)
        write_whole(folder / STUDY, record.text())
        try:
            yield
        finally:
            has_begun = _start(folder / RESULTS, 100) != untouched
    except BaseException:
        if not has_begun:
            _put_back(folder / STUDY, earlier, aside)
        shutil.rmtree(folder / _ASIDE, ignore_errors=True)
        raise
    shutil.rmtree(folder / _ASIDE, ignore_errors=True)


def _put_back(record: Path, earlier: bytes | None, aside: dict[Path, Path]) -> None:
    if earlier is None:
        record.unlink(missing_ok=True)
        if not _start(store := record.with_name(RESULTS), 1):
            store.unlink(missing_ok=True)
    elif _start(record, len(earlier) + 1) != earlier:
        write_whole(record, earlier)
    for path, place in reversed(aside.items()):
        if place.exists():
            place.replace(path)


def _write_outputs(advice: Advice, folder: Path) -> list[Path]:
    _check_all_ours(folder)  # again, since a study can take hours
    models = []
    for name in (MODEL, CANDIDATE):
        (folder / name).unlink(missing_ok=True)
    if advice.outcome != "no_signal":
        try:
            models.append(advice.write_model(folder / MODEL))
        except ValueError as error:
            warnings.warn(f"No {MODEL} was written. {error}", stacklevel=2)
    if advice.recommends_full and isinstance(advice.model, ExportedModel):
        models.append(advice.model.save(folder / CANDIDATE))
    bands = advice.write_bands(folder / BANDS)
    return [advice.write_report(folder / REPORT), *models, bands]


def _start(path: Path, n_bytes: int) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(n_bytes)
