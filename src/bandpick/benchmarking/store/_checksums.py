"""Checksums of a store's tables. SQLite checks its own structure, but not the values that it holds.

A table's checksum is the sum of its rows' hashes, so a change of one row needs no pass over the others.
"""

import hashlib
import sqlite3
from typing import Any

_TABLES = ("study", "datasets", "arrays", "splits", "tasks", "fits", "scores", "stability")
_MODULUS = 2**62  # so that no sum overflows SQLite's integers


def add_checksums(db: sqlite3.Connection) -> None:
    """Record the checksums of what the tables hold now."""
    db.execute("DROP TABLE IF EXISTS checksums")
    db.execute("CREATE TABLE checksums (name TEXT PRIMARY KEY, value INTEGER NOT NULL)")
    db.executemany("INSERT INTO checksums VALUES (?, ?)", _computed(db).items())


def keep_checksums(db: sqlite3.Connection) -> None:
    """Let every change through this connection update the checksums, in the same transaction."""
    if db.execute("SELECT 1 FROM sqlite_temp_master").fetchone():
        return
    db.create_function("row_hash", -1, _row_hash)
    db.execute("PRAGMA recursive_triggers = ON")  # or a row that REPLACE removes would go unnoticed
    for table in _TABLES:
        columns = [column[1] for column in db.execute(f"PRAGMA table_info({table})")]
        new, old = (f"row_hash({', '.join(f'{row}.{column}' for column in columns)})" for row in ("new", "old"))
        changes = {"INSERT": new, "DELETE": f"{_MODULUS} - {old}", "UPDATE": f"{new} - {old} + {_MODULUS}"}
        for event, change in changes.items():
            db.execute(
                f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} BEGIN UPDATE checksums"
                f" SET value = (value + ({change}) % {_MODULUS}) % {_MODULUS} WHERE name = '{table}'; END"
            )


def checksums_hold(db: sqlite3.Connection) -> bool:
    return dict(db.execute("SELECT name, value FROM checksums")) == _computed(db)


def _computed(db: sqlite3.Connection) -> dict[str, int]:
    return {table: sum(_row_hash(*row) for row in db.execute(f"SELECT * FROM {table}")) % _MODULUS for table in _TABLES}


def _row_hash(*row: Any) -> int:
    digest = hashlib.sha256()
    for value in row:
        if isinstance(value, int | float):
            value = (value + 0.0).hex()  # SQLite may turn 1.0 into 1, and -0.0 into 0
        content = value.encode() if isinstance(value, str) else value
        digest.update(b"-" if content is None else b"%d:" % len(content))
        digest.update(content or b"")
    return int.from_bytes(digest.digest()) % _MODULUS
