"""A repository's files as notes. Trust and the branch decide whether one grants anything."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.store.repository import files, records
from afterword.store.repository.records import Edit, Worktree
from afterword.store.vault.conflicts import require_merged
from afterword.store.vault.files import Root
from afterword.store.vault.note import Note, Review
from afterword.store.vault.parse import id_from_path, parse_note
from afterword.store.vault.triggers import MAX_RULE, valid_checks, valid_triggers
from afterword.text.plain import digest, one_line

_GRANTING_NOTHING: dict[str, Any] = {"rule": "", "guard": (), "triggers": (), "checks": ()}
_STATED_TYPES = ("feedback", "decision", "project")


@dataclass(frozen=True, kw_only=True)
class RepositoryRoot(Root):
    """The notes of a working tree, or its stand-ins from the default branch."""

    tree: Worktree
    edits: dict[str, dict[str, Edit]]
    """By file name, then by digest."""

    def read_as(self, path: Path) -> str:
        """All but its text that decides what a file grants."""
        return digest(
            repr((self.tree.is_trusted, self.tree.reviewed.get(path.name), self.edits.get(path.name)))
        )

    def read(self, path: Path, *, with_grants: bool = False) -> Note:
        """The note in a file. `with_grants` keeps them whatever the trust, for showing to a person."""
        text = files.read(path)
        require_merged(path, text)
        text_digest = files.text_digest(text)
        edit = self.edits.get(path.name, {}).get(text_digest)
        review: Review = "own" if edit and edit.grants else "unreviewed"
        if self.tree.reviewed.get(path.name) == text_digest:
            review = "reviewed" if path.parent == self.tree.folder else "stand-in"
        approved = self.tree.is_trusted and review != "unreviewed"
        is_ahead = review != "unreviewed" and (not (edit and edit.note) or (approved and edit.outranks))
        note = replace(
            parse(text, path),
            project=self.project,
            worktree=self.tree.path,
            review=review,
            approved=approved,
            is_ahead=bool(is_ahead),
        )
        return note if approved or with_grants else replace(note, **_GRANTING_NOTHING)


def roots(home: Home, worktree: str | None = None) -> list[RepositoryRoot]:
    """The two roots of every known working tree, or of one. A vault that is kept there stays a vault."""
    found = []
    for tree in records.worktrees(home, worktree):
        edits: dict[str, dict[str, Edit]] = {}
        for edit in records.edits(home, tree.root).values():
            edits.setdefault(edit.name, {})[edit.digest] = edit
        for folder in (tree.folder, records.stand_ins(home, tree.path)):
            if not folder.is_relative_to(home.vault):
                found.append(RepositoryRoot(folder, "repository", tree.project, tree=tree, edits=edits))
    return found


def parse(text: str, path: Path) -> Note:
    """A file's note with what it would grant if it were approved. It cannot pass for a note of the vault."""
    note, own_id = parse_note(text, path), id_from_path(path)
    return replace(
        note,
        id=own_id,
        copy_of="" if note.id == own_id else note.id,
        place="repository",
        type={"user": "feedback", "page": "reference"}.get(note.type, note.type),
        origin="agent",
        rule=one_line(note.rule, MAX_RULE),
        triggers=valid_triggers(note.triggers),
        checks=valid_checks(note.checks),
        audience=(),
        supersedes=(),
        sources=(),
        pinned=False,
        approved=False,
        conflicts_with="",
        extra={"recurrence": str(note.extra["recurrence"])} if "recurrence" in note.extra else {},
    )


def speaks(note: Note) -> bool:
    """Whether an approved note would be stated in the brief, or act on a command."""
    acts = any(getattr(note, name) for name in _GRANTING_NOTHING)
    is_stated = note.type in _STATED_TYPES or "recurrence" in note.extra
    return note.status == "active" and not note.muted and (acts or is_stated)
