"""Giving passages their vectors, in short batches that leave the index free for others."""

import random
import sqlite3
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from afterword.models.encoder.embedding import Embedder
from afterword.store.index.captured import questions
from afterword.store.index.database import Database, get_meta, set_meta, tick
from afterword.store.index.exchange import pack
from afterword.store.index.passages import passages
from afterword.store.index.records import note_with_key

_BATCH = 32
_QUEUE_HEAD = 8 * _BATCH
_FEW = 200  # waiting passages that are not worth loading a second graph for


class _Waiting(NamedTuple):
    text: str
    may_skim: bool


def embed_pending(
    database: Database,
    encoder: Embedder,
    limit: int | None,
    seconds: float | None,
    threads: int,
    progress: Callable[[int, int], None] | None,
    skim_above: int,
) -> int:
    """Embed waiting passages until there are none or a bound is reached, and say how many.

    In an index of more than `skim_above` passages, a folder's notes are skimmed after their first passage,
    which is the one that most prompts find. 0 turns that off.
    """
    deadline = None if seconds is None else time.monotonic() + seconds
    keep(database, encoder.id, {})
    with database.reading() as db:
        is_large = skim_above > 0 and _has_more(db, "passages", skim_above)
        is_bulk = (limit is None or limit > _FEW) and _has_more(db, "passages WHERE filled IS NULL", _FEW)
    skim = encoder.skim if is_large and is_bulk else encoder.embed
    done = 0
    with ThreadPoolExecutor(threads) as pool:
        while limit is None or done < limit:
            size = _BATCH * threads if limit is None else min(_BATCH * threads, limit - done)
            with database.reading() as db:
                texts = _next_texts(database, db, size, at_random=done > 0)
                waiting = count_pending(db) if progress else 0
            if not texts:
                break
            if progress:
                progress(done, done + waiting)
            packed = pool.map(
                lambda each: pack((skim if each.may_skim else encoder.embed)(each.text)),
                texts.values(),
            )
            keep(database, encoder.id, dict(zip(texts, packed, strict=True)))
            done += len(texts)
            if deadline is not None and time.monotonic() >= deadline:
                break
    return done


def keep(database: Database, model: str, vectors: Mapping[str, bytes]) -> None:
    """Store a model's vectors by passage digest. Those of any other model are dropped first."""
    with database.writing() as db:
        if get_meta(db, "model") != model:
            db.execute("DELETE FROM vectors")
            db.execute("UPDATE passages SET filled = NULL WHERE filled")
            set_meta(db, "model", model)
        if vectors:
            now = tick(db)
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors.items())
            query = (
                "UPDATE passages INDEXED BY passages_by_digest SET filled = ? "
                "WHERE digest = ? AND filled IS NULL"
            )
            db.executemany(query, [(now, digest) for digest in vectors])


def count_pending(db: sqlite3.Connection) -> int:
    """How many passages wait for a vector."""
    count: int = db.execute("SELECT count(*) FROM passages WHERE filled IS NULL").fetchone()[0]
    return count


def _has_more(db: sqlite3.Connection, rows: str, count: int) -> bool:
    return db.execute(f"SELECT 1 FROM {rows} LIMIT 1 OFFSET ?", (count,)).fetchone() is not None


def _next_texts(
    database: Database, db: sqlite3.Connection, size: int, *, at_random: bool
) -> dict[str, _Waiting]:
    query = "SELECT key, digest FROM passages WHERE filled IS NULL ORDER BY turn, key DESC LIMIT ?"
    rows = db.execute(query, (max(size, _QUEUE_HEAD),)).fetchall()
    # Drawing from near the head lets `afterword index` and the worker share the queue without a lock.
    rows = random.sample(rows, min(size, len(rows))) if at_random else rows[:size]
    texts: dict[str, _Waiting] = {}
    for key in {row["key"] for row in rows}:
        note = note_with_key(db, key)
        for passage in [*passages(note), *questions(note).values()]:
            texts[passage.digest] = _Waiting(passage.text, note.place == "folder" and passage.start > 0)
    if any(row["digest"] not in texts for row in rows):
        raise database.condemn("a passage no longer matches its note")
    return {row["digest"]: texts[row["digest"]] for row in rows}
