"""Changing stored notes. The caller holds the lock of each audience that is touched."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from afterword.team.server import audiences, keywords
from afterword.team.server.combine import Combined, Wording
from afterword.team.server.tables import Row, note_passages, note_vectors, notes

VISIBLE = ("pending", "settled")
"""A note is read from the moment it is pushed. Once merged, it is read as part of another."""

UNDECIDED: dict[str, Any] = dict.fromkeys(("entry", "move", "target", "wording", "links", "shown"))


def load(db: sa.Connection, note_id: int) -> Row:
    """A note's row as it is now."""
    return db.execute(sa.select(notes).where(notes.c.id == note_id)).one()


def change(db: sa.Connection, row: Row, **values: Any) -> None:
    """Update a note, so that mirrors fetch it again. For a change of text or visibility, use `publish`."""
    position = audiences.advance(db, row.audience)[0]
    if values.get("state") == "pending":
        values["pushed"] = position
    db.execute(notes.update().where(notes.c.id == row.id).values(**values, position=position))


def publish(db: sa.Connection, row: Row, shown: Combined | None, /, **values: Any) -> None:
    """Update a note whose readers now see `shown`, or nothing, and drop all that its old text left."""
    searchable = shown is not None and not shown.content.skill
    stored = shown.model_dump_json() if shown and len(shown.parts) > 1 else None
    change(db, row, **{**values, "shown": stored, "needs_vectors": searchable})
    for table in (note_vectors, note_passages):
        db.execute(table.delete().where(table.c.note == row.id))
    keywords.remove(db, row.id)
    if shown and searchable:
        keywords.add(db, [(row.id, row.audience, shown.content)])


def show_combined(db: sa.Connection, row: Row, shown: Combined) -> None:
    """Store a note's new combined form. If its words are the same, its vectors and terms stay."""
    if shown.content.digest() == Combined.shown(row).content.digest():
        change(db, row, shown=shown.model_dump_json() if len(shown.parts) > 1 else None)
    else:
        publish(db, row, shown)


def withdraw(db: sa.Connection, note_id: int) -> None:
    """Remove all of a note's text. The row stays, to tell mirrors."""
    row = detach(db, note_id)
    publish(db, row, None, **UNDECIDED, state="withdrawn", content=None, project="")


def detach(db: sa.Connection, note_id: int) -> Row:
    """Take back every move that rested on this note, which the caller is about to change.

    Notes that were merged after it go back to standing alone, until the next merge places them again.
    """
    row = load(db, note_id)
    if row.state == "merged":
        head, parts = load(db, row.target), _dependants(db, row.target)
        shown = Combined.alone(head)
        for part in (part for part in parts if part.state == "merged" and part.entry < row.entry):
            wording = Wording.model_validate_json(part.wording) if part.wording else None
            shown = shown.plus(Combined.alone(part), part.move, wording)
        show_combined(db, head, shown)
        _reopen(db, [part for part in parts if part.entry > row.entry])
    elif row.state == "settled":
        _reopen(db, _dependants(db, row.id))
        if row.move == "conflict":
            change(db, load(db, row.target))  # which is no longer disputed
    return row


def _dependants(db: sa.Connection, note_id: int) -> Sequence[Row]:
    return db.execute(sa.select(notes).where(notes.c.target == note_id).order_by(notes.c.entry)).all()


def _reopen(db: sa.Connection, rows: Sequence[Row]) -> None:
    queue = list(rows)
    for row in queue:
        if row.state == "settled":  # it contradicted the note, and others may rest on it in turn
            queue += _dependants(db, row.id)
            change(db, load(db, row.target))
        publish(db, row, Combined.alone(row), **UNDECIDED, state="pending")
