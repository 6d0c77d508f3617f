"""Notes that a person has kept out of injections."""

from afterword.home import Home
from afterword.store.vault.note import Note


def is_muted(home: Home, note: Note) -> bool:
    """A vault note says so in its header. The config lists the others, whose files are not ours to write."""
    return note.muted or str(note.path) in home.config.recall.muted
