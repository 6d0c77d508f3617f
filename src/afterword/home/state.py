"""state.db: connections and migrations.

Each file in `schema/` is one named migration, applied once, in name order. A released file is never
edited. A database that lists a migration unknown to us is from a newer release.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from afterword.home.errors import NewerFormatError, StorageError
from afterword.home.system import exclusive_lock

_SCHEMA = Path(__file__).with_name("schema")
_BUSY_SECONDS = 30


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()  # connections live in thread-locals, which nobody else closes


def connect(path: Path, *, writable: bool) -> sqlite3.Connection:
    """Open state.db, creating and migrating it where that is possible."""
    require_sqlite()
    try:
        return _open_for_writing(path) if writable else _open_for_reading(path)
    except sqlite3.DatabaseError as error:
        raise StorageError(
            f"Cannot open {path} ({error}); free some disk space or, if the file is damaged, restore it "
            "or move it away (notes are kept, their undo history is not)."
        ) from error


def require_sqlite() -> None:
    """Refuse a SQLite that lacks `RETURNING`, before a write fails halfway for want of it."""
    if sqlite3.sqlite_version_info < (3, 35):
        raise StorageError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Afterword needs 3.35 or later; "
            "install it again with a newer Python, such as one from `uv python install`."
        )


@contextmanager
def transaction(db: sqlite3.Connection, path: Path) -> Iterator[sqlite3.Connection]:
    """Run the block in one write transaction, unless a newer release has migrated the file meanwhile."""
    if db.in_transaction:
        yield db
        return
    db.execute("BEGIN IMMEDIATE")
    try:
        _pending(db, path)
        yield db
        db.execute("COMMIT")
    finally:
        db.rollback()


def _open(target: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        target,
        timeout=_BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
        factory=_Connection,
        uri=True,
    )
    db.row_factory = sqlite3.Row
    return db


def _open_for_writing(path: Path) -> sqlite3.Connection:
    db = _open(path.as_uri())
    db.execute("PRAGMA secure_delete = ON")  # forgetting must not leave text in free pages
    db.execute("PRAGMA synchronous = NORMAL")
    if _pending(db, path):
        # Switching to WAL ignores the busy timeout, so first openers take turns.
        with exclusive_lock(path.parent / "run" / "migrate.lock", _BUSY_SECONDS):
            db.execute("PRAGMA journal_mode = WAL")
            _migrate(db, path)
    return db


def _open_for_reading(path: Path) -> sqlite3.Connection:
    if path.exists():
        try:
            db = _open(f"{path.as_uri()}?mode=ro")
            _pending(db, path)
        except sqlite3.OperationalError:  # a WAL reader needs a side file that it cannot create here
            db = _open(f"{path.as_uri()}?immutable=1")
            _pending(db, path)
        return db
    db = _open(":memory:")
    _migrate(db, path)
    db.execute("PRAGMA query_only = ON")
    return db


@cache
def _migrations() -> list[str]:
    return sorted(name.removesuffix(".sql") for name in os.listdir(_SCHEMA) if name.endswith(".sql"))


def _pending(db: sqlite3.Connection, path: Path) -> list[str]:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
        return _migrations()
    applied = {name for (name,) in db.execute("SELECT name FROM migrations")}
    if applied.difference(_migrations()):
        raise NewerFormatError(path)
    return [name for name in _migrations() if name not in applied]


def _migrate(db: sqlite3.Connection, path: Path) -> None:
    steps = [
        f"{(_SCHEMA / f'{name}.sql').read_text(encoding='utf-8')}\nINSERT INTO migrations VALUES ('{name}');"
        for name in _pending(db, path)
    ]
    ledger = "CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY);"
    db.executescript("\n".join(["BEGIN IMMEDIATE;", ledger, *steps, "COMMIT;"]))
