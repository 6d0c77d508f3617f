"""What the vault last knew of each note, and tombstones for those that are gone."""

import json
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from afterword.home import Home
from afterword.home.files import stamp
from afterword.store.vault.note import Note, Source
from afterword.text.plain import digest

Burial = Literal["deleted", "forgotten"]


def known(home: Home, note_id: str) -> sqlite3.Row | None:
    """The note as last seen."""
    row: sqlite3.Row | None = home.db.execute("SELECT * FROM known_notes WHERE id = ?", (note_id,)).fetchone()
    return row


def paths(home: Home) -> dict[str, Path]:
    """The file of each known note, by its id."""
    return {
        note_id: home.vault / path for note_id, path in home.db.execute("SELECT id, path FROM known_notes")
    }


def has_notes(home: Home) -> bool:
    """Whether any note is known."""
    return home.db.execute("SELECT 1 FROM known_notes LIMIT 1").fetchone() is not None


def copies(home: Home, of: str | None = None) -> dict[tuple[Path, str], str]:
    """The id of each file whose header has another note's, by its path and the id in that header."""
    query = (
        "SELECT path, copy_of, id FROM known_notes WHERE copy_of IS NOT NULL AND (?1 IS NULL OR copy_of = ?1)"
    )
    return {(home.vault / path, claimed): own for path, claimed, own in home.db.execute(query, (of,))}


def track(
    home: Home, note: Note, *, confirm_audience: bool = False, was_confirmed: Iterable[str] = ()
) -> None:
    """Remember the note as it is now. One that has come back loses its tombstone."""
    audience = note.audience if confirm_audience else (*confirmed_audience(home, note.id), *was_confirmed)
    values = (
        note.id,
        note.path.relative_to(home.vault).as_posix(),
        stamp(note.path),
        note.revision,
        json.dumps(grants(note)),
        json.dumps([group for group in audience if group in note.audience]),
        json.dumps([(source.session, source.turn) for source in note.sources]),
        note.copy_of or None,
    )
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO known_notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
        db.execute("DELETE FROM found_notes WHERE note = ? AND revision != ?", (note.id, note.revision))
        db.execute("DELETE FROM tombstones WHERE note = ?", (note.id,))
        db.execute("DELETE FROM buried_turns WHERE note = ?", (note.id,))


def keep_found(home: Home, note: Note, text: str) -> None:
    """Keep the text of a file that has no journal entry, until it changes or goes."""
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO found_notes VALUES (?, ?, ?)", (note.id, note.revision, text))


def found_text(home: Home, note_id: str) -> str | None:
    """What `keep_found` kept."""
    rows = home.db.execute("SELECT text FROM found_notes WHERE note = ?", (note_id,))
    return next((text for (text,) in rows), None)


def former(home: Home, note_id: str) -> sqlite3.Row | None:
    """The note as `keep_former` last found it."""
    query = "SELECT * FROM former_notes WHERE note = ?"
    row: sqlite3.Row | None = home.db.execute(query, (note_id,)).fetchone()
    return row


def keep_former(home: Home, note_id: str) -> None:
    """Remember the note as it is known now. One that is not known grants nothing."""
    row = known(home, note_id)
    values = (row["revision"], row["grants"], row["confirmed_audience"]) if row else ("", "{}", "[]")
    with home.transaction() as db:
        db.execute("INSERT OR REPLACE INTO former_notes VALUES (?, ?, ?, ?)", (note_id, *values))


def drop_former(home: Home, note_id: str) -> None:
    """Forget what `keep_former` kept."""
    with home.transaction() as db:
        db.execute("DELETE FROM former_notes WHERE note = ?", (note_id,))


def gone_with_revision(home: Home, revision: str) -> list[str]:
    """The notes whose file had this revision when another program removed it."""
    query = "SELECT note FROM former_notes WHERE revision = ? AND note NOT IN (SELECT id FROM known_notes)"
    return [note_id for (note_id,) in home.db.execute(query, (revision,))]


def id_at(home: Home, path: Path) -> str | None:
    """The id of the note that was last seen in a file."""
    relative = path.relative_to(home.vault).as_posix()
    return next(
        (row[0] for row in home.db.execute("SELECT id FROM known_notes WHERE path = ?", (relative,))), None
    )


def grants(note: Note) -> dict[str, str]:
    """Hashes of what a note does beyond being recalled, by the name that the user knows it under."""
    is_heard = note.status == "active" and not note.muted
    in_brief: tuple[object, ...] = (
        note.pinned,
        note.type,
        note.project,
        note.title,
        note.description,
        note.body,
    )
    in_brief += (note.rule,) if note.rule else ()  # older ledgers hold hashes without it
    parts = {
        "its triggers": "\n".join(note.triggers) if is_heard else "",
        "its checks": "\n".join(note.checks) if is_heard else "",
        "its guard": "\n".join(note.guard) if is_heard else "",
        "its audience": "\n".join(note.audience),
        "what the brief can say": json.dumps(in_brief) if is_heard and note.vouched else "",
        "whether it waits for review": "yes" if note.status == "proposed" else "",
    }
    return {name: digest(text) for name, text in parts.items() if text}


def confirmed_audience(home: Home, note_id: str) -> tuple[str, ...]:
    """The groups that a note may go to. One typed into the file counts only once it is confirmed."""
    row = known(home, note_id)
    return tuple(json.loads(row["confirmed_audience"])) if row else ()


def untrack(home: Home, note_id: str, burial: Burial | None = None) -> None:
    """Note that a file is gone, with a tombstone if it must not come back by itself."""
    row = known(home, note_id)
    with home.transaction() as db:
        db.execute("DELETE FROM known_notes WHERE id = ?", (note_id,))
        db.execute("DELETE FROM found_notes WHERE note = ?", (note_id,))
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


def citing(home: Home, session: str) -> set[str]:
    """The known notes whose sources may name a session."""
    return {
        note for (note,) in home.db.execute("SELECT id FROM known_notes WHERE instr(turns, ?)", (session,))
    }


def cited_sessions(home: Home) -> set[str]:
    """The sessions that the known notes name as sources."""
    return {
        session
        for (turns,) in home.db.execute("SELECT turns FROM known_notes")
        for session, _ in json.loads(turns)
    }


def unbury_source(home: Home, note_id: str, session: str) -> None:
    """Let a source teach a deleted note again."""
    with home.transaction() as db:
        db.execute("DELETE FROM buried_turns WHERE session = ? AND note = ?", (session, note_id))


def drop_tombstone(home: Home, note_id: str) -> None:
    """Keep no record that a note is gone."""
    with home.transaction() as db:
        db.execute("DELETE FROM tombstones WHERE note = ?", (note_id,))
