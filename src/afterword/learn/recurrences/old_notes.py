"""The "X fails… It worked after…" notes that earlier releases made of one failed command."""

from afterword.store.vault.note import Note
from afterword.text.patterns import lazy_pattern

_BODY = lazy_pattern(r"`.+` failed with `.+`\.\n\n(?:It worked after:|This worked: )")


def is_old_fix(note: Note) -> bool:
    """Whether the note has the form that the old rule wrote."""
    return note.type == "gotcha" and "recurrence" not in note.extra and bool(_BODY.match(note.body))
