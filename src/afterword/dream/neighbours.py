"""The notes near a note, and how near."""

from dataclasses import dataclass
from math import sqrt

from afterword.compound.statements import topic_words
from afterword.dream.night import Night
from afterword.home.projects import Scope
from afterword.vault.note import Note

_QUERY_CHARACTERS = 2000


@dataclass(frozen=True)
class Neighbour:
    """`overlap` is the cosine of the two notes' words, and `similarity` that of their vectors, if any."""

    note: Note
    overlap: float
    similarity: float | None


def neighbours(night: Night, note: Note, limit: int) -> list[Neighbour]:
    """Vault notes of the same project, nearest first. Pages and text from outside take no part."""
    query, scope = f"{note.title}\n{note.body}"[:_QUERY_CHARACTERS], Scope.of(note.project)
    by_words = night.recaller.search(query, scope, limit + 1, method="keywords", places=["vault"])
    by_meaning = night.recaller.similar(query, scope, limit + 1)
    words = _words(note)
    found = []
    for hit in {hit.note.id: hit for hit in (*by_words, *by_meaning)}.values():
        other = hit.note
        if other.id != note.id and other.project == note.project and takes_part(other):
            theirs = _words(other)
            overlap = len(words & theirs) / sqrt(len(words) * len(theirs) or 1)
            found.append(Neighbour(other, overlap, hit.similarity))
    return sorted(found, key=lambda near: -max(near.overlap, near.similarity or 0))[:limit]


def takes_part(note: Note) -> bool:
    """Whether a note may be merged or summarised. Summarising is one way to launder untrusted text."""
    return note.place == "vault" and note.type != "page" and note.origin != "external" and not note.muted


def _words(note: Note) -> set[str]:
    return topic_words(f"{note.title}\n{note.body}"[: 2 * _QUERY_CHARACTERS])
