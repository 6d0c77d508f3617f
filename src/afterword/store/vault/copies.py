"""Two files with one id, as a copied note or a sync conflict leaves. The later is a note of its own."""

from dataclasses import replace
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import LimitError
from afterword.store.vault import ledger
from afterword.store.vault.conflicts import has_markers
from afterword.store.vault.note import Note
from afterword.store.vault.parse import id_from_path, parse_note, read_note


def parse_at(home: Home, text: str, path: Path) -> Note:
    """Parse a text as the note at a path of the vault. A copy gets an id from its path."""
    note = parse_note(text, path)
    if has_markers(text) and (last_id := ledger.id_at(home, path)):  # its header may be behind a marker
        return replace(note, id=last_id)
    owner = ledger.known(home, note.id)
    if owner and home.vault / owner["path"] == path:
        return note
    # A copy keeps its id when the original goes, or it would inherit that note's history and tombstone.
    if own_id := ledger.copies(home, of=note.id).get((path, note.id)):
        return replace(note, id=own_id, copy_of=note.id)
    if owner and _holds(home.vault / owner["path"], note):
        return replace(note, id=id_from_path(path), copy_of=note.id)
    return note


def clashes(home: Home) -> list[tuple[Path, Path]]:
    """Each copy whose original is still there, with that original."""
    pairs = ((path, ledger.known(home, claimed)) for path, claimed in ledger.copies(home))
    return [(path, home.vault / owner["path"]) for path, owner in pairs if owner]


def _holds(path: Path, note: Note) -> bool:
    try:  # a name that differs only in case may be the same file
        return read_note(path).id == note.id and not (note.path.exists() and _is_alias(path, note.path))
    except (OSError, LimitError):
        return False


def _is_alias(old: Path, new: Path) -> bool:
    return str(old).casefold() == str(new).casefold() and old.samefile(new)
