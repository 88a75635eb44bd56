"""Write the state of a benchmark to the tables of a store, and read it back."""

import hashlib
import io
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from bandpick._files import only_writer
from bandpick.benchmarking.records import BenchmarkState, Case, Cell, Fit, Record, Size, Stability, Task
from bandpick.benchmarking.store._checksums import add_checksums, checksums_hold, keep_checksums
from bandpick.benchmarking.store._file import (
    APPLICATION_ID,
    FORMAT_VERSION,
    UnsoundStore,
    connect,
    damaged,
    explained,
    is_blank,
    store_path,
)
from bandpick.data import Dataset

_PART_BYTES = 2**26  # SQLite refuses a value over 10**9 bytes

_SCHEMA = (
    "CREATE TABLE study (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE datasets (dataset TEXT PRIMARY KEY, facts TEXT NOT NULL)",
    "CREATE TABLE arrays (dataset TEXT, name TEXT, part INTEGER, npy BLOB NOT NULL, PRIMARY KEY (dataset, name, part))",
    "CREATE TABLE splits (dataset TEXT, run INTEGER, train TEXT NOT NULL, test TEXT NOT NULL,"
    " PRIMARY KEY (dataset, run))",
    "CREATE TABLE tasks (task INTEGER PRIMARY KEY, dataset TEXT NOT NULL, method TEXT NOT NULL, size TEXT,"
    " run INTEGER NOT NULL, key TEXT NOT NULL, status TEXT NOT NULL DEFAULT 'pending', errors TEXT)",
    "CREATE TABLE fits (key TEXT PRIMARY KEY, features TEXT, predictions TEXT NOT NULL, seconds REAL NOT NULL)",
    "CREATE TABLE scores (task INTEGER, metric TEXT, value REAL, PRIMARY KEY (task, metric)) WITHOUT ROWID",
    "CREATE TABLE stability (dataset TEXT, method TEXT, size TEXT, metric TEXT,"
    " value REAL, chance REAL, low REAL, high REAL, error TEXT)",
    "CREATE VIEW results AS SELECT task, dataset, method, size, run, status, metric, value, seconds, features"
    " FROM tasks LEFT JOIN scores USING (task) LEFT JOIN fits USING (key)",
    f"PRAGMA application_id = {APPLICATION_ID}",
)
_STUDY = ("methods", "sizes", "seeds", "greater_is_better", "stability_metrics", "settings", "annotation")
_ARRAYS = ("X", "y", "axis")
_FIELDS_OF_VERSION_1 = ("groups", "ids", "test", "batches")
_FACTS = ("train_size", "unit", "classes", "feature_names", "target_names", "notes")


def read(path: Path) -> BenchmarkState:
    """The state as of one moment, even while a run adds to the file."""
    with _reading(path) as db:
        if not _holds_a_study(db, path):
            raise ValueError(f"{path} is empty: no benchmark has started in it.")
        return _read_state(db)


def stored_seed(path: str | os.PathLike[str]) -> int | None:
    """The seed of the study in a store; None if there is none yet."""
    path = store_path(path)
    if not path.exists():
        return None
    with _reading(path) as db:
        return _read_study(db)["settings"]["random_state"] if _holds_a_study(db, path) else None


def is_sound(path: Path) -> bool:
    """Whether a run can go on in this file: False if it is damaged or no store, True if it is whole, blank or missing.

    Other obstacles, such as a newer format or a lack of permission, are raised.
    """
    try:
        stored_seed(path)
    except UnsoundStore:
        return False
    return True


class Writer:
    """The one writer of a store. Each method is one transaction, so a crash at any moment leaves a whole file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._numbers: dict[Task, int] = {}

    def __enter__(self) -> Self:
        with ExitStack() as stack, explained(self.path):
            stack.enter_context(only_writer(self.path, Path(f"{self.path.resolve()}-lock")))
            self._db = stack.enter_context(closing(connect(self.path, "rwc")))
            self._db.execute("PRAGMA temp_store = MEMORY")
            with self._transaction() as db:
                _holds_a_study(db, self.path)
            # The journal stays until the run ends, which spares each commit creating and deleting it.
            self._db.execute("PRAGMA journal_mode = PERSIST")
            stack.callback(self._delete_journal)
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def fits(self, keys: Iterable[str]) -> dict[str, Fit]:
        """The stored fits that have one of these keys, from whichever call they stem."""
        wanted = set(keys)
        with self._transaction() as db:
            rows = [] if is_blank(db, self.path) else db.execute("SELECT key, features, predictions, seconds FROM fits")
            return {key: _fit(*fit) for key, *fit in rows if key in wanted}

    def begin(self, state: BenchmarkState) -> None:
        """Make the file show this state. The fits of earlier calls stay, for a later call to reuse."""
        self._numbers = {task: number for number, task in enumerate(state.keys)}
        with self._change() as db:
            for table in ("study", "datasets", "arrays", "splits", "tasks", "scores"):
                db.execute(f"DELETE FROM {table}")
            db.executemany("INSERT INTO study VALUES (?, ?)", [(n, json.dumps(getattr(state, n))) for n in _STUDY])
            for case in state.cases.values():
                _write_case(db, case)
            db.executemany(
                "INSERT INTO tasks (task, dataset, method, size, run, key) VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (number, dataset, method, size and str(size), run, key)
                    for number, ((dataset, method, size, run), key) in enumerate(state.keys.items())
                ),
            )
            self._write_records(state, state.records)
            self._write_stability(state)

    def add(self, state: BenchmarkState, tasks: Iterable[Task]) -> None:
        with self._change():
            self._write_records(state, tasks)

    def update_stability(self, state: BenchmarkState) -> None:
        with self._change():
            self._write_stability(state)

    def annotate(self, annotation: dict[str, Any]) -> None:
        with self._change() as db:
            db.execute("UPDATE study SET value = ? WHERE name = 'annotation'", [json.dumps(annotation)])

    def _delete_journal(self) -> None:
        with suppress(sqlite3.DatabaseError):  # one that stays does no harm
            self._db.execute("PRAGMA journal_mode = DELETE")

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with explained(self.path), self._db:
            self._db.execute("BEGIN")
            yield self._db

    @contextmanager
    def _change(self) -> Iterator[sqlite3.Connection]:
        """A transaction that writes. The first one lays out a blank file, or upgrades one of version 1."""
        with self._transaction() as db:
            if _version(db) < FORMAT_VERSION:
                for statement in _SCHEMA if is_blank(db, self.path) else ():
                    db.execute(statement)
                add_checksums(db)
                db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            keep_checksums(db)
            yield db

    def _write_records(self, state: BenchmarkState, tasks: Iterable[Task]) -> None:
        for task in tasks:
            number, (fit, scores, errors) = self._numbers[task], state.records[task]
            ending = ("done" if fit else "failed", json.dumps(errors) if errors else None, number)
            self._db.execute("UPDATE tasks SET status = ?, errors = ? WHERE task = ?", ending)
            self._db.executemany("REPLACE INTO scores VALUES (?, ?, ?)", [(number, *s) for s in scores.items()])
            if fit:
                features = fit.features and json.dumps(fit.features, separators=(",", ":"))
                row = (state.keys[task], features, fit.predictions, fit.seconds)
                self._db.execute("REPLACE INTO fits VALUES (?, ?, ?, ?)", row)

    def _write_stability(self, state: BenchmarkState) -> None:
        self._db.execute("DELETE FROM stability")
        for (dataset, method, size, metric), (stability, error) in state.stability.items():
            row = (dataset, method, str(size), metric, *stability, error and json.dumps(error))
            self._db.execute("INSERT INTO stability VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


@contextmanager
def _reading(path: Path) -> Iterator[sqlite3.Connection]:
    with explained(path), closing(connect(path, "rw")) as db:
        db.execute("BEGIN")
        yield db


def _holds_a_study(db: sqlite3.Connection, path: Path) -> bool:
    """False for a blank file. Raises unless the file is blank or an undamaged store."""
    if is_blank(db, path):
        return False
    is_whole = _version_1_is_whole if _version(db) == 1 else checksums_hold
    if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",) or not is_whole(db):
        raise damaged(path)
    return True


def _version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def _version_1_is_whole(db: sqlite3.Connection) -> bool:
    """Version 1 has no checksums. All of it must parse, and a verdict of version 2 has a checksum of the data."""
    try:
        state = _read_state(db)
        for fit in state.fits().values():
            json.loads(fit.predictions)
        verdict = state.annotation.get("advice", {})
    except (ValueError, LookupError, TypeError, EOFError):
        return False
    if verdict.get("version") != 2:
        return True
    (data,) = (case.dataset for case in state.cases.values())
    return (
        verdict["checksum"] == hashlib.sha256(data.X.tobytes() + repr(np.asarray(data.y).tolist()).encode()).hexdigest()
    )


def _read_state(db: sqlite3.Connection) -> BenchmarkState:
    study = _read_study(db)
    study["sizes"] = [_size(size) for size in study["sizes"]]
    names = db.execute("SELECT dataset, facts FROM datasets ORDER BY rowid").fetchall()
    state = BenchmarkState({name: _read_case(db, name, json.loads(facts)) for name, facts in names}, **study)
    sizes: dict[str | None, Any] = {None: None} | {str(size): size for size in state.sizes}
    scores: dict[int, dict[str, float]] = {}
    for number, metric, value in db.execute("SELECT task, metric, value FROM scores"):
        scores.setdefault(number, {})[metric] = _float(value)
    rows = db.execute(
        "SELECT task, dataset, method, size, run, key, status, errors, features, predictions, seconds"
        " FROM tasks LEFT JOIN fits USING (key) ORDER BY task"
    ).fetchall()
    cells = db.execute("SELECT * FROM stability ORDER BY rowid").fetchall()

    for number, dataset, method, size, run, key, status, errors, *fit in rows:
        task = Task(dataset, method, sizes[size], run)
        state.keys[task] = key
        if status != "pending":
            problems = json.loads(errors) if errors else []
            state.records[task] = Record(_fit(*fit) if status == "done" else None, scores.get(number, {}), problems)
    for dataset, method, size, metric, *numbers, error in cells:
        stability = Stability(*map(_float, numbers))
        state.stability[Cell(dataset, method, sizes[size], metric)] = (stability, error and json.loads(error))
    return state


def _read_study(db: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in db.execute("SELECT name, value FROM study") if name in _STUDY}


def _write_case(db: sqlite3.Connection, case: Case) -> None:
    dataset, name = case.dataset, case.dataset.name
    facts: dict[str, Any] = {fact: getattr(dataset, fact) for fact in _FACTS} | {"n_dropped": case.n_dropped}
    arrays = {array: getattr(dataset, array) for array in _ARRAYS} | {"rows": case.rows}
    facts["fields"] = {}
    for number, (label, column) in enumerate(dataset.fields.items()):
        if column.dtype.kind == "O":  # text, which may have gaps
            facts["fields"][label] = [None if pd.isna(value) else str(value) for value in column]
        else:
            facts["fields"][label] = f"field_{number}"
            arrays[f"field_{number}"] = column.to_numpy()
    if case.candidates is not dataset:
        facts["candidate_names"] = case.candidates.feature_names
        arrays |= {"candidate_X": case.candidates.X, "candidate_axis": case.candidates.axis}
    db.execute("INSERT INTO datasets VALUES (?, ?)", (name, json.dumps(facts)))
    for array, values in arrays.items():
        if values is not None:
            np.save(file := io.BytesIO(), values.astype(str) if values.dtype == object else values, allow_pickle=False)
            npy = file.getbuffer()
            for part, start in enumerate(range(0, len(npy), _PART_BYTES)):
                db.execute("INSERT INTO arrays VALUES (?, ?, ?, ?)", (name, array, part, npy[start:][:_PART_BYTES]))
    splits = ((name, run, *(json.dumps(rows.tolist()) for rows in split)) for run, split in enumerate(case.splits))
    db.executemany("INSERT INTO splits VALUES (?, ?, ?, ?)", splits)


def _read_case(db: sqlite3.Connection, name: str, facts: dict[str, Any]) -> Case:
    parts: dict[str, list[bytes]] = {}
    for array, npy in db.execute("SELECT name, npy FROM arrays WHERE dataset = ? ORDER BY name, part", [name]):
        parts.setdefault(array, []).append(npy)
    arrays = {array: np.load(io.BytesIO(b"".join(npy)), allow_pickle=False) for array, npy in parts.items()}
    arguments: dict[str, Any] = {a: arrays.get(a) for a in _ARRAYS + _FIELDS_OF_VERSION_1}
    arguments |= {fact: facts.get(fact) for fact in _FACTS}
    fields = {
        label: arrays[stored] if isinstance(stored, str) else np.array(stored, dtype=object)
        for label, stored in facts.get("fields", {}).items()
    }
    dataset = candidates = Dataset(name=name, fields=fields, **arguments)
    if "candidate_X" in arrays:
        labels = {"axis": arrays.get("candidate_axis"), "feature_names": facts["candidate_names"]}
        candidates = Dataset(arrays["candidate_X"], None, name, **labels)
    rows = db.execute("SELECT train, test FROM splits WHERE dataset = ? ORDER BY run", [name])
    splits = [(np.array(json.loads(train)), np.array(json.loads(test))) for train, test in rows]
    return Case(dataset, candidates, arrays["rows"], facts["n_dropped"], splits)


def _fit(features: str | None, predictions: str, seconds: float) -> Fit:
    return Fit(tuple(json.loads(features)) if features else None, predictions, seconds)


def _size(stored: Any) -> Size:
    return (stored[0], stored[1]) if isinstance(stored, list) else stored


def _float(value: float | None) -> float:
    return math.nan if value is None else value  # SQLite stores NaN as NULL
