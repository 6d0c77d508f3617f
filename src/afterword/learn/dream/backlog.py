"""What dreaming has seen and what it has yet to do. This is why a dream costs only what is new."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from afterword.home import Home
from afterword.store.part import Erasure, Target, rows
from afterword.store.vault.parse import revision_of

Stage = Literal["reread", "merge", "page"]
_MAX_FAILURES = 2


@dataclass(frozen=True)
class Task:
    """A session to reread, or a note to merge or to find a page for."""

    stage: Stage
    key: str
    needs_model: bool = False
    """Rules have done what they can."""


class Backlog:
    """The dream's tables. For a dry run they are a copy in memory, which is then thrown away."""

    def __init__(self, home: Home, *, dry_run: bool = False) -> None:
        self._db = _copy(home.db) if dry_run else home.db

    def add(self, stage: Stage, keys: Iterable[str]) -> None:
        """Queue work, in front of what is already waiting."""
        query = "INSERT OR REPLACE INTO dream_queue (stage, key) VALUES (?, ?)"
        self._db.executemany(query, [(stage, key) for key in keys])

    def tasks(self, stage: Stage) -> list[Task]:
        """A stage's work, newest first."""
        query = "SELECT key, needs_model FROM dream_queue WHERE stage = ? ORDER BY rowid DESC"
        return [Task(stage, key, bool(needs)) for key, needs in self._db.execute(query, (stage,))]

    def size(self) -> int:
        """How many tasks wait."""
        return int(self._db.execute("SELECT count(*) FROM dream_queue").fetchone()[0])

    def finish(self, task: Task) -> None:
        """Take a task off the queue."""
        self._db.execute("DELETE FROM dream_queue WHERE stage = ? AND key = ?", (task.stage, task.key))

    def postpone(self, task: Task, *, failed: bool = False) -> None:
        """Leave a task for a dream that has a model call to spare, unless it keeps failing."""
        self._db.execute(
            "UPDATE dream_queue SET needs_model = 1, failures = failures + ? WHERE stage = ? AND key = ?",
            (failed, task.stage, task.key),
        )
        if failed:
            self._db.execute("DELETE FROM dream_queue WHERE failures >= ?", (_MAX_FAILURES,))

    def put_last(self, task: Task) -> None:
        """Postpone a task, and let all others go first."""
        self._db.execute(
            "UPDATE dream_queue SET needs_model = 1, rowid = (SELECT min(rowid) - 1 FROM dream_queue) "
            "WHERE stage = ? AND key = ?",
            (task.stage, task.key),
        )

    def has_seen(self, note_id: str, what: str) -> bool:
        """Whether `see` was called with this before."""
        query = "SELECT 1 FROM dream_seen WHERE note = ? AND digest = ?"
        return self._db.execute(query, (note_id, revision_of(what))).fetchone() is not None

    def see(self, note_id: str, what: str) -> None:
        """Remember a hash of a note's text, or of a flag that it was given."""
        self._db.execute("INSERT OR IGNORE INTO dream_seen VALUES (?, ?)", (note_id, revision_of(what)))

    def unsee(self, note_id: str, what: str) -> None:
        """Take back `see`."""
        self._db.execute("DELETE FROM dream_seen WHERE note = ? AND digest = ?", (note_id, revision_of(what)))

    def last_read(self, session: str) -> int:
        """The last turn of a session that was reread."""
        row = self._db.execute("SELECT turn FROM dream_reads WHERE session = ?", (session,)).fetchone()
        return int(row[0]) if row else 0

    def mark_read(self, session: str, turn: int) -> None:
        """Record how far a session was reread."""
        self._db.execute("INSERT OR REPLACE INTO dream_reads VALUES (?, ?)", (session, turn))

    def page_for(self, subject: str) -> str | None:
        """The id of the page that was written for a subject; it may be gone by now."""
        query = "SELECT note FROM dream_pages WHERE subject = ?"
        row = self._db.execute(query, (revision_of(subject),)).fetchone()
        return str(row[0]) if row else None

    def set_page(self, subject: str, note_id: str) -> None:
        """Record a subject's page."""
        self._db.execute("INSERT OR REPLACE INTO dream_pages VALUES (?, ?)", (revision_of(subject), note_id))


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """All that dreaming knows of the notes and the session."""
    keys = json.dumps([*target.notes, target.session])
    columns = {"dream_queue": "key", "dream_seen": "note", "dream_pages": "note", "dream_reads": "session"}
    found = [
        erasure
        for table, column in columns.items()
        for erasure in rows(home, table, f"{column} IN (SELECT value FROM json_each(?))", keys)
    ]
    if found:
        yield Erasure("what dreaming noted of it", lambda: [erasure.run() for erasure in found])


def _copy(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None, factory=type(db))
    for name, definition in db.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name GLOB 'dream_*'"
    ).fetchall():
        copy.execute(definition)
        for row in db.execute(f"SELECT * FROM {name} ORDER BY rowid"):
            copy.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", tuple(row))
    return copy
