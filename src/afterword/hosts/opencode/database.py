"""Reading `opencode.db`, which is never written to. Rows come out shaped as `opencode export` has them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from afterword.home.errors import InputError
from afterword.hosts.transcripts.records import Record, record

Place = tuple[int, str]
"""A message's time and id, by which messages are ordered."""


def session_ids(database: Path) -> list[str]:
    """The sessions that are no subagent's, newest first. None if the file is not OpenCode's."""
    if database.suffix != ".db" or not database.is_file():
        return []
    try:
        with _opened(database) as db:
            query = "SELECT id FROM session WHERE parent_id IS NULL ORDER BY time_updated DESC"
            return [str(name) for (name,) in db.execute(query)]
    except InputError:
        return []


def session_record(database: Path, session: str) -> Record:
    """What is known of a session as a whole. Empty if there is no such session."""
    with _opened(database) as db:
        query = (
            "SELECT json_object('id', id, 'directory', directory, 'parentID', parent_id, "
            "'permission', json(permission), 'time', json_object('created', time_created)) "
            "FROM session WHERE id = ?"
        )
        row = db.execute(query, (session,)).fetchone()
    return {"info": record(row[0]), "messages": []} if row else {}


def messages(
    database: Path, session: str, after: Place, *, unfinished: bool
) -> Iterator[tuple[Place, Record]]:
    """The messages after a place, up to one that is still being written unless `unfinished`."""
    with _opened(database) as db:
        rows = db.execute(
            "SELECT time_created, id, data FROM message WHERE session_id = ? AND (time_created, id) > (?, ?) "
            "ORDER BY time_created, id",
            (session, *after),
        )
        for created, name, data in rows:
            info = record(data)
            found = db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY id", (name,))
            parts = [record(part) for (part,) in found]
            is_done = parts if info.get("role") == "user" else "completed" in record(info.get("time"))
            if not (is_done or unfinished or _is_answered_later(db, session, (created, name))):
                return
            yield (created, name), {"info": info | {"id": name}, "parts": parts}


def deleted(database: Path, names: list[str]) -> list[str]:
    """Those of the messages that are gone, as after `/undo` and a new prompt."""
    with _opened(database) as db:
        return [
            name for name in names if not db.execute("SELECT 1 FROM message WHERE id = ?", (name,)).fetchone()
        ]


def _is_answered_later(db: sqlite3.Connection, session: str, place: Place) -> bool:
    """A message that a kill cut short is never finished. A later prompt proves nothing: it may be queued."""
    query = (
        "SELECT 1 FROM message WHERE session_id = ? AND (time_created, id) > (?, ?) "
        "AND json_valid(data) AND json_extract(data, '$.role') = 'assistant'"
    )
    return db.execute(query, (session, *place)).fetchone() is not None


@contextmanager
def _opened(database: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as db:
            yield db
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot read OpenCode's sessions in {database} ({error}); import `opencode export` files."
        ) from error
