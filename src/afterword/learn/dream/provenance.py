"""Where a note came from, what happened to it, and when an agent was given it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from afterword.home import Home
from afterword.home.errors import NotFoundError
from afterword.recall.moments import log
from afterword.store.vault import journal, ledger
from afterword.store.vault.note import Note, Source
from afterword.store.vault.parse import parse_note
from afterword.store.vault.store import Vault

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller


@dataclass(frozen=True)
class Provenance:
    """Moves and injections are newest first. `is_gone`: the file was removed, and this is its last text."""

    note: Note
    sources: tuple[Source, ...]
    moves: list[journal.Entry]
    injections: list[log.Entry]
    is_gone: bool = False


def why(recaller: Recaller, name: str) -> Provenance:
    """The record of a note, given by id, path or file name. It may be in a folder, or removed."""
    note, is_gone = find_even_if_gone(recaller, name)
    moves = journal.entries(recaller.home, note=note.id)
    return Provenance(note, note.sources, moves, log.entries(recaller.home, note_id=note.id), is_gone)


def find_even_if_gone(recaller: Recaller, name: str) -> tuple[Note, bool]:
    """A note from the vault, a folder, the team or the journal, and whether it came from the journal."""
    home, index = recaller.home, recaller.index
    try:
        return Vault(home).get(name), False
    except NotFoundError:
        if ledger.tombstones(home).get(name) == "forgotten":
            raise NotFoundError(f"The note {name} was forgotten, so nothing is known of it.") from None
        if removed := last_version(home, name):
            return removed, True
        if note := index.get(name) or index.at(name.replace("\0", "")) or index.named(name):
            return note, False
        raise


def last_version(home: Home, note_id: str) -> Note | None:
    """A note as the journal last had it."""
    for entry in journal.entries(home, note=note_id):
        if entry.path and (text := entry.after or entry.before):
            return parse_note(text, home.vault / entry.path)
    return None
