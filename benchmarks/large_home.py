"""A home with a folder's notes many times over, made by copying rows, since indexing them would take days.

The schema, the files and the keyword index are real, and the service finds nothing to index again. Files
are hard links. In the copies' rows, terms that only one note has are respelt, so that the vocabulary grows
with the root of the size, as it does in real text. A copy's vector lies halfway between its original's and
a random passage's, which gives every prompt many more near misses than unrelated notes would.
"""

import os
import shutil
import sqlite3
from collections import Counter
from contextlib import closing
from math import isqrt
from pathlib import Path

import numpy as np

from afterword.home import Home
from afterword.home.files import stamp
from afterword.store.index import keywords
from afterword.store.index.database import get_meta, set_meta
from afterword.store.index.exchange import vectors_of
from afterword.store.index.index import Index
from afterword.store.index.space import unit
from afterword.store.vault.folders import add_folder
from afterword.store.vault.parse import id_from_path
from benchmarks.corpus import Corpus

RARE = "\x01"
DIGEST = "substr(digest, 1, 20) || printf('%04x', :copy)"


def multiplied(corpus: Corpus, root: Path, times: int) -> Home:
    """Build the home under `root`, unless that has been done."""
    home = Home(root / "home")
    if not (root / "built").exists():
        shutil.rmtree(root, ignore_errors=True)
        (root / "notes").mkdir(parents=True)
        home.require_writable()
        add_folder(home, root / "notes", "")
        Index(home).refresh()
        shutil.copytree(corpus.folder, root / "notes/0")
        for copy in range(1, times):
            shutil.copytree(root / "notes/0", root / f"notes/{copy}", copy_function=os.link)
        _fill_index(corpus, home, root / "notes", times)
        (root / "built").touch()
    return home


def _fill_index(corpus: Corpus, home: Home, folder: Path, times: int) -> None:
    def moved(path: bytes, copy: int) -> bytes:
        return os.fsencode(f"{folder}/{copy}") + path.removeprefix(source)

    source, dice = os.fsencode(corpus.folder), np.random.default_rng(0)
    with closing(sqlite3.connect(Index(home).database.file)) as db:
        db.row_factory = sqlite3.Row
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -2000000")
        db.execute("ATTACH ? AS small", (str(corpus.index.database.file),))
        db.create_function("moved", 2, moved)
        db.create_function("stamp_of", 1, stamp)
        db.create_function("id_of", 1, id_from_path)
        _mark_rare_terms(db)
        (step,) = db.execute("SELECT max(key) FROM small.notes").fetchone()
        real = db.execute("SELECT digest, data FROM small.vectors ORDER BY digest").fetchall()
        centre = corpus.index.matrix().space.centre
        centred = vectors_of([data for _, data in real]) - centre
        for copy in range(times):
            _copy_rows(db, {"copy": copy, "shift": copy * step, "ending": "q" * isqrt(copy)})
            mixed = unit(centred + dice.permutation(centred)) * np.linalg.norm(centred, axis=1, keepdims=True)
            vectors = ((mixed if copy else centred) + centre).astype("<f2")
            rows = (
                (f"{digest[:20]}{copy:04x}", data[:4] + vector.tobytes() + data[4 + vector.nbytes :])
                for (digest, data), vector in zip(real, vectors, strict=True)
            )
            db.executemany("INSERT INTO vectors VALUES (?, ?)", rows)
        set_meta(db, "model", corpus.index.model().id)
        set_meta(db, "generation", get_meta(db, "tick"))
        keywords.rebuild(home, db)
        db.commit()
        keywords.sweep(home, db)
        db.execute("PRAGMA main.journal_mode = WAL")


def _mark_rare_terms(db: sqlite3.Connection) -> None:
    """Make the table `marked`: `words`, with a mark after each term of the passages that one note has."""
    rows = db.execute("SELECT passages FROM small.words")
    holders = Counter(term for (lines,) in rows for term in set(lines.split()))

    def mark(lines: str) -> str:
        return "\n".join(
            " ".join(term + RARE * (holders[term] == 1) for term in line.split())
            for line in lines.split("\n")
        )

    db.create_function("mark", 1, mark)
    db.execute("CREATE TEMP TABLE marked AS SELECT *, mark(passages) AS lines FROM small.words")


def _copy_rows(db: sqlite3.Connection, values: dict[str, object]) -> None:
    def copy(table: str, source: str = "", **changed: str) -> None:
        changed["key"] = "key + :shift"
        names = [row["name"] for row in db.execute(f"PRAGMA main.table_info({table})")]
        columns = ", ".join(changed.get(name, name) for name in names)
        db.execute(f"INSERT INTO main.{table} SELECT {columns} FROM {source or f'small.{table}'}", values)

    path = "moved(path, :copy)"
    copy("notes", path=path, stamp=f"stamp_of({path})", id=f"id_of({path})")
    own_id = "(SELECT id FROM main.notes WHERE notes.key = texts.key + :shift)"
    copy("texts", fields=f"json_set(fields, '$.id', {own_id})")
    copy("words", "marked", passages=f"replace(lines, '{RARE}', :ending)")
    copy("labels")
    copy("passages", digest=DIGEST)
