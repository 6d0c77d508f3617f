"""The inverted index, in tantivy. It is made from the `words` table, and can be made again in seconds."""

import json
import os
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from afterword.home import Home
from afterword.home.errors import StorageError
from afterword.store.index.database import IndexDamagedError, get_meta, set_meta
from afterword.store.index.selection import LeftOut, Selection

_HEAP_BYTES = 60_000_000
_TITLE_REPEATS, _ABOUT_REPEATS = 3, 2
_MOST_REMEMBERED = 20_000
_FEW = 50  # so many notes can be left out after the search; more need a filter, which is slower
_ROWS = "SELECT words.*, project, place, type FROM words JOIN notes USING (key) WHERE status = 'active'"


class Keywords:
    """Searches one state of the index."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self._searcher = searcher
        self.size: int = searcher.num_docs
        self._frequencies: dict[str, int] = {}

    def frequency(self, term: str) -> int:
        """How many notes hold a term."""
        if (count := self._frequencies.get(term)) is None:
            if len(self._frequencies) > _MOST_REMEMBERED:
                self._frequencies.clear()
            with _reading():  # it counts deleted notes too
                count = self._frequencies[term] = min(self._searcher.doc_freq("text", term), self.size)
        return count

    def best(
        self,
        boosts: Mapping[str, float],
        selection: Selection,
        left_out: LeftOut,
        limit: int,
        *,
        history: bool = False,
    ) -> dict[int, float]:
        """The keys of the notes with the highest BM25 for any of the terms, best first."""
        if not boosts or not self.size:
            return {}
        fields = ("text", "history") if history else ("text",)
        query = _any_of(_term(field, term, boost) for field in fields for term, boost in boosts.items())
        if len(left_out) > _FEW:
            query = Query.boolean_query([(Occur.Must, part) for part in (query, *_filters(selection))])
        wanted = limit + min(len(left_out), _FEW)
        while True:
            with _reading():
                hits = self._searcher.search(query, min(wanted, self.size), count=False).hits
                keys = self._searcher.fast_field_values("key", [address for _, address in hits])
            kept = [
                (int(key or 0), score)
                for key, (score, _) in zip(keys, hits, strict=True)
                if key not in left_out
            ]
            if len(kept) >= limit or len(hits) < wanted:
                return dict(kept[:limit])
            wanted *= 8


class KeywordReader:
    """Keeps the index open, and follows the writers."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lock = threading.Lock()
        self._open: tuple[object, Keywords] | None = None

    def current(self, db: sqlite3.Connection) -> Keywords:
        """The keywords that go with a view of notes.db, or later ones."""
        state = (get_meta(db, "keywords"), get_meta(db, "keyword_files"))
        with self._lock:
            if self._open is None or self._open[0] != state:
                self._open = (state, Keywords(self._load(db, state[0]).searcher()))
            return self._open[1]

    def _load(self, db: sqlite3.Connection, name: str | None) -> tantivy.Index:
        if name is not None:
            try:
                with _reading():
                    return _open(self._home.index / name)
            except IndexDamagedError:
                # Even a reader of tantivy's files writes a lock, which a sandbox forbids.
                if self._home.is_writable():
                    raise
        index = _with_tokenizer(tantivy.Index(_schema()))
        if name is not None:
            _write(index, (), db.execute(_ROWS))
            index.reload()
        return index


def is_intact(home: Home, db: sqlite3.Connection) -> bool:
    """Whether the files are as the last finished write left them."""
    name = get_meta(db, "keywords")
    return name is not None and _fingerprint(home.index / name) == get_meta(db, "keyword_files")


def update(home: Home, db: sqlite3.Connection, dropped: Collection[int], added: Collection[int]) -> None:
    """Bring these keys into line with the `words` table, within its transaction."""
    if not is_intact(home, db):
        rebuild(home, db)
        return
    folder = home.index / get_meta(db, "keywords")
    rows = db.execute(f"{_ROWS} AND key IN (SELECT value FROM json_each(?))", (json.dumps(list(added)),))
    with _writing():
        _write(_open(folder), dropped, rows)
    set_meta(db, "keyword_files", _fingerprint(folder))


def rebuild(home: Home, db: sqlite3.Connection) -> None:
    """Write new files beside the old ones, which `sweep` deletes after the commit."""
    folder = home.index / f"keywords-{os.urandom(4).hex()}"
    folder.mkdir()
    with _writing():
        _write(_with_tokenizer(tantivy.Index(_schema(), str(folder))), (), db.execute(_ROWS))
    set_meta(db, "keywords", folder.name)
    set_meta(db, "keyword_files", _fingerprint(folder))


def sweep(home: Home, db: sqlite3.Connection) -> None:
    """Delete the files that earlier transactions have replaced or abandoned."""
    for folder in home.index.glob("keywords-*"):
        if folder.name != get_meta(db, "keywords"):
            shutil.rmtree(folder, ignore_errors=True)


@cache
def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("key", indexed=True, fast=True)
    for field in ("text", "history"):
        builder.add_text_field(field, tokenizer_name="terms", index_option="freq")
    builder.add_text_field("facet", tokenizer_name="raw", index_option="basic")
    return builder.build()


def _open(folder: Path) -> tantivy.Index:
    return _with_tokenizer(tantivy.Index.open(str(folder)))


def _with_tokenizer(index: tantivy.Index) -> tantivy.Index:
    index.config_reader("manual")
    index.register_tokenizer("terms", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).build())
    return index


def _write(index: tantivy.Index, dropped: Iterable[int], rows: Iterable[sqlite3.Row]) -> None:
    writer = index.writer(_HEAP_BYTES, 1)
    for key in dropped:
        writer.delete_documents_by_term("key", key)
    for row in rows:
        document = tantivy.Document()
        document.add_integer("key", row["key"])
        head = [row["title"]] * _TITLE_REPEATS + [row["about"]] * _ABOUT_REPEATS
        document.add_text("text", " ".join([*head, row["passages"]]))
        document.add_text("history", row["history"])
        for name in ("project", "place", "type"):
            document.add_text("facet", _facet(name, row[name] or ""))
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def _facet(name: str, value: str) -> str:
    return json.dumps([name, value[:1000]])


def _term(field: str, term: str, boost: float = 1.0) -> Query:
    query = Query.term_query(_schema(), field, term, "freq")
    return query if boost == 1.0 else Query.boost_query(query, boost)


def _any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _filters(selection: Selection) -> Iterator[Query]:
    projects = None if selection.scope.everywhere else ("", *selection.scope.names)
    for name, values in (("project", projects), ("place", selection.places), ("type", selection.types)):
        if values is not None:
            facets = [_facet(name, value) for value in values]
            yield Query.const_score_query(Query.term_set_query(_schema(), "facet", facets), 0.0)


def _fingerprint(folder: Path) -> int:
    """Segments are never rewritten, so any change of size or time is damage or an unfinished write."""
    try:
        files = [
            (entry.name, entry.stat()) for entry in os.scandir(folder) if not entry.name.endswith(".lock")
        ]
    except OSError:
        return -1
    return zlib.crc32(repr(sorted((name, info.st_size, info.st_mtime_ns) for name, info in files)).encode())


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except BaseException as error:  # a Rust panic is not an Exception, and its class cannot be imported
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise IndexDamagedError("its keywords cannot be read") from error
        raise


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise StorageError(f"Cannot write the keyword index ({error}); free some disk space.") from error
