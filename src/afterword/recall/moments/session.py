"""One agent's session: where it works, and what it has already been told.

The record is in state.db, so that the service and a hook that answers without it agree.
"""

import json
import math
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from operator import call

from afterword.home import Home
from afterword.home.clock import settled_time
from afterword.home.errors import StorageError
from afterword.home.projects import Scope, scope_at
from afterword.hosts.events import HookEvent
from afterword.store.index.index import Index
from afterword.store.part import Erasure, Target, rows
from afterword.store.vault.note import Note
from afterword.text.plain import digest

KEEP_SECONDS = 30 * 86_400
READ_UP_TO = "transcript"
"""The key of our place in the transcript, which outlasts a compaction."""
_WAIT_MILLISECONDS = 250
_SHARED = "*"
_NOTE = "note:"
_STATED = "stated:"
_PROMPTED = "prompted"

Later = Callable[[Callable[[], object]], object]
"""Runs tasks in order, either at once or when the reply has been sent."""


class Session:
    """The session behind one event. A subagent has its own context, and so its own record."""

    def __init__(self, home: Home, event: HookEvent, patience: float = math.inf, later: Later = call) -> None:
        self.home = home
        self.event = event
        self.later = later
        self.logged: list[int] = []
        """The recall log's entries for this event."""
        self._owner = (event.session, event.subagent)
        self._deadline = time.monotonic() + patience

    @cached_property
    def scope(self) -> Scope:
        """The notes that apply where the agent works."""
        scope = scope_at(self.home, self.event.cwd)
        if not self.event.workdir:
            return scope
        # A call that runs in another project answers to the notes of both.
        return replace(scope, names=scope.names | scope_at(self.home, self.event.workdir).names)

    @property
    def is_self_check(self) -> bool:
        """Whether Afterword made this session up to test itself."""
        return self.event.session.partition("/")[2].startswith("afterword-")

    def write(self, change: Callable[[sqlite3.Connection], object]) -> bool:
        """Run `change` in a transaction, and say whether it worked. A lock must not cost a reply.

        Past the deadline nobody will hear the reply, so nothing may be recorded as said.
        """
        if time.monotonic() > self._deadline:
            return False
        db = self.home.db
        usual_wait = db.execute("PRAGMA busy_timeout").fetchone()[0]
        db.execute(f"PRAGMA busy_timeout = {_WAIT_MILLISECONDS}")
        try:
            with self.home.transaction():
                change(db)
        except (sqlite3.OperationalError, StorageError):
            self._deadline = 0  # one wait is all that a reply can afford
            return False
        finally:
            db.execute(f"PRAGMA busy_timeout = {usual_wait}")
        return True

    def get(self, key: str, *, within: float = KEEP_SECONDS) -> str | None:
        """What was stored under `key` in the last `within` seconds."""
        row = self.home.db.execute(
            "SELECT value FROM session_state WHERE session = ? AND subagent = ? AND key = ? AND time > ?",
            (*self._owner, key, time.time() - within),
        ).fetchone()
        return row["value"] if row else None

    def put(self, values: Mapping[str, str]) -> bool:
        """Store values, and say whether that worked."""
        return self._put(self._owner, values)

    def shared(self, *, within: float = KEEP_SECONDS) -> dict[str, str]:
        """What the session and its subagents keep together. It outlasts a compaction."""
        query = "SELECT key, value FROM session_state WHERE session = ? AND subagent = ? AND time > ?"
        return dict(self.home.db.execute(query, (self.event.session, _SHARED, time.time() - within)))

    def share(self, values: Mapping[str, str]) -> bool:
        """Store values for `shared`, and say whether that worked."""
        return self._put((self.event.session, _SHARED), values)

    def _put(self, owner: tuple[str, str], values: Mapping[str, str]) -> bool:
        rows = [(*owner, key, value, time.time()) for key, value in values.items()]
        statement = "INSERT OR REPLACE INTO session_state VALUES (?, ?, ?, ?, ?)"
        return not rows or self.write(lambda db: db.executemany(statement, rows))

    def note_prompt(self) -> None:
        """Record that the person has just spoken, for `last_prompted`."""
        self.put({_PROMPTED: digest(self.scope.project or "")})

    def add_told(self, notes: Iterable[Note]) -> bool:
        """Record that these notes are now in the agent's context, and say whether that worked."""
        return self.put({_NOTE + note.id: digest(note.body) for note in notes})

    def told(self, index: Index) -> set[str]:
        """The ids of notes in the agent's context. One that has been rewritten since is news again."""
        rows = self.home.db.execute(
            "SELECT key, value FROM session_state WHERE session = ? AND subagent = ? AND key LIKE ?",
            (*self._owner, f"{_NOTE}%"),
        )
        known = ((index.get(key.removeprefix(_NOTE)), body) for key, body in rows.fetchall())
        return {note.id for note, body in known if note and digest(note.body) == body}

    def known(self, index: Index) -> set[str]:
        """The ids of `told`, and of the notes that the brief stated in a line."""
        return {*self.told(index), *(self.get("brief") or "").split()}

    def add_stated(self, notes: Iterable[Note]) -> None:
        """Record that the brief has given the lesson of these notes in a line."""
        self.put({_STATED + note.id: digest(note.body) for note in notes})

    def heard(self) -> dict[str, str]:
        """By id, the digest of each note's text as of when it was last told or stated."""
        rows = self.home.db.execute(
            "SELECT key, value FROM session_state WHERE session = ? AND subagent = ? "
            "AND (key LIKE ? OR key LIKE ?) ORDER BY time",
            (*self._owner, f"{_NOTE}%", f"{_STATED}%"),
        )
        return {key.partition(":")[2]: body for key, body in rows}

    def reset(self) -> None:
        """Forget what was said: the host has dropped it from the context."""
        statement = "DELETE FROM session_state WHERE session = ? AND subagent = ? AND key != ?"
        self.write(lambda db: db.execute(statement, (*self._owner, READ_UP_TO)))


def last_prompted(home: Home, hosts: Iterable[str], scope: Scope) -> str:
    """The session of one of these hosts that had the latest prompt in a project, or ""."""
    query = "SELECT session FROM session_state WHERE key = ? AND value = ? ORDER BY time DESC"
    sessions = (key for (key,) in home.db.execute(query, (_PROMPTED, digest(scope.project or ""))).fetchall())
    return next((key for key in sessions if key.partition("/")[0] in hosts), "")


def take_shared(home: Home, session: str, key: str) -> str:
    """Remove one of a session's `shared` values, and return it or ""."""
    statement = "DELETE FROM session_state WHERE session = ? AND subagent = ? AND key = ? RETURNING value"
    with home.transaction() as db:
        return "".join(value for (value,) in db.execute(statement, (session, _SHARED, key)))


def prune(home: Home) -> None:
    """Drop the records of sessions that ended long ago."""
    with home.transaction() as db:
        db.execute("DELETE FROM session_state WHERE time < ?", (settled_time(home) - KEEP_SECONDS,))


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """What is kept of the session, and the record of which sessions were told the notes."""
    condition = (
        "session IS ? "
        "OR EXISTS (SELECT 1 FROM json_each(?) AS n WHERE instr(session_state.key, ':' || n.value))"
    )
    values = (target.session, json.dumps(list(target.notes)))
    return rows(home, "session_state", condition, *values, noun="record", of="of what a session was told")
