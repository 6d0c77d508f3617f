"""The index's SQLite file: opening it, noticing damage, and starting again."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.errors import NewerFormatError, StorageError

FORMAT = 1
"""Raise it when the schema, the terms or the passages change. An older index is then made again."""

_LOCK_SECONDS = 120
_MOST_SHARED_BYTES = 1 << 20  # enough for a write-ahead log of 1 GB
_SIGNS_OF_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_IOERR_SHORT_READ", "SQLITE_PROTOCOL")


class IndexDamagedError(StorageError):
    """The index cannot be read. The next refresh repairs it."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"The index is damaged ({cause}); run `afterword index` to rebuild it from the notes."
        )


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()  # readers live in thread-locals, which nobody else closes


class Database:
    """Connections to notes.db: a lasting reader for each thread, and a fresh one for each write."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.file = home.index / "notes.db"
        self._condemned = home.index / "damaged"
        self._thread = threading.local()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """One consistent view of the index, which is empty if there is none. Nested blocks share it."""
        if (open_view := getattr(self._thread, "view", None)) is not None:
            yield open_view
            return
        with self._noticing_damage():
            db = self._thread.view = self._reader()
            try:
                db.execute("BEGIN")
                yield db
            finally:
                self._thread.view = None
                db.rollback()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction under the index lock. Keep it short: `remember` may be waiting."""
        with self.home.lock("index", _LOCK_SECONDS), self._noticing_damage(), closing(self._writer()) as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def discard_if_unusable(self) -> bool:
        """Delete an index that is damaged or of an older format, and say whether there was one."""
        with self.home.lock("index", _LOCK_SECONDS):
            with suppress(IndexDamagedError), self._noticing_damage():
                if not self.file.exists():
                    return False
                with closing(_open(self.file.as_uri())) as db:
                    if self._format(db) == FORMAT and not self._condemned.exists():
                        return False
            self._shrink_shared_memory()
            shutil.rmtree(self.home.index)
            return True

    def verify(self) -> None:
        """Read every page, and raise `IndexDamagedError` if one is wrong."""
        with self.reading() as db:
            if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise self.condemn(verdict.splitlines()[-1])

    def size(self) -> int:
        """The bytes that the index takes on disk."""
        total = 0
        for path in self.home.index.rglob("*"):
            with suppress(FileNotFoundError):  # a writer may be merging segments
                total += path.stat().st_size
        return total

    def condemn(self, cause: object) -> IndexDamagedError:
        """Leave word for the next refresh, and give the error to raise."""
        self._shrink_shared_memory()
        with suppress(OSError):
            self._condemned.touch()
        self._thread.reader = None
        return IndexDamagedError(cause)

    def empty_log(self) -> None:
        """Move the write-ahead log into the file and truncate it, so that deleted text leaves both."""
        with self.home.lock("index", _LOCK_SECONDS), closing(self._writer()) as db:
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StorageError(
                    "A reader is holding old pages of the index; run `afterword stop`, then retry."
                )

    def _shrink_shared_memory(self) -> None:
        """Junk in this file during a write makes SQLite's rollback extend it, by up to 32 GB.

        Deleting it would free nothing while an idle reader has it open.
        """
        file = self.file.with_suffix(".db-shm")
        with suppress(OSError):
            if file.stat().st_size > _MOST_SHARED_BYTES:
                os.truncate(file, _MOST_SHARED_BYTES)

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            # A value that is not UTF-8 is raised by Python's own module, with no code.
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(_SIGNS_OF_DAMAGE) or "Could not decode" in str(error):
                raise self.condemn(error) from error
            raise

    def _reader(self) -> sqlite3.Connection:
        try:
            identity = os.stat(self.file).st_ino
        except (FileNotFoundError, NotADirectoryError):
            identity = None
        known: tuple[int | None, sqlite3.Connection] | None = getattr(self._thread, "reader", None)
        if known is None or known[0] != identity:
            db = self._open_for_reading() if identity else _empty()
            known = self._thread.reader = (identity, db)
        return known[1]

    def _open_for_reading(self) -> sqlite3.Connection:
        try:
            db = _open(f"{self.file.as_uri()}?mode=rw")
            found = self._format(db)
        except sqlite3.OperationalError:  # a WAL reader needs a side file that a sandbox forbids
            db = _open(f"{self.file.as_uri()}?immutable=1")
            found = self._format(db)
        if found != FORMAT:
            raise IndexDamagedError("it is empty, or from an earlier release")
        return db

    def _writer(self) -> sqlite3.Connection:
        if not self.file.exists():
            self._create()
        db = _open(self.file.as_uri())
        if self._format(db) != FORMAT:
            raise IndexDamagedError("it is empty, or from an earlier release")
        for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = NORMAL"):
            db.execute(f"PRAGMA {setting}")
        db.execute("PRAGMA journal_size_limit = 4000000")
        return db

    def _create(self) -> None:
        """Build the empty file under another name, so that no reader meets half a schema."""
        shutil.rmtree(self.home.index, ignore_errors=True)
        self.home.index.mkdir(exist_ok=True)
        draft = self.file.with_suffix(".draft")
        with closing(_open(draft.as_uri())) as db:
            db.executescript(f"PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL; BEGIN; {_schema()}")
            set_meta(db, "birth", tick(db))
            db.executescript(f"PRAGMA user_version = {FORMAT}; PRAGMA journal_mode = WAL;")
        draft.replace(self.file)

    def _format(self, db: sqlite3.Connection) -> int:
        db.execute("SELECT count(*) FROM sqlite_master").fetchone()
        found: int = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise NewerFormatError(self.file)
        return found


def get_meta(db: sqlite3.Connection, name: str, default: Any = None) -> Any:
    """A named value, or `default`."""
    row = db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return row[0] if row else default


def set_meta(db: sqlite3.Connection, name: str, value: str | int) -> None:
    """Store a named value."""
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))


def tick(db: sqlite3.Connection) -> int:
    """A number above all given before. It follows the clock, so that this holds after a rebuild too."""
    now: int = max(get_meta(db, "tick", 0) + 1, time.time_ns() // 1000)
    set_meta(db, "tick", now)
    return now


def _open(target: str) -> sqlite3.Connection:
    db = sqlite3.connect(
        target, timeout=10, isolation_level=None, check_same_thread=False, factory=_Connection, uri=True
    )
    db.row_factory = sqlite3.Row
    return db


def _empty() -> sqlite3.Connection:
    db = _open(":memory:")
    db.executescript(_schema())
    return db


def _schema() -> str:
    return Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
