"""Which notes are read: those that recall could inject here."""

from afterword.home.projects import Scope
from afterword.latent.chunks import Chunk, split_note
from afterword.recall.recaller import Recaller
from afterword.vault.note import Note


def readable_notes(recaller: Recaller, scope: Scope) -> list[Note]:
    """Every active note in scope that is not muted, newest first."""
    return [note for note in recaller.index.notes(scope) if not note.muted]


def gather_chunks(recaller: Recaller, question: str, scope: Scope, limit: int, *, sentences: bool) -> list[Chunk]:
    """The whole vault if it has at most `limit` chunks; else that many, from the notes that search ranks first."""
    if recaller.index.count(scope) <= limit:
        chunks = _split(readable_notes(recaller, scope), limit + 1, sentences)
        if len(chunks) <= limit:
            return chunks
    found = [hit.note for hit in recaller.search(question, scope, limit) if not hit.note.muted]
    return _split(found, limit, sentences)


def _split(notes: list[Note], limit: int, sentences: bool) -> list[Chunk]:
    chunks: list[Chunk] = []
    for note in notes:
        if len(chunks) >= limit:
            break
        chunks += split_note(note, sentences=sentences)
    return chunks[:limit]
