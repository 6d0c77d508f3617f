"""Notes that a person has kept out of injections."""

from afterword.home import Home
from afterword.store.vault.note import Note


def is_muted(home: Home, note: Note) -> bool:
    """Whether a note is muted: by its header in the vault, and by the config anywhere else."""
    return note.muted or str(note.path) in home.config.recall.muted
