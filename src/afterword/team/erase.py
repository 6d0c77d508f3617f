"""Forgetting a note that was shared, or that a teammate shared."""

import json

from afterword.home import Home
from afterword.home.marks import set_mark
from afterword.team.connection import DUE, membership_file


def erase_note(home: Home, note_id: str) -> None:
    """Remove the note's copies from the mirror. One's own note is withdrawn at the next sync.

    A teammate's note stays with the team, and is not fetched to this machine again.
    """
    if not membership_file(home).exists():
        return
    from afterword.store.index.index import Index
    from afterword.team.mirror import Mirror

    with home.lock("team", timeout=300):
        mirror = Mirror(home, Index(home), "")
        mirror.drop(_mark_forgotten(home, note_id))
        mirror.purge()


def _mark_forgotten(home: Home, note_id: str) -> list[str]:
    with home.transaction() as db:
        containing = "note = ? OR ? IN (SELECT value FROM json_each(own))"
        rows = db.execute(
            f"SELECT key, own FROM team_mirror WHERE {containing}", (note_id, note_id)
        ).fetchall()
        for key, own in rows:
            if note_id in json.loads(own):  # perhaps sent from another machine
                db.execute("INSERT OR REPLACE INTO team_sent VALUES (?, '?', '')", (note_id,))
            else:
                db.execute("INSERT OR REPLACE INTO team_answers VALUES (?, ?, 'forgotten')", (key, note_id))
        if db.execute("SELECT 1 FROM team_sent WHERE note = ? AND audience != ''", (note_id,)).fetchone():
            set_mark(home, DUE, True)
    return [row["key"] for row in rows]
