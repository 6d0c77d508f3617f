"""Where a note came from, what happened to it, and when an agent was given it."""

from dataclasses import dataclass

from afterword.home.errors import NotFoundError
from afterword.store import recall_log
from afterword.store.store import Store
from afterword.store.vault import journal, ledger
from afterword.store.vault.note import Note, Source


@dataclass(frozen=True)
class Provenance:
    """Moves and injections are newest first. `is_gone`: the file was removed, and this is its last text."""

    note: Note
    sources: tuple[Source, ...]
    moves: list[journal.Entry]
    injections: list[recall_log.Entry]
    is_gone: bool = False


def why(store: Store, name: str) -> Provenance:
    """The record of a note, given by id, path or file name. It may be in a folder, or removed."""
    note, is_gone = find_even_if_gone(store, name)
    moves = journal.entries(store.home, note=note.id)
    return Provenance(note, note.sources, moves, recall_log.entries(store.home, note_id=note.id), is_gone)


def find_even_if_gone(store: Store, name: str) -> tuple[Note, bool]:
    """A note from the vault, a folder, the team or the journal, and whether it came from the journal."""
    try:
        return store.note(name), False
    except NotFoundError:
        if ledger.tombstones(store.home).get(name) == "forgotten":
            raise NotFoundError(f"The note {name} was forgotten, so nothing is known of it.") from None
        if removed := store.vault.last_version(name):
            return removed, True
        raise
