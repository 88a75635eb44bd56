"""`study.json`, which says which study a folder holds: its settings and a checksum of its data."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from bandpick._plain import in_words
from bandpick.benchmarking.store import is_sound, read
from bandpick.study._spec import StudySpec
from bandpick.study._study import Study, completed

VERSION = 2
_WRITTEN_DEFAULTS = {"methods": ["Exchange", "CARS", "MCUVE", "VIP", "FiPLS"], "sizes": [5, 10, 20]}  # by version 1
_RENAMED_IN_2 = {"runs": "n_runs", "seed": "random_state", "preprocess": "preprocessing", "pattern": "fgroups"}


class StudyFile(NamedTuple):
    """The contents of the file."""

    data: str | None  # None if the data are known to differ from those of the study at hand
    target: list[str] | None
    settings: dict[str, Any]

    @classmethod
    def of(cls, study: Study) -> Self:
        """The checksum covers the values alone, so that a file may be moved, renamed or saved in another format."""
        data = study.dataset
        arrays = (data.y, study.studied.groups, study.studied.batches, data.axis, data.test)
        facts = [*(None if values is None else values.tolist() for values in arrays), data.feature_names, data.classes]
        digest = hashlib.sha256(json.dumps(facts, default=str).encode() + data.X.tobytes())
        return cls(digest.hexdigest(), data.target_names, json.loads(json.dumps(study.spec.settings)))

    @classmethod
    def read(cls, path: Path, store: Path, study: Study) -> Self | None:
        """None if the file is missing or damaged. `study` is what it will be compared with."""
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["version"]) <= VERSION:
                return cls(*_from_version_1(stored, store, study) if version == 1 else map(stored.get, cls._fields))
        except (FileNotFoundError, KeyError, TypeError, ValueError):
            return None
        raise ValueError(f"{path.parent} holds a study from a newer bandpick. Upgrade, or choose another `out`.")

    def text(self) -> str:
        """The file as it is written."""
        return json.dumps({"version": VERSION, **self._asdict()}, indent=2) + "\n"

    def conflict(self, now: "StudyFile") -> str | None:
        """How the study `now` differs from this one; None if it resumes or extends it."""
        before, after = ({"target": file.target, **StudySpec.fitted_part(file.settings)} for file in (self, now))
        differences = [
            f"it has `{name}` {in_words(before.get(name))[:200]}, not {in_words(value)[:200]}"
            for name, value in after.items()
            if not _continues(name, before.get(name), value)
        ]
        return "; ".join(differences) or (None if self.data == now.data else "its data differ")


def _continues(name: str, earlier: Any, now: Any) -> bool:
    if name in ("sizes", "methods") and isinstance(earlier, list) and isinstance(now, list):
        return all(item in now for item in earlier)
    return earlier == now or (name == "n_runs" and (None in (earlier, now) or earlier < now))


def _from_version_1(stored: dict[str, Any], store: Path, study: Study) -> StudyFile:
    """It has the names of the flags, and leaves out defaults. The store, not its checksum, tells what its data were."""
    given = {_RENAMED_IN_2.get(name, name): value for name, value in stored.items() if value is not None}
    settings = {name: given[name] for name in study.spec.settings if name in given}
    if settings.keys() & {"fgroups", "indices"}:  # which have their own search, whatever was written
        settings.pop("methods", None)
    is_same, is_finished = True, False
    if store.exists() and store.stat().st_size and is_sound(store):
        state = read(store)
        (case,), is_finished = state.cases.values(), "advice" in state.annotation
        then, now, compared = case.dataset, study.studied, ["y", "axis", *["groups", "batches"] * is_finished]
        is_same = np.array_equal(then.X, now.X, equal_nan=True) and all(
            np.array_equal(getattr(then, name), getattr(now, name)) for name in compared
        )
    if is_finished:
        settings = _defaults_of_version_1(settings) | settings
    else:  # it is fitted anew anyway, so the same command goes on with today's defaults
        settings = {name: value for name, value in settings.items() if value != _WRITTEN_DEFAULTS.get(name)}
    spec = completed(StudySpec(**settings, validation=study.spec.validation), study.studied)
    return StudyFile(StudyFile.of(study).data if is_same else None, given["target"], spec.settings)


def _defaults_of_version_1(given: dict[str, Any]) -> dict[str, Any]:
    return {
        "sizes": "auto" if given.keys() & {"fgroups", "sensor", "indices"} else (5, 10, 20),
        "model": "pls",
        "reference": "tuned" if "auto" in given.get("model", ()) else "same",
        **({"tolerances": 0, "spectra": "light"} if given.keys() & {"fwhm", "sensor"} else {}),
    }
