"""The vault's records in an export whose state.db is attached as the schema `export`."""

import json
from collections.abc import Collection

from afterword.home import Home
from afterword.home.merging import merge_log, merge_rows


def path_of(home: Home, note_id: str) -> str | None:
    """Where the exported vault had a note."""
    row = home.db.execute("SELECT path FROM export.known_notes WHERE id = ?", (note_id,)).fetchone()
    return str(row[0]) if row else None


def copy_at(home: Home, path: str) -> str | None:
    """The id that the exported file went by, if its header has another note's."""
    query = "SELECT id FROM export.known_notes WHERE path = ? AND copy_of IS NOT NULL"
    return next((note_id for (note_id,) in home.db.execute(query, (path,))), None)


def confirmed_audience(home: Home, note_id: str) -> set[str] | None:
    """The groups that the person had confirmed for an exported note."""
    query = "SELECT confirmed_audience FROM export.known_notes WHERE id = ?"
    return next((set(json.loads(groups)) for (groups,) in home.db.execute(query, (note_id,))), None)


def is_ahead(home: Home, exported_id: str, note_id: str, current: str) -> bool:
    """Whether the export went on from the text that is here, and nothing has happened here since."""
    query = (
        "SELECT (SELECT max(time) FROM export.journal WHERE note = ?1) "
        ">= (SELECT coalesce(max(time), 0) FROM main.journal WHERE note = ?2) "
        "AND EXISTS (SELECT 1 FROM export.journal WHERE note = ?1 AND ?3 IN (before, after))"
    )
    return bool(home.db.execute(query, (exported_id, note_id, current)).fetchone()[0])


def drop_history(home: Home, note_ids: Collection[str]) -> None:
    """Leave these notes with only the history that they have here."""
    query = "DELETE FROM export.journal WHERE note IN (SELECT value FROM json_each(?))"
    home.db.execute(query, (json.dumps(list(note_ids)),))


def restore(home: Home) -> None:
    """Merge the journal and the tombstones. Known notes come with their files."""
    with home.transaction() as db:
        for table in ("tombstones", "buried_turns"):
            db.execute(f"DELETE FROM export.{table} WHERE note IN (SELECT id FROM main.known_notes)")
            merge_rows(db, table)
        current = "SELECT id, revision FROM main.known_notes"
        db.execute(f"DELETE FROM export.found_notes WHERE (note, revision) NOT IN ({current})")
        merge_rows(db, "found_notes")
        db.execute("DELETE FROM export.journal WHERE pending")
        numbers = merge_log(db, "journal", "time, move", without=("undoes", "undone_by"))
        links = db.execute("SELECT id, undoes, undone_by FROM export.journal").fetchall()
        db.executemany(
            "UPDATE main.journal SET undoes = ?2, undone_by = coalesce(?3, undone_by) WHERE id = ?1",
            [[numbers.get(number) for number in row] for row in links],
        )
