"""The recall log: what was injected at each moment and why, or why nothing was."""

import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from afterword.home import Home
from afterword.home.errors import InputError, NotFoundError
from afterword.recall.moments.session import Session
from afterword.recall.ranking.hits import Hit
from afterword.store.archive.consent import accepts
from afterword.text.plain import visible
from afterword.text.secrets import redact

Mark = Literal["helpful", "wrong"]

MAX_ENTRIES = 20_000
MAX_QUERY_CHARACTERS = 2_000
_MARKED = "id IN (SELECT recall FROM recall_notes WHERE mark IS NOT NULL)"


@dataclass(frozen=True)
class LoggedNote:
    """A note that was injected, or came close."""

    id: str
    title: str
    path: str
    score: float | None
    injected: bool
    reason: str
    mark: Mark | None


@dataclass(frozen=True)
class Entry:
    """One moment. `query` is the prompt, or the command and its telling line."""

    id: int
    time: float
    session: str
    project: str | None
    moment: str
    query: str
    reason: str
    notes: tuple[LoggedNote, ...]


@dataclass(frozen=True)
class Use:
    """How often a note was injected, how that was judged, and when it last was."""

    injected: int
    helpful: int
    wrong: int
    last: float


def record(
    session: Session, query: str, reason: str, hits: Sequence[Hit] = (), passed_over: Sequence[Hit] = ()
) -> None:
    """Log the session's event, unless its folder is excluded, capture is paused or the log is off."""
    home, event = session.home, session.event
    if session.is_self_check or not home.config.moments.log_days or not accepts(home, event.cwd):
        return
    entry = (time.time(), event.session, session.scope.project, event.moment, _kept(query), _kept(reason))
    notes = [
        (
            at,
            hit.note.id,
            _kept(hit.note.title),
            visible(str(hit.note.path)),
            hit.score,
            at < len(hits),
            hit.reason,
        )
        for at, hit in enumerate([*hits, *passed_over])
    ]

    def insert(db: sqlite3.Connection) -> None:
        entry_id = db.execute("INSERT INTO recalls VALUES (NULL, ?, ?, ?, ?, ?, ?)", entry).lastrowid
        rows = [(entry_id, *note) for note in notes]
        db.executemany("INSERT INTO recall_notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)", rows)

    session.write(insert)


def entries(
    home: Home,
    *,
    session: str | None = None,
    note_id: str | None = None,
    moment: str | None = None,
    since: float | None = None,
    before_id: int | None = None,
    marked: bool = False,
    limit: int | None = 100,
) -> list[Entry]:
    """Entries that pass every given filter, newest first. `note_id` selects those that injected it."""
    filters = {
        "session = ?": session,
        "id IN (SELECT recall FROM recall_notes WHERE injected AND note = ?)": note_id,
        "moment = ?": moment,
        "time >= ?": since,
        "id < ?": before_id,
    }
    given = {clause: value for clause, value in filters.items() if value is not None}
    where = " AND ".join([*given, _MARKED if marked else "1"])
    rows = home.db.execute(
        f"SELECT * FROM recalls WHERE {where} ORDER BY id DESC LIMIT ?",
        (*given.values(), -1 if limit is None else limit),
    )
    return [_entry(home, row) for row in rows.fetchall()]


def set_mark(home: Home, entry_id: int, note_id: str, mark: Mark | None) -> None:
    """Record a person's verdict on one note of an entry, or take it back. A marked entry never expires."""
    if mark not in ("helpful", "wrong", None):
        raise InputError(f"{mark!r} is not a mark; use helpful or wrong.")
    with home.transaction() as db:
        statement = "UPDATE recall_notes SET mark = ? WHERE recall = ? AND note = ?"
        if not db.execute(statement, (mark, str(entry_id), note_id)).rowcount:
            raise NotFoundError(
                f"Entry {entry_id} of the recall log has no note {note_id}; it may have expired."
            )


def use_counts(home: Home, since: float = 0.0) -> dict[str, Use]:
    """The use of each injected note. The brief is given whatever the task, so it does not count."""
    rows = home.db.execute(
        "SELECT note, count(*), sum(mark IS 'helpful'), sum(mark IS 'wrong'), max(time) "
        "FROM recall_notes JOIN recalls ON id = recall "
        "WHERE injected AND moment != 'start' AND time >= ? GROUP BY note",
        (since,),
    )
    return {note: Use(*counts) for note, *counts in rows}


def prune(home: Home) -> None:
    """Drop unmarked entries that are too old or too many."""
    with home.transaction() as db:
        db.execute(
            "DELETE FROM recalls WHERE (time < ? OR id <= (SELECT max(id) FROM recalls) - ?) "
            f"AND NOT {_MARKED}",
            (time.time() - home.config.moments.log_days * 86_400, MAX_ENTRIES),
        )


def _kept(text: str) -> str:
    # Redaction sees well past the cut, so that the cut cannot leave half of a secret unrecognised.
    return redact(visible(text[: 4 * MAX_QUERY_CHARACTERS]))[:MAX_QUERY_CHARACTERS]


def _entry(home: Home, row: sqlite3.Row) -> Entry:
    rows = home.db.execute(
        "SELECT note, title, path, score, injected, reason, mark FROM recall_notes WHERE recall = ? "
        "ORDER BY position",
        (row["id"],),
    )
    notes = tuple(
        LoggedNote(note, title, path, score, bool(injected), reason, mark)
        for note, title, path, score, injected, reason, mark in rows
    )
    return Entry(**dict(row), notes=notes)
