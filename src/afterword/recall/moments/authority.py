"""Which notes may speak unasked. Every moment takes the answer from here."""

from afterword.home import Home
from afterword.recall.ranking.muting import is_muted
from afterword.store.vault.note import Note

PLACES = ("vault", "repository")
"""Where notes with authority can be."""


def has_authority(home: Home, note: Note) -> bool:
    """Whether the note's rule, guards, triggers and checks apply. A repository's must be approved."""
    is_ours = note.place == "vault" or (note.place in PLACES and note.approved)
    return is_ours and may_be_listed(home, note)


def is_standing(home: Home, note: Note) -> bool:
    """Whether the note may be stated as a fact: it has authority, and a person stands behind it."""
    return note.vouched and has_authority(home, note)


def may_be_listed(home: Home, note: Note) -> bool:
    """Whether the note may be named unasked. A teammate's note or outside text needs a person's approval."""
    return note.place != "team" and (note.origin != "external" or note.vouched) and not is_muted(home, note)
