"""Merging an export's state.db into a home's own.

A table is merged unless it is named here, so one that is added later is restored without a change.
"""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from afterword.home import Home, state
from afterword.home.marks import get_mark, set_mark

_OF_ONE_MACHINE = ("migrations", "notices", "session_state", "skill_copies", "team_mirror", "team_sent")
_WITH_THEIR_FILES = ("known_notes", "sessions", "captures")
_BY_HAND = ("journal", "recalls", "recall_notes")
_MARKS_OF_ONE_MACHINE = ("team.", "setup.", "worker.", "moments.", "llm.wait", "dream.generation")
_PAUSES = "capture.pauses"


def migrate(path: Path) -> None:
    """Bring a copy of an export's database up to this release."""
    (path.parent / "run").mkdir(exist_ok=True)  # where migrating takes its lock
    with closing(state.connect(path, writable=True)) as db:
        db.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def attached(home: Home, path: Path) -> Iterator[None]:
    """Open that copy beside the home's own, as the schema `export`."""
    home.db.execute("ATTACH ? AS export", (str(path),))
    try:
        yield
    finally:
        home.db.execute("DETACH export")


def rename_notes(home: Home, new_ids: dict[str, str]) -> None:
    """Follow the notes that have another id here: one without an id in its header gets it from its path."""
    with home.transaction() as db:
        db.execute("CREATE TABLE export.new_ids (old TEXT PRIMARY KEY, new TEXT)")
        db.executemany("INSERT INTO export.new_ids VALUES (?, ?)", new_ids.items())
        for table in _tables_of_notes(db):
            db.execute(f"UPDATE OR IGNORE export.{table} SET note = new FROM export.new_ids WHERE note = old")


def merge(home: Home, apart: Collection[str]) -> None:
    """Add every row that the home lacks. The notes in `apart` keep only the history that they have here."""
    with home.transaction() as db:
        _drop_what_must_not_come(db, apart)
        for table in _tables(db):
            if table not in (*_OF_ONE_MACHINE, *_WITH_THEIR_FILES, *_BY_HAND):
                names = ", ".join(_columns(db, table))
                db.execute(
                    f"INSERT OR IGNORE INTO main.{table} ({names}) SELECT {names} FROM export.{table} "
                    f"WHERE ({_as_one(db, table)}) NOT IN (SELECT {_as_one(db, table)} FROM main.{table})"
                )
        entries = _merge_log(db, "journal", "time, move")
        for old, links in db.execute(
            "SELECT id, json_array(undoes, undone_by) FROM export.journal"
        ).fetchall():
            if old in entries:
                undoes, undone_by = (entries.get(number) for number in json.loads(links))
                query = "UPDATE main.journal SET undoes = ?, undone_by = coalesce(?, undone_by) WHERE id = ?"
                db.execute(query, (undoes, undone_by, entries[old]))
        names = ", ".join(name for name in _columns(db, "recall_notes") if name != "recall")
        db.executemany(
            f"INSERT OR IGNORE INTO main.recall_notes (recall, {names}) "
            f"SELECT ?2, {names} FROM export.recall_notes WHERE recall = ?1",
            _merge_log(db, "recalls", "time, session").items(),
        )
        _merge_pauses(home)


def _drop_what_must_not_come(db: sqlite3.Connection, apart: Collection[str]) -> None:
    forgotten = "SELECT note FROM main.tombstones WHERE kind = 'forgotten'"
    for table in _tables_of_notes(db):
        db.execute(f"DELETE FROM export.{table} WHERE note IN ({forgotten})")
    for table in ("tombstones", "buried_turns"):
        db.execute(f"DELETE FROM export.{table} WHERE note IN (SELECT id FROM main.known_notes)")
    query = "DELETE FROM export.journal WHERE pending OR note IN (SELECT value FROM json_each(?))"
    db.execute(query, (json.dumps(list(apart)),))
    db.executemany("DELETE FROM export.marks WHERE instr(name, ?) = 1", [[p] for p in _MARKS_OF_ONE_MACHINE])


def _merge_log(db: sqlite3.Connection, table: str, identity: str) -> dict[int, int]:
    """Append a numbered log's missing rows in order, and return each row's number here."""
    here = {tuple(row[1:]): row[0] for row in db.execute(f"SELECT id, {identity} FROM main.{table}")}
    names = [name for name in _columns(db, table) if name not in ("undoes", "undone_by")]
    copy = f"INSERT INTO main.{table} ({', '.join(names)}) SELECT {', '.join(names)} FROM export.{table}"
    numbers = {}
    for number, *key in db.execute(f"SELECT id, {identity} FROM export.{table} ORDER BY id").fetchall():
        numbers[number] = here.get(tuple(key)) or db.execute(f"{copy} WHERE id = ?", (number,)).lastrowid or 0
    return numbers


def _merge_pauses(home: Home) -> None:
    """What was said during a pause stays unread, wherever the transcript turns up."""
    row = home.db.execute("SELECT value FROM export.marks WHERE name = ?", (_PAUSES,)).fetchone()
    here = get_mark(home, _PAUSES, [])
    if theirs := [pause for pause in json.loads(row[0] if row else "[]") if pause not in here]:
        set_mark(home, _PAUSES, [pause for pause in theirs if "T" in pause[1]] + here)


def _tables(db: sqlite3.Connection) -> list[str]:
    """Names come from the home's own schema, never from the export's."""
    query = "SELECT name FROM main.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return [name for (name,) in db.execute(query)]


def _tables_of_notes(db: sqlite3.Connection) -> list[str]:
    return [table for table in _tables(db) if "note" in _columns(db, table)]


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    """All but a running number, which each home counts for itself."""
    found = db.execute(f"PRAGMA main.table_info({table})")
    return [row["name"] for row in found if (row["name"], row["type"]) != ("id", "INTEGER")]


def _as_one(db: sqlite3.Connection, table: str) -> str:
    """A row as one value, in which NULL equals NULL."""
    return " || ',' || ".join(f"quote({name})" for name in _columns(db, table))
