"""Taking back one move, or a whole dream."""

from dataclasses import dataclass, field
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import ChangedError, InputError, NotFoundError
from afterword.store import flags
from afterword.store.store import Store
from afterword.store.vault import journal
from afterword.store.vault.changes import Outcome, Undo
from afterword.store.vault.journal import Entry
from afterword.store.vault.parse import parse_note

DREAM_BATCH = "dream-"
SELECTION_BATCH = "selection-"
_SINGLE_ACTS = (DREAM_BATCH, SELECTION_BATCH, "review-")
"""Batches that a person thinks of as one step."""


@dataclass(frozen=True)
class Undone:
    """What was taken back, and a sentence for each entry that had to stay."""

    done: list[Outcome] = field(default_factory=list)
    left: list[str] = field(default_factory=list)


def undo(store: Store, what: str | None = None, *, actor: str, by_person: bool = True) -> Undone:
    """Take back a journal entry, a batch, `dream` (the latest), a note's last move, or the last change.

    Later edits stay: an entry that they overlap is left, and a forgotten note has no entries.
    Unless `by_person`, an undo that would bring back an approval or a pin is refused.
    """
    result = Undone()
    entries = _entries(store, what)
    with store.batch():
        for entry in entries:
            try:
                if not by_person and _grants_trust(store.vault.preview(Undo(entry.id))):
                    raise InputError(
                        f"Undoing entry {entry.id} would approve or pin a note, which is for a person to do; "
                        "run this in a terminal."
                    )
                result.done.append(store.write(Undo(entry.id), actor=actor))
            except (ChangedError, NotFoundError):
                if len(entries) == 1:
                    raise
                result.left.append(f"{entry.path} was edited later, so its {entry.move} ({entry.id}) stays.")
    return result


def _grants_trust(entry: Entry) -> bool:
    before, after = (parse_note(text or "", Path("note.md")) for text in (entry.before, entry.after))
    is_revived = entry.before is not None and before.status != "active" and after.status == "active"
    is_approved = after.approved and (not before.approved or is_revived)
    return entry.before is not None and (is_approved or (after.pinned and not before.pinned))


def _entries(store: Store, what: str | None) -> list[Entry]:
    home = store.home
    if what is None:
        last = _found(journal.last_undoable(home, not_by=(journal.OUTSIDE, flags.ACTOR)), "change")
        return _open_entries(home, last.batch) if (last.batch or "").startswith(_SINGLE_ACTS) else [last]
    if what.isascii() and what.isdecimal() and len(what) < 18:
        return _with_sequels(home, journal.entry(home, int(what)))
    if what == "dream":
        return _open_entries(
            home, _found(journal.last_undoable(home, batch_prefix=DREAM_BATCH), "dream").batch
        )
    if journal.entries(home, batch=what, limit=1):
        return _open_entries(home, what)
    note_id = what if journal.entries(home, note=what, limit=1) else store.vault.get(what).id
    return [_found(journal.last_undoable(home, note=note_id), "move of that note")]


def _with_sequels(home: Home, entry: Entry) -> list[Entry]:
    """A new note goes with its confirmations, and with what capture made of it in the same session."""
    if entry.move != "add" or entry.undone_by is not None:
        return [entry]
    later = [
        each
        for each in journal.entries(home, note=entry.note, after_id=entry.id)
        if each.undone_by is None and each.before != each.after and each.move != "undo"
    ]
    are_sequels = all(each.move == "confirm" or (entry.batch and each.batch == entry.batch) for each in later)
    return [*later, entry] if are_sequels else [entry]


def _found(entry: Entry | None, noun: str) -> Entry:
    if entry is None:
        raise NotFoundError(f"There is no {noun} left to undo; `afterword log` shows what was done.")
    return entry


def _open_entries(home: Home, batch: str | None) -> list[Entry]:
    entries = [
        entry
        for entry in journal.entries(home, batch=batch)
        if entry.undone_by is None and entry.before != entry.after
    ]
    if not entries:
        raise InputError(f"Nothing of {batch} is left to undo; `afterword log` shows what was done.")
    return entries
