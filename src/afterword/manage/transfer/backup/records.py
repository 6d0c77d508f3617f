"""Merging an export's state.db into a home's own."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from afterword.home import Home, state
from afterword.home.merging import columns, merge_rows
from afterword.manage.parts import PARTS
from afterword.store.vault import exported, ledger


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
    forgotten = json.dumps(
        [note_id for note_id, kind in ledger.tombstones(home).items() if kind == "forgotten"]
    )
    with home.transaction() as db:
        for table in _tables_of_notes(db):
            db.execute(
                f"DELETE FROM export.{table} WHERE note IN (SELECT value FROM json_each(?))", (forgotten,)
            )
        exported.drop_history(home, apart)
        for part in PARTS:
            if part.restore:
                part.restore(home)
            elif part.exported:
                for table in part.tables:
                    merge_rows(db, table)


def _tables_of_notes(db: sqlite3.Connection) -> list[str]:
    return [table for part in PARTS for table in part.tables if "note" in columns(db, table)]
