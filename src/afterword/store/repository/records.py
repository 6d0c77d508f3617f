"""What a home knows of repositories: which are trusted, each working tree as last seen, and our own edits."""

import json
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from afterword.home import Home
from afterword.home.projects import Project
from afterword.store.part import Erasure, Target, execute
from afterword.store.repository.files import FOLDER
from afterword.text.plain import digest


@dataclass(frozen=True)
class Worktree:
    """A row of `worktrees`."""

    path: str
    root: str
    project: str
    is_trusted: bool
    reviewed: dict[str, str]
    stamp: str = ""

    @property
    def folder(self) -> Path:
        """Where its notes are."""
        return Path(self.path, FOLDER)


@dataclass(frozen=True, kw_only=True)
class Edit:
    """A text that was written to a repository from this home, or taken out of it."""

    root: str
    name: str
    digest: str
    worktree: str
    note: str = ""
    """The vault's note of which it is a copy, if it is one."""
    substance: str = ""
    """A digest of what that note said then."""
    is_removal: bool = False
    grants: bool = False
    """A person stands behind it, and the default branch has yet to take it over."""
    outranks: bool = False
    """Once approved, it has more standing than its original."""


def stand_ins(home: Home, worktree: str) -> Path:
    """The folder with those notes of the default branch that a working tree lacks or has changed."""
    return home.root / "repositories" / digest(worktree)


def is_trusted(home: Home, project: Project) -> bool:
    """Whether a person trusted this clone under its present name, or the setting lists it."""
    row = home.db.execute("SELECT trusted FROM repositories WHERE root = ?", (str(project.root),)).fetchone()
    return bool(row and row[0] == _identity(project)) or is_trusted_by_setting(home, project)


def is_trusted_by_setting(home: Home, project: Project) -> bool:
    """Whether `repository.trusted` has the project's name or folder."""
    names = (project.name, str(project.root))
    return any(name == p or fnmatchcase(name, p) for p in home.config.repository.trusted for name in names)


def set_trusted(home: Home, project: Project, trusted: bool) -> None:
    """Record a person's answer."""
    query = "INSERT INTO repositories VALUES (?1, ?2, NULL) ON CONFLICT (root) DO UPDATE SET trusted = ?2"
    execute(home, query, str(project.root), _identity(project) if trusted else None)


def swap_heard(home: Home, root: str, new: dict[str, str] | None) -> tuple[bool, dict[str, str] | None]:
    """Store what the person now knows of a clone. Returns whether it was known, and what they knew."""
    row = home.db.execute("SELECT heard FROM repositories WHERE root = ?", (root,)).fetchone()
    query = "INSERT INTO repositories VALUES (?1, NULL, ?2) ON CONFLICT (root) DO UPDATE SET heard = ?2"
    execute(home, query, root, None if new is None else json.dumps(new))
    return row is not None, json.loads(row[0]) if row and row[0] else None


def unhear(home: Home, root: str) -> None:
    """Record that none of a clone's rules applies."""
    execute(home, "UPDATE repositories SET heard = NULL WHERE root = ?", root)


def worktrees(home: Home, path: str | None = None) -> list[Worktree]:
    """Every working tree that has been seen with notes, or the one at a path."""
    rows = home.db.execute("SELECT * FROM worktrees WHERE ?1 IS NULL OR path = ?1", (path,))
    return [Worktree(row[0], row[1], row[2], bool(row[3]), json.loads(row[4]), row[5]) for row in rows]


def stamp_of(home: Home, path: str) -> str | None:
    """The stamp with which a working tree was last saved."""
    row = home.db.execute("SELECT stamp FROM worktrees WHERE path = ?", (path,)).fetchone()
    return str(row[0]) if row else None


def save(home: Home, tree: Worktree) -> None:
    """Store a working tree. An own text that the default branch has now stands or falls with that."""
    with home.transaction() as db:
        values = (*astuple(tree)[:4], json.dumps(tree.reviewed), tree.stamp)
        db.execute("INSERT OR REPLACE INTO worktrees VALUES (?, ?, ?, ?, ?, ?)", values)
        db.executemany(
            "UPDATE repository_edits SET grants = 0 WHERE root = ? AND name = ? AND digest = ?",
            [(tree.root, *pair) for pair in tree.reviewed.items()],
        )
        _drop_unneeded(home, tree.root)


def drop(home: Home, path: str) -> None:
    """Forget a working tree that has gone."""
    execute(home, "DELETE FROM worktrees WHERE path = ?", path)


def edits(home: Home, root: str | None = None) -> dict[tuple[str, str, str], Edit]:
    """Our edits to one clone or to all, by root, file name and digest."""
    rows = home.db.execute("SELECT * FROM repository_edits WHERE ?1 IS NULL OR root = ?1", (root,))
    return {tuple(row[:3]): Edit(**row) for row in rows}


def add_edit(home: Home, edit: Edit) -> None:
    """Store an edit, and have each working tree of its clone looked at again."""
    with home.transaction() as db:
        db.execute(
            "INSERT OR REPLACE INTO repository_edits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(edit)
        )
        db.execute("UPDATE worktrees SET stamp = '' WHERE root = ?", (edit.root,))


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The record that a note was copied to a repository."""
    for edit in edits(home).values():
        if edit.note in target.notes:
            yield Erasure(f"its link to {FOLDER}/{edit.name}", partial(_unlink, home, edit))


def _unlink(home: Home, edit: Edit) -> None:
    add_edit(home, replace(edit, note="", substance=""))
    _drop_unneeded(home, edit.root)


def _drop_unneeded(home: Home, root: str) -> None:
    """A removed file's name has its title. Without an original, only the default branch needs it known."""
    execute(
        home,
        "DELETE FROM repository_edits WHERE root = ?1 AND is_removal AND note = '' AND name NOT IN "
        "(SELECT file.key FROM worktrees, json_each(reviewed) AS file WHERE worktrees.root = ?1)",
        root,
    )


def _identity(project: Project) -> str:
    return f"{project.name} {project.checkout}"
