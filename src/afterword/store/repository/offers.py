"""What sessions learned about a repository's notes. It stays in the vault until a person takes it over."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.home.errors import AfterwordError, InputError
from afterword.home.marks import get_mark, set_mark
from afterword.home.notices import announce
from afterword.store.repository import editing, files, reading, records
from afterword.store.repository.cleaning import Cleaner
from afterword.store.repository.records import Edit
from afterword.store.vault import compose
from afterword.store.vault.changes import Outcome, SetFields
from afterword.store.vault.header import read_fields, set_fields, split_header
from afterword.store.vault.note import OFFERED_TO, Draft, Note
from afterword.store.vault.sections import history_span
from afterword.text.plain import plural

if TYPE_CHECKING:
    from afterword.store.store import Store

_AS = "offered_as"
_ANNOUNCED = "store.offers"


@dataclass(frozen=True)
class Offer:
    """A note of the vault, and the repository's note that it would change."""

    note: Note
    target: Note
    edit: Edit | None = None
    """Set where `target` is a copy of `note`, which has moved on."""


def offering(draft: Draft, target: Note, move: str) -> Draft:
    """The draft, marked as a change to `target` if that is a repository's note."""
    if target.place != "repository":
        return draft
    path = Path(target.worktree, files.FOLDER, target.path.name)
    return replace(draft, extra={**draft.extra, OFFERED_TO: str(path), _AS: move})


def offers(store: Store) -> list[Offer]:
    """The changes that wait for a person, in every working tree that still has the note."""
    found = [
        Offer(note, target)
        for note in store.index.notes(places=["vault"], having=OFFERED_TO)
        if not editing.refusal(note) and (target := _target_of(store, note))
    ]
    return list({offer.note.id: offer for offer in (*_outdated_copies(store), *found)}.values())


def accept(store: Store, offer: Offer, *, actor: str, by_person: bool = True) -> Outcome:
    """Write the change to the repository's file, and retire the note unless it is that file's original."""
    note, project = offer.note, editing.repository_at(offer.target.worktree)
    if reason := editing.refusal(note):
        raise InputError(f"“{note.title}” cannot go into a repository: {reason}.")
    if offer.edit:
        written = editing.add(store, project, note, by_person=by_person)
        return Outcome("repository", note.id, written.path, written.title)
    text = changed_text(store, offer)
    grants = by_person or (note.vouched and offer.target.review != "unreviewed")
    editing.write(store, replace(editing.edit_of(project, offer.target.path, text), grants=grants), text)
    retired = {"status": "superseded", "supersedes": None, OFFERED_TO: None, _AS: None}
    return store.write(SetFields(note.id, retired, "retire", note.revision), actor=actor)


def decline(store: Store, offer: Offer, *, actor: str) -> Outcome:
    """Keep the note private, and do not ask again."""
    note = offer.note
    if offer.edit:
        records.add_edit(store.home, replace(offer.edit, substance=editing.substance(note), outranks=False))
        return Outcome("skip", note.id, note.path, note.title)
    change = SetFields(note.id, {OFFERED_TO: None, _AS: None}, "set", note.revision)
    return store.write(change, actor=actor)


def changed_text(store: Store, offer: Offer) -> str:
    """The repository's file with the note worked in. Git keeps its history, so the file does not."""
    cleaner = Cleaner(store.home, editing.repository_at(offer.target.worktree), offer.note)
    old, clean = files.read(offer.target.path), reading.parse(cleaner.file(), offer.target.path)
    if offer.note.extra.get(_AS) == "revise":
        new = compose.revised(old, clean, date.today())
        if span := history_span(below := split_header(new)[1]):
            new = new[: len(new) - len(below) + span[0].start].rstrip() + "\n"
    elif clean.body in offer.target.body:
        new = compose.confirmed(old, clean, date.today())
    else:
        new = compose.extended(old, clean, date.today())
    return set_fields(new, {name: None for name in ("origin", "updated") if name not in read_fields(old)})


def announce_new(store: Store) -> None:
    """Tell the person once of each change that waits."""
    ids = sorted(offer.note.id for offer in offers(store))
    told = get_mark(store.home, _ANNOUNCED, [])
    if set(ids).difference(told):
        message = (
            f"Sessions learned more about {plural(len(ids), 'note')} of a repository; see `afterword review`."
        )
        announce(store.home, "repository/offers", message)
    if ids != told:
        set_mark(store.home, _ANNOUNCED, ids)


def _outdated_copies(store: Store) -> Iterator[Offer]:
    for edit in records.edits(store.home).values():
        note = store.index.get(edit.note) if edit.note and not edit.is_removal else None
        if note and editing.substance(note) != edit.substance and not editing.refusal(note):
            path = Path(edit.worktree, files.FOLDER, edit.name)
            if (target := _note_at(store, path)) and files.text_digest(files.read(path)) == edit.digest:
                yield Offer(note, target, edit)


def _target_of(store: Store, note: Note) -> Note | None:
    """The file that the session saw, or else the same in another worktree, since many last only a task."""
    path = Path(str(note.extra[OFFERED_TO]))
    trees = sorted(records.worktrees(store.home), key=lambda tree: tree.path != tree.root)
    paths = [path, *(tree.folder / path.name for tree in trees if tree.project == note.project)]
    return next(filter(None, (_note_at(store, each) for each in paths)), None)


def _note_at(store: Store, path: Path) -> Note | None:
    for root in reading.roots(store.home, str(path.parent.parent.parent)):
        if root.path == path.parent and files.is_note_name(path.name):
            with suppress(OSError, AfterwordError):
                return root.read(path, with_grants=True)
    return None
