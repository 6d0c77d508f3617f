"""Keyword search over archived turns.

The index is a cache. It is kept apart from that of the notes because SQLite can erase a turn in place.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.hosts.transcripts.turn import Origin, Role, Turn, clip
from afterword.store.archive import catalogue, files
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line, well_formed

IN_SCOPE = "(? OR project IS NULL OR project IN (SELECT value FROM json_each(?)))"

_FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS indexed (session TEXT PRIMARY KEY, turns INTEGER);
CREATE TABLE IF NOT EXISTS places (id INTEGER PRIMARY KEY, session, turn, role, origin, time, project);
CREATE INDEX IF NOT EXISTS places_by_session ON places (session);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, pieces, tokenize = 'porter unicode61 remove_diacritics 2'
);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
_OUTPUT_INDEXED = 4_000
_MOST_TERMS = 64
_EXCERPT = 400
_UNSPACED = lazy_pattern("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+")
_WORD = lazy_pattern(r"[^\W_]+")


@dataclass(frozen=True)
class TurnHit:
    """A turn that matches a query."""

    session: str
    turn: int
    role: Role
    origin: Origin
    time: str
    project: str | None
    excerpt: str
    score: float


def scope_values(scope: Scope) -> tuple[bool, str]:
    """The two values that `IN_SCOPE` takes."""
    return scope.everywhere, json.dumps(sorted(scope.names))


def search(home: Home, query: str, scope: Scope, limit: int) -> list[TurnHit]:
    """The best turns. What was said counts for more than what a tool printed."""
    query = well_formed(query[:10_000]).lower()
    words = _WORD.findall(_UNSPACED.sub(" ", query)) + _pairs(query)
    terms = list(dict.fromkeys(words))[:_MOST_TERMS]
    if not terms:
        return []
    if home.is_writable():
        catalogue.recover(home)
    try:
        return _search(home, terms, scope, limit)
    except sqlite3.DatabaseError:
        discard(home)
        return _search(home, terms, scope, limit)


def update(home: Home, keys: Sequence[str] = ()) -> None:
    """Index the turns that were archived since the last time, in these sessions or in all."""
    try:
        with _index(home, keys):
            pass
    except sqlite3.DatabaseError:
        discard(home)


def drop(home: Home, key: str) -> None:
    """Remove every byte of a session from the index. What is left of it is indexed again on next use."""
    try:
        with home.lock("archive"), closing(_connect(home)) as db, db:
            if db.execute("DELETE FROM indexed WHERE session = ?", (key,)).rowcount:
                db.execute(
                    "DELETE FROM words WHERE rowid IN (SELECT id FROM places WHERE session = ?)", (key,)
                )
                db.execute("DELETE FROM places WHERE session = ?", (key,))
                db.execute("INSERT INTO words (words) VALUES ('optimize')")  # old segments hold the terms
    except sqlite3.DatabaseError:
        discard(home)


def discard(home: Home) -> None:
    """Throw the whole index away."""
    with home.lock("archive"):
        for path in home.index.glob("transcripts.db*"):
            path.unlink(missing_ok=True)


def _search(home: Home, terms: list[str], scope: Scope, limit: int) -> list[TurnHit]:
    with _index(home) as db:
        best = db.execute(
            "SELECT id, session, turn, role, origin, time, project, "
            "-bm25(words) * iif(role = 'tool', 0.6, 1) AS score FROM words JOIN places ON id = words.rowid "
            f"WHERE words MATCH ? AND {IN_SCOPE} ORDER BY score DESC, time DESC LIMIT ?",
            (" OR ".join(f'"{term}"' for term in terms), *scope_values(scope), max(limit, 0)),
        ).fetchall()
        hits = []
        for row, session, turn, role, origin, time, project, score in best:
            (text,) = db.execute("SELECT text FROM words WHERE rowid = ?", (row,)).fetchone()
            hits.append(TurnHit(session, turn, role, origin, time, project, _excerpt(text, terms), score))
        return hits


def _connect(home: Home) -> sqlite3.Connection:
    path = home.index / "transcripts.db"
    if home.is_writable():
        home.index.mkdir(exist_ok=True)
        db = sqlite3.connect(path, timeout=30)
    elif path.exists():
        return sqlite3.connect(f"{path.as_uri()}?mode=ro", timeout=30, uri=True)
    else:
        db = sqlite3.connect(":memory:")
    try:
        db.executescript("PRAGMA secure_delete = ON; PRAGMA synchronous = OFF;")
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, _FORMAT):
            raise sqlite3.DatabaseError("the index is from another release")
        if not version:
            db.executescript(_SCHEMA)
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db


@contextmanager
def _index(home: Home, keys: Sequence[str] = ()) -> Iterator[sqlite3.Connection]:
    with closing(_connect(home)) as db:
        for key in (keys or _outdated(home, db)) if home.is_writable() else ():
            with home.lock("archive"), db:
                _add_session(home, db, key)
        yield db


def _outdated(home: Home, db: sqlite3.Connection) -> list[str]:
    indexed = dict(db.execute("SELECT session, turns FROM indexed"))
    return [
        key for key, turns in home.db.execute("SELECT key, turns FROM sessions") if indexed.get(key) != turns
    ]


def _add_session(home: Home, db: sqlite3.Connection, key: str) -> None:
    session = catalogue.find(home, key)
    if session is None:
        return
    (done,) = db.execute("SELECT coalesce(max(turns), 0) FROM indexed WHERE session = ?", (key,)).fetchone()
    for turn in files.read_turns(files.path_of(home, key), done):
        if done < turn.number <= session.turns and (text := _searchable(turn)):
            place = (key, turn.number, turn.role, turn.origin, turn.time or session.started, session.project)
            row = db.execute("INSERT INTO places VALUES (NULL, ?, ?, ?, ?, ?, ?)", place).lastrowid
            db.execute("INSERT INTO words (rowid, text, pieces) VALUES (?, ?, ?)", (row, text, _pieces(text)))
    db.execute("INSERT OR REPLACE INTO indexed VALUES (?, ?)", (key, session.turns))


def _searchable(turn: Turn) -> str:
    if turn.role != "tool":
        return turn.text
    return f"{clip(turn.command, 1000)}\n{clip(turn.text, _OUTPUT_INDEXED)}".strip()


def _pairs(text: str) -> list[str]:
    return [run[i : i + 2] for run in _UNSPACED.findall(text) for i in range(max(len(run) - 1, 1))]


def _pieces(text: str) -> str:
    """What the tokenizer cannot find in scripts without spaces: their words, and Latin ones among them."""
    pairs = _pairs(text)
    return " ".join([*pairs, _UNSPACED.sub(" ", text)]) if pairs else ""


def _excerpt(text: str, terms: list[str]) -> str:
    lowered = text.lower()
    found = [(lowered.find(term), len(term)) for term in terms if term in lowered]
    starts = [max(at - _EXCERPT // 4, 0) for at, _ in found] or [0]
    start = max(starts, key=lambda start: sum(size for at, size in found if start <= at < start + _EXCERPT))
    return "…" * (start > 0) + one_line(text[start : start + 2 * _EXCERPT], _EXCERPT)
