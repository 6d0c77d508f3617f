"""Embedding notes, and finding the nearest ones inside the database.

A search never filters the results of one shared index, which would starve a small group. Small audiences
are scanned exactly, and in PostgreSQL each large one has an HNSW index of its own.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa
from pgvector.sqlalchemy import HALFVEC

from afterword.models.encoder.embedding import Floats
from afterword.store.index.exchange import embed_note
from afterword.store.vault.parse import parse_note
from afterword.team.markdown import to_markdown
from afterword.team.server import audiences, store, work_queue
from afterword.team.server.audiences import Audience
from afterword.team.server.combine import Combined
from afterword.team.server.context import Server
from afterword.team.server.database import Database, is_sqlite
from afterword.team.server.tables import Row, facts, note_passages, note_vectors, notes
from afterword.team.server.tables import audiences as audience_table

INDEX_FROM = 500
"""Notes in an audience. Below this, a scan is as quick as an index."""
_BATCH = 50
_BUILDER_LOCK = 0x41465745


def embed_pending(server: Server, progress: Callable[[int, int], object] = lambda *_: None) -> int:
    """Embed the notes that have no vectors and say how many, then index audiences that have grown large."""
    if server.encoder is None:
        return 0
    done, total = 0, work_queue.count(server.database, notes.c.needs_vectors)

    def step(audience: int) -> bool:
        nonlocal done
        with server.database.read() as db:
            due = sa.select(notes).where(notes.c.audience == audience, notes.c.needs_vectors)
            rows = db.execute(due.order_by(notes.c.id).limit(_BATCH)).all()
        embed(server, rows)
        done += len(rows)
        progress(done, max(done, total))
        return bool(rows)

    work_queue.work_through(server.database, notes.c.needs_vectors, step)
    build_indexes(server.database, server.encoder.dimensions)
    return done


def embed(server: Server, rows: Sequence[Row]) -> None:
    """Embed notes of one audience. One that changes meanwhile is left for the next round."""
    if server.encoder is None or not rows:
        return
    found = {}
    for row in rows:
        # Read back as a mirror will read it, since a vector is filed under its passage's exact text.
        note = parse_note(to_markdown(Combined.shown(row).content, row.key), Path(f"{row.key}.md"))
        vectors = embed_note(server.encoder, note)
        found[row.id, row.position] = (vectors.matrix()[0], json.dumps(vectors.to_json()).encode())
    audience = rows[0].audience
    with server.database.write() as db:
        audiences.lock(db, audience)
        now = sa.select(notes.c.id, notes.c.position).where(notes.c.id.in_([row.id for row in rows]))
        ready = {number: found[number, at] for number, at in db.execute(now) if (number, at) in found}
        if not ready:
            return
        db.execute(
            note_vectors.insert(),
            [{"note": n, "audience": audience, "embedding": _stored(db, v)} for n, (v, _) in ready.items()],
        )
        db.execute(note_passages.insert(), [{"note": n, "vectors": v} for n, (_, v) in ready.items()])
        done = notes.update().where(notes.c.id == sa.bindparam("number"))
        db.execute(
            done.values(needs_vectors=False, position=sa.bindparam("at")),
            [
                {"number": n, "at": at}
                for n, at in zip(ready, audiences.advance(db, audience, len(ready)), strict=True)
            ],
        )


def vector_of(db: sa.Connection, note_id: int) -> Floats | None:
    """The vector that a note is found by, if it has one yet."""
    stored = db.scalar(sa.select(note_vectors.c.embedding).where(note_vectors.c.note == note_id))
    if stored is None:
        return None
    return np.frombuffer(stored, np.float32) if is_sqlite(db) else np.array(stored, np.float32)


def nearest(
    db: sa.Connection,
    vector: Floats,
    among: Sequence[Audience],
    only: sa.ColumnElement[bool] | None,
    limit: int,
) -> dict[int, float]:
    """The notes of these audiences that are nearest to a vector, best first, with their cosines."""
    distance = _distance(db, vector)
    query = sa.select(note_vectors.c.note, distance.label("distance")).order_by("distance").limit(limit)
    if only is not None:
        query = query.join(notes).where(only)
    found: list[Row] = []
    if small := [audience.id for audience in among if not audience.indexed]:
        found += db.execute(query.where(note_vectors.c.audience.in_(small)))
    if large := [audience.id for audience in among if audience.indexed]:
        # Without the last setting, a selective `only` makes the planner sort the whole audience.
        db.exec_driver_sql(
            "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.max_scan_tuples = 2000; "
            "SET LOCAL hnsw.ef_search = 100; SET LOCAL jit = off; SET LOCAL enable_sort = off"
        )
        for audience_id in large:
            found += db.execute(query.where(note_vectors.c.audience == audience_id))
        db.exec_driver_sql("SET LOCAL enable_sort = on")
    return {row.note: 1 - row.distance for row in sorted(found, key=lambda row: row.distance)[:limit]}


def cosines(db: sa.Connection, vector: Floats, note_ids: Sequence[int]) -> dict[int, float]:
    """The cosine of each of these notes that has a vector."""
    query = sa.select(note_vectors.c.note, _distance(db, vector)).where(note_vectors.c.note.in_(note_ids))
    return {note_id: 1 - distance for note_id, distance in db.execute(query)}


def discard_all(database: Database) -> None:
    """Drop all vectors, so that they are made again by whichever encoder comes next."""
    with database.write() as db:
        everything = list(db.scalars(sa.select(audience_table.c.id)))
        audiences.lock(db, *everything)
        for audience_id in everything:
            db.exec_driver_sql(f"DROP INDEX IF EXISTS note_vectors_of_{audience_id}")
        db.execute(audience_table.update().values(indexed=False))
        had_vectors = notes.c.id.in_(sa.select(note_vectors.c.note))
        db.execute(
            notes.update().where(had_vectors, notes.c.state.in_(store.VISIBLE)).values(needs_vectors=True)
        )
        for table in (note_vectors, note_passages):
            db.execute(table.delete())
        db.execute(facts.delete().where(facts.c.name == "encoder"))


def _stored(db: sa.Connection, vector: Floats) -> object:
    return vector.astype(np.float32).tobytes() if is_sqlite(db) else vector


def _distance(db: sa.Connection, vector: Floats) -> sa.ColumnElement[Any]:
    if is_sqlite(db):
        return sa.func.cosine_distance(note_vectors.c.embedding, _stored(db, vector))
    kind = HALFVEC(len(vector))  # the column has no fixed length, since the encoder is a setting
    return sa.cast(note_vectors.c.embedding, kind).op("<=>", return_type=sa.Float)(sa.cast(vector, kind))


def build_indexes(database: Database, dimensions: int) -> None:
    """Give each large audience in PostgreSQL an index, while searches and pushes go on."""
    if database.file:
        return
    enough = sa.select(note_vectors.c.note).where(note_vectors.c.audience == audience_table.c.id)
    grown = sa.select(audience_table.c.id).where(
        ~audience_table.c.indexed, enough.offset(INDEX_FROM).exists()
    )
    with database.read() as db:
        db.execution_options(isolation_level="AUTOCOMMIT")  # which CONCURRENTLY needs
        if not db.scalar(sa.select(sa.func.pg_try_advisory_lock(_BUILDER_LOCK))):
            return
        try:
            for number in db.scalars(grown).all():
                db.exec_driver_sql(
                    f"DROP INDEX CONCURRENTLY IF EXISTS note_vectors_of_{number}"
                )  # half built
                db.exec_driver_sql(
                    f"CREATE INDEX CONCURRENTLY note_vectors_of_{number} ON note_vectors "
                    f"USING hnsw ((embedding::halfvec({dimensions})) halfvec_cosine_ops) "
                    f"WHERE audience = {number}"
                )
                db.execute(audience_table.update().where(audience_table.c.id == number).values(indexed=True))
        finally:
            db.execute(sa.select(sa.func.pg_advisory_unlock(_BUILDER_LOCK)))
