"""Reading and reversing the merge's moves. This is for the operator: no route serves it."""

from dataclasses import dataclass, replace
from typing import Self

import sqlalchemy as sa

from afterword.home.errors import ChangedError, NotFoundError
from afterword.team.server import audiences, audit, store
from afterword.team.server.combine import Combined
from afterword.team.server.tables import Row, journal, notes


@dataclass(frozen=True)
class Line:
    """One move. Titles are looked up when it is read, so a withdrawn note has none."""

    entry: int | None
    run: str
    move: str
    note: str
    title: str
    target: str | None
    target_title: str
    undone: bool = False

    @classmethod
    def of(cls, entry: int | None, run: str, move: str, note: Row, target: Row | None) -> Self:
        """The line for a move between two stored notes."""
        return cls(entry, run, move, note.key, _title(note), target.key if target else None, _title(target))


def lines(db: sa.Connection, limit: int, run: str | None = None) -> list[Line]:
    """The latest moves, oldest first."""
    query = sa.select(journal).order_by(journal.c.id.desc()).limit(limit)
    entries = db.execute(query.where(journal.c.run == run) if run else query).all()
    return [
        replace(
            Line.of(
                e.id, e.run, e.move, store.load(db, e.note), store.load(db, e.target) if e.target else None
            ),
            undone=e.undone,
        )
        for e in reversed(entries)
    ]


def undo(db: sa.Connection, what: str) -> int:
    """Take back one entry or a whole run, and return the number of moves. Each note then stands alone."""
    is_entry = what.isascii() and what.isdecimal() and len(what) < 18
    chosen = journal.c.id == int(what) if is_entry else journal.c.run == what
    query = sa.select(journal, notes.c.audience).join(notes, notes.c.id == journal.c.note).where(chosen)
    entries = db.execute(query.order_by(journal.c.id.desc())).all()
    if not entries:
        raise NotFoundError(f"There is no entry or run {what!r}; `afterword server log` shows them.")
    audiences.lock(db, *{entry.audience for entry in entries})
    undone = sum(_undo(db, entry) for entry in entries if entry.move != "add")
    if not undone:
        raise ChangedError(
            f"Nothing of {what} is left to undo (it only added notes, or they have changed since); "
            "`afterword server log` shows other moves."
        )
    audit.record(db, audit.OPERATOR, "undo", what)
    return undone


def _undo(db: sa.Connection, entry: Row) -> bool:
    row = store.load(db, entry.note)
    if row.entry != entry.id:
        return False
    if row.state == "merged":
        store.detach(db, row.id)
        store.publish(db, row, Combined.alone(row), **store.UNDECIDED, state="settled")
    else:
        store.change(db, row, entry=None, move=None, target=None)
        if row.target:
            store.change(db, store.load(db, row.target))
    db.execute(journal.update().where(journal.c.id == entry.id).values(undone=True))
    return True


def _title(row: Row | None) -> str:
    return Combined.alone(row).content.title if row and row.content else ""
