"""The record of every write to the vault."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from afterword.home import Home
from afterword.home.errors import NotFoundError

OUTSIDE = "outside"
"""The actor of a change that was made with another tool."""
ARRIVAL = "arrive"
"""The move of a note that Afterword wrote elsewhere, and a sync tool or a checkout brought."""
OF_FORGOTTEN_SESSION = "a session that has been forgotten taught it"
"""The reason of a note's first entry, once that has lost its last source."""


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One write. `before` and `after` are the file's whole text, or None where there was no file."""

    id: int = 0
    time: float = field(default_factory=time.time)
    batch: str | None = None
    actor: str = ""
    move: str
    note: str | None = None
    path: str | None = None
    """Relative to the vault."""
    title: str = ""
    before: str | None = None
    after: str | None = None
    reason: str = ""
    undoes: int | None = None
    undone_by: int | None = None


def entries(
    home: Home,
    *,
    note: str | None = None,
    batch: str | None = None,
    since: float | None = None,
    after_id: int | None = None,
    limit: int | None = None,
) -> list[Entry]:
    """Finished entries, newest first."""
    filters: dict[str, Any] = {"note = ?": note, "batch = ?": batch, "time >= ?": since, "id > ?": after_id}
    given = {clause: value for clause, value in filters.items() if value is not None}
    where = " AND ".join(["NOT pending", *given])
    query = f"SELECT * FROM journal WHERE {where} ORDER BY id DESC LIMIT ?"
    return [_entry(row) for row in home.db.execute(query, (*given.values(), -1 if limit is None else limit))]


def last_id(home: Home) -> int:
    """The number of the latest finished entry, or 0."""
    row = home.db.execute("SELECT id FROM journal WHERE NOT pending ORDER BY id DESC LIMIT 1").fetchone()
    return int(row[0]) if row else 0


def last_edits(home: Home, after_id: int, except_moves: Iterable[str]) -> dict[str, int]:
    """The latest entry of each note that was changed or removed after an entry, by the note's id."""
    query = (
        "SELECT note, max(id) FROM journal WHERE id > ? AND NOT pending AND path IS NOT NULL "
        "AND move NOT IN (SELECT value FROM json_each(?)) GROUP BY +note"
    )
    return dict(home.db.execute(query, (after_id, json.dumps(list(except_moves)))))


def paths_of(home: Home, batch: str) -> list[str]:
    """The files that a batch wrote or began to write, relative to the vault."""
    query = "SELECT DISTINCT path FROM journal WHERE batch = ? AND path IS NOT NULL"
    return [path for (path,) in home.db.execute(query, (batch,))]


def batches(home: Home) -> set[str]:
    """The batches that have an entry."""
    return {batch for (batch,) in home.db.execute("SELECT DISTINCT batch FROM journal") if batch}


def first_id(home: Home, note_id: str) -> int:
    """The number of a note's first entry, or 0."""
    return int(home.db.execute("SELECT min(id) FROM journal WHERE note = ?", (note_id,)).fetchone()[0] or 0)


def first_time(home: Home, note_id: str) -> float:
    """When a note was first written, or 0 if that was not here."""
    query = "SELECT min(time) FROM journal WHERE note = ? AND before IS NULL"
    return float(home.db.execute(query, (note_id,)).fetchone()[0] or 0)


def notes_moved(home: Home, moves: Iterable[str], since: float = 0) -> list[str]:
    """The notes on which one of these moves was made since a time and not undone, the latest first."""
    query = (
        "SELECT note FROM journal WHERE time >= ? AND move IN (SELECT value FROM json_each(?)) "
        "AND NOT pending AND undone_by IS NULL AND note IS NOT NULL GROUP BY +note ORDER BY max(id) DESC"
    )
    return [note for (note,) in home.db.execute(query, (since, json.dumps(list(moves))))]


def last_undoable(
    home: Home, *, note: str | None = None, batch_prefix: str | None = None, not_by: Iterable[str] = ()
) -> Entry | None:
    """The latest entry that changed a file, is no undo, and has not been undone."""
    row = home.db.execute(
        "SELECT * FROM journal WHERE NOT pending AND undone_by IS NULL AND path IS NOT NULL "
        "AND before IS NOT after AND move != 'undo' AND (?1 IS NULL OR note = ?1) "
        "AND (?2 IS NULL OR instr(batch, ?2) = 1) AND actor NOT IN (SELECT value FROM json_each(?3)) "
        "ORDER BY id DESC LIMIT 1",
        (note, batch_prefix, json.dumps(list(not_by))),
    ).fetchone()
    return _entry(row) if row else None


def notes_that_held(home: Home, words: str, and_words: str = "") -> set[str]:
    """The notes that have had these words in one version of their file."""
    query = (
        "SELECT note FROM journal WHERE instr(before, ?1) AND instr(before, ?2) "
        "OR instr(after, ?1) AND instr(after, ?2)"
    )
    return {note for (note,) in home.db.execute(query, (words, and_words or words))}


def notes_written_since(home: Home, since: float) -> set[str]:
    """The notes that have an entry after a time."""
    return {note for (note,) in home.db.execute("SELECT note FROM journal WHERE time > ?", (since,)) if note}


def has_been(home: Home, note_id: str, text: str) -> bool:
    """Whether a note's file has had exactly this text."""
    query = "SELECT 1 FROM journal WHERE note = ? AND ? IN (before, after)"
    return home.db.execute(query, (note_id, text)).fetchone() is not None


def entry(home: Home, entry_id: int) -> Entry:
    """One entry by its number."""
    row = home.db.execute("SELECT * FROM journal WHERE id = ? AND NOT pending", (entry_id,)).fetchone()
    if row is None:
        raise NotFoundError(f"The journal has no entry {entry_id}; `afterword log` shows the latest.")
    return _entry(row)


def actors_of(home: Home, note_id: str) -> set[str]:
    """All that have changed a note. Whoever undid a change counts as `undo`."""
    query = "SELECT DISTINCT iif(move = 'undo', move, actor) FROM journal WHERE note = ? AND NOT pending"
    return {actor for (actor,) in home.db.execute(query, (note_id,))}


def edited_by_person(home: Home, note_id: str) -> bool:
    """Whether someone wrote or edited the note's file themselves. Call `Vault.reconcile` first."""
    query = "SELECT move = 'edit', before IS NULL AND move != ? FROM journal WHERE note = ? AND NOT pending"
    rows = home.db.execute(query, (ARRIVAL, note_id)).fetchall()
    return any(edited for edited, _ in rows) or not any(created for _, created in rows)


def is_from_elsewhere(home: Home, note_id: str) -> bool:
    """Whether the note was first written in another home."""
    row = home.db.execute(
        "SELECT move FROM journal WHERE note = ? ORDER BY id LIMIT 1", (note_id,)
    ).fetchone()
    return row is not None and row[0] == ARRIVAL


def erase(home: Home, entry_ids: Iterable[int]) -> None:
    """Delete entries that hold forgotten text. They can no longer be undone."""
    with home.transaction() as db:
        db.executemany("DELETE FROM journal WHERE id = ?", [(entry_id,) for entry_id in entry_ids])


def amend(home: Home, *scrubbed: Entry) -> None:
    """Replace entries' texts with ones from which something forgotten was taken out."""
    with home.transaction() as db:
        query = "UPDATE journal SET before = ?, after = ?, reason = ? WHERE id = ?"
        db.executemany(query, [(each.before, each.after, each.reason, each.id) for each in scrubbed])


def scan(home: Home) -> Iterator[Entry]:
    """Every entry, oldest first, without holding them all."""
    return map(_entry, home.db.execute("SELECT * FROM journal ORDER BY id"))


def pending(home: Home) -> list[Entry]:
    """Entries whose writer was stopped before it could finish them."""
    return [_entry(row) for row in home.db.execute("SELECT * FROM journal WHERE pending")]


def record(home: Home, new: Entry, *, is_pending: bool = False) -> Entry:
    """Store an entry, and return it with its number."""
    values = {**asdict(new), "id": None, "pending": is_pending}
    with home.transaction() as db:
        query = f"INSERT INTO journal ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
        return replace(new, id=db.execute(query, tuple(values.values())).lastrowid or 0)


def _entry(row: sqlite3.Row) -> Entry:
    return Entry(**{key: value for key, value in dict(row).items() if key != "pending"})
