"""Notes to rows and back, so that readers need neither the files nor a YAML parser."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from afterword.store.index import captured
from afterword.store.index.passages import Passage, passages
from afterword.store.repository.files import FOLDER, is_note_name
from afterword.store.vault.note import OFFERED_TO, Note, Source
from afterword.text.links import linked_names
from afterword.text.plain import well_formed
from afterword.text.terms import terms

NOTE_COLUMNS = "notes.path, texts.fields, texts.body, texts.history"
"""What `to_note` needs, from `notes JOIN texts USING (key)`."""

_LONGEST_EMBEDDED = 500  # passages; what follows in a longer note is found by keywords


class Words(NamedTuple):
    """A note's terms, separated by spaces."""

    title: str
    about: str
    """What the header says that the note is about: description, questions, tags and error codes."""
    passages: str
    """A line for each passage."""
    history: str


@dataclass(frozen=True)
class Record:
    """A file that has been read and analysed, which is the slow part and needs no lock."""

    note: Note
    root: str
    stamp: str
    modified: float
    passages: list[Passage]
    words: Words


def analyse(note: Note, root: str, stamp: str, modified: float) -> Record:
    """Work out all that the index keeps about a note."""
    found = passages(note) if note.status == "active" else []
    title = terms(" ".join([note.title, *note.aliases]))
    about = terms(
        " ".join([note.description, *note.asked_as, *note.tags, *note.errors, *note.guard, *note.files])
    )
    # In Obsidian a note goes by its file name, whatever its first heading says.
    about += [term for term in terms(re.sub("[-_]", " ", well_formed(note.path.stem))) if term not in title]
    lines = "\n".join(" ".join(terms(note.body[passage.start : passage.end])) for passage in found)
    words = Words(" ".join(title), " ".join(about), lines, " ".join(terms(note.history)))
    return Record(note, root, stamp, modified, found, words)


def put(db: sqlite3.Connection, record: Record, generation: int) -> int:
    """Store a record in place of any earlier one for its path, and give its key."""
    note = record.note
    row = {
        "key": remove(db, note.path),
        "path": os.fsencode(note.path),
        "root": record.root,
        "stamp": record.stamp,
        "modified": record.modified,
        "generation": generation,
        "project": well_formed(note.project) if note.project else None,
        "replaces": well_formed(str(note.extra.get("replaces_revision", ""))) if note.place == "team" else "",
        **{name: getattr(note, name) for name in ("id", "revision", "place", "status", "type", "title")},
        "pinned": note.pinned,
        "updated": note.updated or note.created,
        "outranked": note.review == "stand-in",
    }
    key = db.execute(f"INSERT INTO notes ({', '.join(row)}) VALUES (:{', :'.join(row)})", row).lastrowid
    assert key is not None
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (key, _fields(note), note.body, note.history))
    db.execute("INSERT INTO words VALUES (?, ?, ?, ?, ?)", (key, *record.words))
    db.executemany(
        "INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", [(*label, key) for label in _labels(note)]
    )
    db.executemany(
        "INSERT INTO passages VALUES (:key, :number, :start, :end, :digest, :turn, "
        "CASE WHEN :skip THEN 0 ELSE (SELECT :generation FROM vectors WHERE digest = :digest) END)",
        [
            {
                "key": key,
                "number": number,
                "start": passage.start,
                "end": passage.end,
                "digest": passage.digest,
                "turn": 0 if note.place in ("vault", "repository") and number < 8 else number + 1,
                "skip": number >= _LONGEST_EMBEDDED,
                "generation": generation,
            }
            for number, passage in [*enumerate(record.passages), *captured.questions(note).items()]
        ],
    )
    _pair_copies(db, note.id)
    return key


def key_of(db: sqlite3.Connection, path: Path) -> int | None:
    """The key of the note at a path, which lasts through edits."""
    row = db.execute("SELECT key FROM notes WHERE path = ?", (os.fsencode(path),)).fetchone()
    return row["key"] if row else None


def remove(db: sqlite3.Connection, path: Path) -> int | None:
    """Delete a path's rows, and give the key that they had."""
    row = db.execute("SELECT key, id FROM notes WHERE path = ?", (os.fsencode(path),)).fetchone()
    if row is None:
        return None
    db.execute("DELETE FROM notes WHERE key = ?", (row["key"],))
    _pair_copies(db, row["id"])
    key: int = row["key"]
    return key


def to_note(row: sqlite3.Row) -> Note:
    """The note in a row of `NOTE_COLUMNS`."""
    stored = json.loads(row["fields"]).items()
    fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stored}
    fields["sources"] = tuple(Source(*source) for source in fields.get("sources", ()))
    return Note(path=Path(os.fsdecode(row["path"])), body=row["body"], history=row["history"], **fields)


def note_with_key(db: sqlite3.Connection, key: int) -> Note:
    """The note that has a key in this view."""
    query = f"SELECT {NOTE_COLUMNS} FROM notes JOIN texts USING (key) WHERE key = ?"
    return to_note(db.execute(query, (key,)).fetchone())


def link_name(text: str) -> str:
    """A wikilink's target, a title or a file name, as they are compared."""
    return well_formed(text).strip().casefold().removesuffix(".md")


def _fields(note: Note) -> str:
    fields = {name: value for name, value in vars(note).items() if name not in ("path", "body", "history")}
    fields["sources"] = [(source.session, source.turn, source.quote) for source in note.sources]
    return json.dumps(
        {name: value for name, value in fields.items() if value or name == "title"}, default=str
    )


def _labels(note: Note) -> Iterator[tuple[str, str | bytes]]:
    yield from (("guard", guard) for guard in note.guard)
    yield from (("file", name) for name in map(captured.file_name, note.files) if name)
    if captured.is_captured(note):
        yield "field", "captured"
        yield from (("occasion", verb) for verb in captured.occasions(captured.accounts_of(note)))
    yield from (("error", code.casefold()) for code in note.errors)
    hidden = {Path(os.path.expanduser(path)) for path in note.supersedes if "\0" not in path} - {note.path}
    yield from (("supersedes", os.fsencode(path)) for path in hidden)
    yield from (
        ("corrects", path.name) for path in hidden if path.parent.match(FOLDER) and is_note_name(path.name)
    )
    yield from (("name", link_name(name)) for name in (note.path.stem, note.title, *note.aliases))
    yield from (("link", link_name(name)) for name in linked_names(note.body))
    fields = ("errors", "files", "stale", "triggers", "checks")
    yield from (("field", name) for name in fields if getattr(note, name))
    yield from (("field", name) for name in [OFFERED_TO] if name in note.extra)
    if note.place == "repository":
        yield "worktree", note.worktree
        yield "repository_file", note.path.name
        if note.copy_of:
            yield ("replaces" if note.approved else "ahead_of") if note.is_ahead else "copy_of", note.copy_of


def _pair_copies(db: sqlite3.Connection, note_id: str) -> None:
    """Decide which of a vault note and its team copies is seen."""
    rows = db.execute(
        "SELECT * FROM notes WHERE id = ? AND place IN ('vault', 'team')", (note_id,)
    ).fetchall()
    own = {row["revision"] for row in rows if row["place"] == "vault"}
    active = {row["revision"] for row in rows if row["place"] == "vault" and row["status"] == "active"}
    replaced = active & {row["replaces"] for row in rows if row["status"] == "active"}
    for row in rows:
        shadowed = row["place"] == "team" and bool(own)
        outranked = (
            row["replaces"] not in replaced
            if shadowed
            else row["place"] == "vault" and row["revision"] in replaced
        )
        if (shadowed, outranked) != (row["shadowed"], row["outranked"]):
            db.execute(
                "UPDATE notes SET shadowed = ?, outranked = ? WHERE key = ?",
                (shadowed, outranked, row["key"]),
            )
