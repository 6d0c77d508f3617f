"""Which notes are read: those that recall could inject here."""

from afterword.home.errors import InputError, LimitError, NotFoundError
from afterword.home.projects import Scope
from afterword.latent.chunks import Chunk, split_note
from afterword.recall.ranking.muting import is_muted
from afterword.recall.ranking.recaller import Recaller
from afterword.store.store import Store
from afterword.store.vault.note import Note
from afterword.text.plain import well_formed

MAX_QUESTION_CHARACTERS = 2000


def checked_question(text: str) -> str:
    """The question as the models will read it."""
    question = well_formed(text).strip()
    if not question:
        raise InputError("The question is empty; say what you want to know.")
    if len(question) > MAX_QUESTION_CHARACTERS:
        raise LimitError(f"The question is over {MAX_QUESTION_CHARACTERS:,} characters long; shorten it.")
    return question


def readable_notes(store: Store, scope: Scope) -> list[Note]:
    """Every active note in scope that is not muted, newest first."""
    return [note for note in store.index.notes(scope) if not is_muted(store.home, note)]


def gather_chunks(
    recaller: Recaller, question: str, scope: Scope, limit: int, *, sentences: bool
) -> list[Chunk]:
    """Every chunk if there are at most `limit`; else that many, from the notes that search ranks first."""
    notes = readable_notes(recaller.store, scope)
    if not notes:
        raise NotFoundError("No note applies in this folder; add one with `afterword remember`.")
    chunks = _split(notes, limit + 1, sentences)
    if len(chunks) <= limit:
        return chunks
    ranks = {hit.note.id: rank for rank, hit in enumerate(recaller.search(question, scope, limit))}
    return _split(sorted(notes, key=lambda note: ranks.get(note.id, limit)), limit, sentences)


def _split(notes: list[Note], limit: int, sentences: bool) -> list[Chunk]:
    chunks: list[Chunk] = []
    for note in notes:
        if len(chunks) >= limit:
            break
        chunks += split_note(note, sentences=sentences)
    return chunks[:limit]
