"""Forgetting a note that was shared, or that a teammate shared."""

import json
from collections.abc import Iterator
from functools import partial

from afterword.home import Home
from afterword.home.marks import set_mark
from afterword.store.part import Erasure, Target
from afterword.team.connection import DUE, membership_file

_CONTAINING = "note = ?1 OR ?1 IN (SELECT value FROM json_each(own))"


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The notes' copies in the mirror. One's own note is withdrawn at the next sync.

    A teammate's note stays with the team, and is not fetched to this machine again.
    """
    shared = f"SELECT 1 FROM team_mirror WHERE {_CONTAINING} UNION SELECT 1 FROM team_sent WHERE note = ?1"
    for note_id in target.notes if membership_file(home).exists() else ():
        if home.db.execute(shared, (note_id,)).fetchone():
            yield Erasure(
                f"this machine's copy of {note_id} from the team", partial(_erase_note, home, note_id)
            )


def _erase_note(home: Home, note_id: str) -> None:
    from afterword.store.index.index import Index
    from afterword.team.mirror import Mirror

    with home.lock("team", timeout=300):
        mirror = Mirror(home, Index(home), "")
        mirror.drop(_mark_forgotten(home, note_id))
        mirror.purge()


def _mark_forgotten(home: Home, note_id: str) -> list[str]:
    with home.transaction() as db:
        rows = db.execute(f"SELECT key, own FROM team_mirror WHERE {_CONTAINING}", (note_id,)).fetchall()
        for key, own in rows:
            if note_id in json.loads(own):  # perhaps sent from another machine
                db.execute("INSERT OR REPLACE INTO team_sent VALUES (?, '?', '')", (note_id,))
            else:
                db.execute(
                    "INSERT OR REPLACE INTO team_answers VALUES (?, ?, 'forgotten', '')", (key, note_id)
                )
        if db.execute("SELECT 1 FROM team_sent WHERE note = ? AND audience != ''", (note_id,)).fetchone():
            set_mark(home, DUE, True)
    return [row["key"] for row in rows]
