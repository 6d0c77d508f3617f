"""Journal entries and notes as these commands show them."""

from difflib import unified_diff

from afterword.interfaces.cli.common import say
from afterword.store.vault.journal import Entry
from afterword.store.vault.note import Note


def diff_of(entry: Entry) -> str:
    """What an entry changed, as a unified diff."""
    before, after = ((text or "").splitlines() for text in (entry.before, entry.after))
    old, new = ("/dev/null" if text is None else str(entry.path) for text in (entry.before, entry.after))
    return "\n".join(unified_diff(before, after, old, new, lineterm=""))


def entry_json(entry: Entry, *, with_diff: bool = False) -> dict[str, object]:
    """An entry without the file's whole text."""
    names = ("time", "batch", "actor", "move", "path", "title", "reason", "undone_by")
    fields = {"entry": entry.id or None, "id": entry.note, **{name: getattr(entry, name) for name in names}}
    return fields | ({"diff": diff_of(entry)} if with_diff else {})


def note_json(note: Note) -> dict[str, object]:
    """What names a note, and how far it is trusted."""
    names = ("id", "path", "title", "type", "origin", "status", "project", "place", "author")
    return {name: getattr(note, name) for name in names}


def print_sources(note: Note, limit: int | None = None) -> None:
    """Print where a note came from, with the quoted words."""
    for source in note.sources[:limit]:
        place = source.session + (f", turn {source.turn}" if source.turn else "")
        say(f'  {place}: "{source.quote}"' if source.quote else f"  {place}")
