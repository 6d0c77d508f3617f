"""The notes near a note. It reads the vectors that the index has, so nothing is embedded twice."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import sqrt
from typing import TYPE_CHECKING

from afterword.home.projects import Scope
from afterword.store.flags import may_be_summarised
from afterword.store.vault.note import Note
from afterword.text.statements import topic_words

if TYPE_CHECKING:
    from afterword.models.encoder.embedding import Floats
    from afterword.recall.ranking.recaller import Recaller

_QUERY_CHARACTERS = 400
_COMPARED_CHARACTERS = 2000


class Neighbours:
    """Finds vault notes of the same project, nearest first. Pages and text from outside take no part."""

    def __init__(self, recaller: Recaller) -> None:
        self._recaller = recaller
        self._vectors: dict[str | None, tuple[list[str], dict[str, int], Floats]] = {}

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
        return _peers(note, (self._recaller.index.get(ids[row]) for row in nearest))[:limit]

    def by_words(self, note: Note, limit: int) -> list[Note]:
        """The best matches for the note's opening words, however far off."""
        query, scope = _text(note)[:_QUERY_CHARACTERS], Scope.of(note.project)
        hits = self._recaller.search(query, scope, limit + 1, method="keywords", places=["vault"])
        return _peers(note, (hit.note for hit in hits))[:limit]


def overlap(note: Note, other: Note) -> float:
    """The cosine of two notes' sets of words."""
    ours, theirs = _words(_text(note)), _words(_text(other))
    return len(ours & theirs) / sqrt(len(ours) * len(theirs) or 1)


def containment(note: Note, other: Note) -> float:
    """The share of the smaller set of words that the other note has too."""
    ours, theirs = _words(_text(note)), _words(_text(other))
    return len(ours & theirs) / (min(len(ours), len(theirs)) or 1)


def _peers(note: Note, found: Iterable[Note | None]) -> list[Note]:
    return [o for o in found if o and o.id != note.id and o.project == note.project and may_be_summarised(o)]


def _text(note: Note) -> str:
    return f"{note.title}\n{note.body[:_COMPARED_CHARACTERS]}"


_words = lru_cache(maxsize=1000)(topic_words)
