"""Retiring a note on request: it is no longer recalled, and that can be undone."""

from afterword.home.errors import InputError
from afterword.home.notices import announce
from afterword.store.store import Store
from afterword.store.vault.changes import Outcome, SetFields
from afterword.store.vault.note import Note


def retire(
    store: Store, note: Note, *, actor: str, reason: str = "", batch: str | None = None, tell: bool = True
) -> Outcome:
    """With `tell`, the user hears of a note that they stood behind, shared or were guarded by."""
    if note.place != "vault":
        raise InputError(f"{note.path} is not ours to change; edit it there, or propose a correction.")
    change = SetFields(note.id, {"status": "superseded"}, "retire", note.revision)
    outcome = store.write(change, actor=actor, reason=reason, batch=batch)
    if tell and (note.vouched or note.audience or note.guard or note.checks):
        message = f"{actor} retired the note {note.id}; `afterword undo {outcome.entry}` brings it back."
        announce(store.home, f"retired {note.id}", message)
    return outcome
