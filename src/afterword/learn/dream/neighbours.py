"""The notes near a note. It reads the vectors that the index has, so nothing is embedded twice."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from math import sqrt
from typing import TYPE_CHECKING

from afterword.home.projects import Scope
from afterword.recall.ranking.query import Query
from afterword.store.flags import may_be_summarised
from afterword.store.index.selection import Selection
from afterword.store.vault.note import Note
from afterword.text.statements import topic_words

if TYPE_CHECKING:
    from afterword.models.encoder.embedding import Floats
    from afterword.recall.ranking.recaller import Recaller

_QUERY_CHARACTERS = 400
_COMPARED_CHARACTERS = 2000
_MOST_KEPT = 10_000


class Neighbours:
    """Finds vault notes of the same project, nearest first. Pages and text from outside take no part."""

    def __init__(self, recaller: Recaller) -> None:
        self._recaller = recaller
        self._vectors: dict[str | None, tuple[list[str], dict[str, int], Floats]] = {}
        self._notes: dict[str, Note | None] = {}

    def forget(self, note_id: str) -> None:
        """Read a note again when it is next a neighbour. Until then, each is read once."""
        self._notes.pop(note_id, None)

    def by_meaning(self, note: Note, limit: int, floor: float) -> list[Note] | None:
        """Those whose centred cosine reaches `floor`; None if the note has no vector."""
        if note.project not in self._vectors:
            if self._recaller.index.model() is None:
                return None
            ids, vectors = self._recaller.index.note_vectors(Scope.of(note.project), places=["vault"])
            self._vectors[note.project] = ids, {note_id: row for row, note_id in enumerate(ids)}, vectors
        ids, rows, vectors = self._vectors[note.project]
        if note.id not in rows:
            return None
        cosines = vectors @ vectors[rows[note.id]]
        (close,) = (cosines >= floor).nonzero()
        nearest = close[(-cosines[close]).argsort()[: 2 * limit]]
        return list(islice(_peers(note, (self._note(ids[row]) for row in nearest.tolist())), limit))

    def by_words(self, note: Note, limit: int) -> list[Note]:
        """The best matches for the note's opening words, however far off."""
        query, scope = _text(note)[:_QUERY_CHARACTERS], Scope.of(note.project)
        hits = self._recaller.search(query, scope, limit + 1, method="keywords", places=["vault"])
        return list(islice(_peers(note, (hit.note for hit in hits)), limit))

    def candidates(self, note: Note) -> list[Note]:
        """All that `by_words` would choose a few from. Choosing is most of its cost."""
        index, query = self._recaller.index, Query.of(_text(note)[:_QUERY_CHARACTERS])
        selection = Selection(Scope.of(note.project), places=("vault",), searching=True)
        with index.database.reading() as db:
            ids = index.ids_of(self._recaller.gatherer.keyword_candidates(db, query, selection))
            return list(_peers(note, map(self._note, ids)))

    def _note(self, note_id: str) -> Note | None:
        if note_id not in self._notes:
            if len(self._notes) >= _MOST_KEPT:
                self._notes.clear()
            self._notes[note_id] = self._recaller.index.get(note_id)
        return self._notes[note_id]


def overlap(note: Note, other: Note) -> float:
    """The cosine of two notes' sets of words."""
    return likeness(note, other)[0]


def likeness(note: Note, other: Note) -> tuple[float, float]:
    """`overlap`, and the share of the smaller set of words that the other note has too."""
    ours, theirs = _words(note.title, note.body), _words(other.title, other.body)
    shared = len(ours & theirs)
    return shared / sqrt(len(ours) * len(theirs) or 1), shared / (min(len(ours), len(theirs)) or 1)


def _peers(note: Note, found: Iterable[Note | None]) -> Iterator[Note]:
    return (o for o in found if o and o.id != note.id and o.project == note.project and may_be_summarised(o))


def _text(note: Note) -> str:
    return f"{note.title}\n{note.body[:_COMPARED_CHARACTERS]}"


@lru_cache(maxsize=_MOST_KEPT)
def _words(title: str, body: str) -> frozenset[str]:
    return frozenset(map(sys.intern, topic_words(f"{title}\n{body[:_COMPARED_CHARACTERS]}")))
