"""What the vault last knew of each note, and tombstones for those that are gone."""

import json
import sqlite3
import time
from collections.abc import Iterable
from typing import Literal

from afterword.home import Home
from afterword.home.files import stamp
from afterword.store.vault.note import Note, Source
from afterword.store.vault.parse import revision_of

Burial = Literal["deleted", "forgotten"]


def known(home: Home, note_id: str) -> sqlite3.Row | None:
    """The note as last seen."""
    row: sqlite3.Row | None = home.db.execute("SELECT * FROM known_notes WHERE id = ?", (note_id,)).fetchone()
    return row


def track(home: Home, note: Note, *, confirm_audience: bool = False) -> None:
    """Remember the note as it is now. One that has come back loses its tombstone."""
    audience = note.audience if confirm_audience else confirmed_audience(home, note.id)
    values = (
        note.id,
        note.path.relative_to(home.vault).as_posix(),
        stamp(note.path),
        note.revision,
        json.dumps(grants(note)),
        json.dumps([group for group in audience if group in note.audience]),
        json.dumps([(source.session, source.turn) for source in note.sources]),
    )
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO known_notes VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        db.execute("DELETE FROM tombstones WHERE note = ?", (note.id,))
        db.execute("DELETE FROM buried_turns WHERE note = ?", (note.id,))


def grants(note: Note) -> dict[str, str]:
    """Hashes of what a note does beyond being recalled, by the name that the user knows it under."""
    is_heard = note.status == "active" and not note.muted
    in_brief = (note.pinned, note.type, note.project, note.title, note.description, note.body)
    parts = {
        "its guard": "\n".join(note.guard) if is_heard else "",
        "its audience": "\n".join(note.audience),
        "what the brief can say": json.dumps(in_brief) if is_heard and note.vouched else "",
        "whether it waits for review": "yes" if note.status == "proposed" else "",
    }
    return {name: revision_of(text) for name, text in parts.items() if text}


def confirmed_audience(home: Home, note_id: str) -> tuple[str, ...]:
    """The groups that a note may go to. One typed into the file counts only once it is confirmed."""
    row = known(home, note_id)
    return tuple(json.loads(row["confirmed_audience"])) if row else ()


def untrack(home: Home, note_id: str, burial: Burial | None = None) -> None:
    """Note that a file is gone, with a tombstone if it must not come back by itself."""
    row = known(home, note_id)
    with home.transaction() as db:
        db.execute("DELETE FROM known_notes WHERE id = ?", (note_id,))
        if burial:
            db.execute("INSERT OR REPLACE INTO tombstones VALUES (?, ?, ?)", (note_id, burial, time.time()))
            bury_turns(home, note_id, [Source(*turn) for turn in json.loads(row["turns"] if row else "[]")])


def bury_turns(home: Home, note_id: str, sources: Iterable[Source]) -> None:
    """Keep these turns from teaching a note again. A channel, which has no turns, is never blocked."""
    turns = [(source.session, source.turn, note_id) for source in sources if source.turn is not None]
    with home.transaction() as db:
        db.executemany("INSERT OR IGNORE INTO buried_turns VALUES (?, ?, ?)", turns)


def are_buried(home: Home, sources: tuple[Source, ...]) -> bool:
    """Whether all of these sources belong to notes that were deleted or forgotten."""
    query = "SELECT 1 FROM buried_turns WHERE session = ? AND turn = ?"
    return bool(sources) and all(home.db.execute(query, (s.session, s.turn)).fetchone() for s in sources)


def tombstones(home: Home) -> dict[str, Burial]:
    """The ids of notes that were deleted by hand or forgotten."""
    return dict(home.db.execute("SELECT note, kind FROM tombstones"))


def is_deleted(home: Home, note_id: str) -> bool:
    """Whether a person deleted the note, or undid its making."""
    query = "SELECT 1 FROM tombstones WHERE note = ? AND kind = 'deleted'"
    return home.db.execute(query, (note_id,)).fetchone() is not None
