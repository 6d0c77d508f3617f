"""Notes as one member may see them: the changes since a cursor, or chosen ones."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from afterword.team.protocol import MAX_BATCH, Cursor, Identity, SyncReply, TeamNote
from afterword.team.server import audiences, audit
from afterword.team.server.audiences import Audience
from afterword.team.server.caller import Caller
from afterword.team.server.combine import Combined
from afterword.team.server.database import Database, get_fact, set_fact
from afterword.team.server.store import VISIBLE
from afterword.team.server.tables import Row, note_passages, notes


def pull(db: sa.Connection, identity: Identity, cursor: Cursor, encoder: str) -> SyncReply:
    """The next page of changes."""
    epoch, readable = get_fact(db, "epoch"), audiences.readable(db, identity)
    seen = cursor.positions if cursor.epoch == epoch else {}
    positions: dict[str, int] = {}
    rows: list[Row] = []
    for audience in readable:
        start = min(seen.get(audience.name, 0), audience.position)
        room = MAX_BATCH - len(rows)
        if room and start < audience.position:
            between = notes.c.position.between(start + 1, audience.position)
            query = sa.select(notes).where(notes.c.audience == audience.id, between)
            page = db.execute(query.order_by(notes.c.position).limit(room)).all()
            start = page[-1].position if len(page) == room else audience.position
            rows += page
        positions[audience.name] = start
    visible = [row for row in rows if row.state in VISIBLE]
    with_vectors = bool(visible and encoder) and encoder == get_fact(db, "encoder")
    return SyncReply(
        identity=identity,
        epoch=epoch,
        notes=team_notes(db, visible, readable, with_vectors=with_vectors),
        gone=[row.key for row in rows if row.state not in VISIBLE],
        positions=positions,
        remaining=sum(audience.position - positions[audience.name] for audience in readable),
    )


def new_epoch(db: sa.Connection) -> str:
    """Void every cursor, since positions after a restored backup will be used again."""
    set_fact(db, "epoch", epoch := secrets.token_hex(8))
    audit.record(db, audit.OPERATOR, "restored")
    return epoch


def fetch(database: Database, caller: Caller, key: str) -> TeamNote | None:
    """One note, or the note that it was merged into. A hidden note and a missing one look the same."""
    with database.write() as db:
        found = _by_key(db, audiences.readable(db, caller), key) if key.isprintable() else None
        if found:
            audit.record(db, caller, "fetch", found.key)
    return found


def _by_key(db: sa.Connection, readable: Sequence[Audience], key: str) -> TeamNote | None:
    row = db.execute(sa.select(notes).where(notes.c.key == key, _within(readable))).first()
    if row and row.state == "merged":
        row = db.execute(sa.select(notes).where(notes.c.id == row.target)).first()
    return team_notes(db, [row], readable)[0] if row and row.state in VISIBLE else None


def team_notes(
    db: sa.Connection, rows: Sequence[Row], readable: Sequence[Audience], *, with_vectors: bool = False
) -> list[TeamNote]:
    """Visible rows as notes. Links to what the reader may not see are left out."""
    if not rows:
        return []
    names = {audience.id: audience.name for audience in readable}
    links = {row.id: json.loads(row.links or "[]") for row in rows}
    open_links = _visible_keys(db, (key for keys in links.values() for key in keys), readable)
    disputes = _disputes(db, rows)
    passages = sa.select(note_passages).where(note_passages.c.note.in_(links))
    vectors = {row.note: json.loads(row.vectors) for row in db.execute(passages)} if with_vectors else {}
    return [
        TeamNote(
            key=row.key,
            audience=names[row.audience],
            content=(shown := Combined.shown(row)).content,
            history="\n".join(filter(None, (shown.history, *shown.originals))),
            parts=shown.parts,
            muted=row.move == "skip",
            conflicts_with=tuple(disputes[row.id]),
            related=tuple(key for key in links[row.id] if key in open_links),
            vectors=vectors.get(row.id),
        )
        for row in rows
    ]


def _within(readable: Sequence[Audience]) -> sa.ColumnElement[bool]:
    return notes.c.audience.in_([audience.id for audience in readable])


def _visible_keys(db: sa.Connection, keys: Iterable[str], readable: Sequence[Audience]) -> set[str]:
    query = sa.select(notes.c.key).where(notes.c.key.in_(keys), notes.c.state.in_(VISIBLE), _within(readable))
    return set(db.scalars(query))


def _disputes(db: sa.Connection, rows: Sequence[Row]) -> dict[int, list[str]]:
    """The keys of the notes that contradict each of these. Both of a pair have the same audience."""
    older = notes.alias()
    pairs = sa.select(notes.c.id, notes.c.key, older.c.id, older.c.key).join(
        older, older.c.id == notes.c.target
    )
    targets = [*(row.id for row in rows), *(row.target for row in rows if row.target)]
    found = defaultdict(list)
    for one, one_key, other, other_key in db.execute(
        pairs.where(notes.c.move == "conflict", notes.c.target.in_(targets)).order_by(notes.c.id)
    ):
        found[one].append(other_key)
        found[other].append(one_key)
    return found
