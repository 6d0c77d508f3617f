"""Putting notes into a repository and taking them out. Nothing is committed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from afterword.home.errors import AfterwordError, ChangedError, InputError, LimitError, NotFoundError
from afterword.home.files import write_atomic
from afterword.home.projects import Project, project_at, scope_at
from afterword.store.repository import files, reading, records
from afterword.store.repository.cleaning import Cleaner
from afterword.store.repository.records import Edit
from afterword.store.vault.compose import slug
from afterword.store.vault.note import Note
from afterword.text.plain import digest, one_line

if TYPE_CHECKING:
    from afterword.store.store import Store


@dataclass(frozen=True)
class Written:
    """A file of the repository, and what was done to it: `added`, `updated`, `unchanged` or `removed`."""

    path: Path
    title: str
    action: str


def repository_at(folder: str | Path) -> Project:
    """The repository that holds a folder. Raises `InputError` if none does."""
    if (project := project_at(folder)) is None:
        raise InputError(f"{folder} is not in a git repository; run this inside one.")
    return project


def notes_in(store: Store, project: Project) -> list[Note]:
    """A working tree's notes and stand-ins as they are now, with what each would grant if approved."""
    store.follow(project.worktree)
    notes = []
    for root in reading.roots(store.home, str(project.worktree)):
        for path in files.note_paths(root.path):
            with suppress(OSError, AfterwordError):  # the index names it
                notes.append(root.read(path, with_grants=True))
    return notes


def find(store: Store, project: Project, reference: str) -> Note:
    """A note of the working tree, by its id, path or file name, or by its private original."""
    notes = [note for note in notes_in(store, project) if note.review != "stand-in"]
    names = {reference, str(Path(reference.replace("\0", "")).resolve())}
    with suppress(NotFoundError, InputError):
        names.add(store.vault.get(reference).id)
    for note in notes:
        if names & {note.id, note.copy_of or note.id, note.path.name, note.path.stem, str(note.path)}:
            return note
    raise NotFoundError(
        f"{files.FOLDER} has no note {one_line(reference, 100)!r}; see `afterword repo list`."
    )


def refusal(note: Note) -> str:
    """Why a note of the vault may not go into a repository, or ""."""
    if note.status != "active" or (note.origin == "external" and not note.vouched):
        return "it has not been approved, or is retired; see `afterword review`"
    reasons = {"user": "it is about you", "page": "it is a page; add the notes that it rests on"}
    return reasons.get(note.type, "")


def require_addable(store: Store, project: Project, note: Note) -> None:
    """Raise `InputError` unless a note of the vault may go into this repository."""
    if reason := refusal(note):
        raise InputError(f"“{note.title}” cannot go into a repository: {reason}.")
    if not scope_at(store.home, project.worktree).admits(note.project):
        raise InputError(f"“{note.title}” belongs to {note.project}; run this in a clone of that.")


def add(store: Store, project: Project, note: Note, *, by_person: bool) -> Written:
    """Write a clean copy of a vault's note, or bring the copy that this home wrote up to date."""
    require_addable(store, project, note)
    cleaner = Cleaner(store.home, project, note)
    text, title = cleaner.file(), cleaner.text(note.title)
    copy = next(
        (n for n in notes_in(store, project) if n.copy_of == note.id and n.review != "stand-in"), None
    )
    # The id keeps apart two people's notes of one title, so that their branches merge.
    path = copy.path if copy else project.worktree / files.FOLDER / f"{slug(title)}-{slug(note.id)}.md"
    old = files.text_digest(files.read(path)) if path.exists() else None
    if old not in (None, files.text_digest(text)) and not _own_edit(store, project, path, str(old)):
        raise ChangedError(
            f"{path} was changed in the repository; edit it there, or `afterword repo remove` it."
        )
    recurs = note.type == "gotcha" and bool(note.extra.get("recurrence") or len(note.sources) > 1)
    edit = Edit(
        root=str(project.root),
        name=path.name,
        digest=files.text_digest(text),
        worktree=str(project.worktree),
        note=note.id,
        substance=substance(note),
        grants=by_person or note.vouched,
        outranks=not (note.vouched or recurs),
    )
    write(store, edit, text)
    return Written(path, title, "added" if old is None else "unchanged" if old == edit.digest else "updated")


def adopt(store: Store, project: Project, note: Note) -> Written:
    """Take a file that a person wrote by hand, or has read on a branch, as their own."""
    edit = edit_of(project, note.path, files.read(note.path))
    write(store, replace(edit, grants=True), None)
    return Written(note.path, note.title, "unchanged")


def remove(store: Store, project: Project, note: Note) -> Written:
    """Delete a note's file. Its rules stop applying here at once, and for others once that is merged."""
    (tree,) = records.worktrees(store.home, str(project.worktree))
    edit = replace(edit_of(project, note.path, files.read(note.path)), is_removal=True)
    note.path.unlink()
    ours = {
        each.digest: each for each in records.edits(store.home, edit.root).values() if each.name == edit.name
    }
    for text_digest in {*ours, edit.digest, tree.reviewed.get(edit.name, edit.digest)}:
        earlier = ours.get(text_digest) or replace(edit, digest=text_digest)
        records.add_edit(store.home, replace(earlier, is_removal=True, grants=False))
    store.follow(project.worktree)
    return Written(note.path, note.title, "removed")


def edit_of(project: Project, path: Path, text: str) -> Edit:
    """The record of a text at a path, which as yet grants nothing."""
    root, worktree = str(project.root), str(project.worktree)
    return Edit(root=root, name=path.name, digest=files.text_digest(text), worktree=worktree)


def write(store: Store, edit: Edit, text: str | None) -> None:
    """Record an edit, write its text if one is given, and index the result."""
    path = Path(edit.worktree, files.FOLDER, edit.name)
    files.require_plain(path)
    if text is not None and len(text.encode()) > files.MAX_BYTES:
        raise LimitError(
            f"A repository's note may hold at most {files.MAX_BYTES:,} bytes; split it by topic."
        )
    if not path.exists() and len(files.note_paths(path.parent)) >= files.MAX_NOTES:
        raise LimitError(f"{path.parent} has {files.MAX_NOTES:,} notes, which is the limit; remove some.")
    records.add_edit(store.home, edit)
    if text is not None and not (path.exists() and files.text_digest(files.read(path)) == edit.digest):
        write_atomic(path, text, mode=0o644)
    store.follow(edit.worktree)


def was_added_here(store: Store, project: Project, note: Note) -> bool:
    """Whether this home wrote the note's file as it is, with or without a person behind it."""
    return _own_edit(store, project, note.path, files.text_digest(files.read(note.path))) is not None


def substance(note: Note) -> str:
    """A digest of all that a copy takes from its original, which a further source does not change."""
    said = (note.type, note.title, note.description, note.body, note.rule)
    return digest(*said, *note.guard, *note.triggers, *note.checks)


def _own_edit(store: Store, project: Project, path: Path, text_digest: str) -> Edit | None:
    edit = records.edits(store.home, str(project.root)).get((str(project.root), path.name, text_digest))
    return edit if edit and edit.note else None
