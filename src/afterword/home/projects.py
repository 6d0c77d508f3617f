"""Which project a folder belongs to, and which notes apply there.

Git's files are read directly: this runs before every prompt, and starting `git` would double its cost.
"""

import os
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afterword.home.paths import Home

_REMOTE = re.compile(r'^\s*\[remote\s+"([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_URL = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:]+):(?!//))(.+)", re.I)


@dataclass(frozen=True)
class Project:
    """A repository: `name` is its normalised remote, or else its main worktree's `root`."""

    name: str
    root: Path
    checkout: str
    """Tells this clone from an unrelated one that is later put at the same path."""
    worktree: Path
    """The working tree that holds the folder: `root`, or a linked one."""
    git: Path
    """The folder of objects and branches that all its worktrees share."""
    remotes: tuple[str, ...]


@dataclass(frozen=True)
class Scope:
    """The notes that apply in one place: those with no project, and those of one of `names`."""

    project: str | None = None
    names: frozenset[str] = frozenset()
    everywhere: bool = False
    """Admit every project's notes. For a person who is browsing, never for an agent."""
    worktree: str = ""
    """The working tree whose `.agents/memory` applies. Without it, every one's does."""

    @classmethod
    def of(cls, project: str | None) -> "Scope":
        """The scope of a project that is known only by name."""
        return cls(project, frozenset([project] if project else []))

    def admits(self, project: str | None) -> bool:
        """Whether a note of `project` applies here."""
        return not project or self.everywhere or project in self.names


EVERYWHERE = Scope(everywhere=True)


def project_at(folder: str | os.PathLike[str]) -> Project | None:
    """The repository that holds `folder`, shared by its subfolders and worktrees."""
    try:
        start = Path(os.path.realpath(folder))
        for candidate in (start, *start.parents):
            if os.path.exists(candidate / ".git"):
                return _read_project(candidate)
    except (OSError, ValueError):
        pass
    return None


def scope_at(home: Home, folder: str | os.PathLike[str] | None) -> Scope:
    """The scope of an agent that works in `folder`, with every name that its project has had."""
    project = project_at(folder) if folder else None
    if project is None:
        return Scope()
    key = (str(project.root), project.checkout)
    rows = home.db.execute("SELECT name FROM project_names WHERE root = ? AND checkout = ?", key)
    names = {row["name"] for row in rows}
    if project.name not in names:
        with suppress(sqlite3.OperationalError):  # a read-only home can still be read
            home.db.execute("INSERT OR IGNORE INTO project_names VALUES (?, ?, ?)", (*key, project.name))
    return Scope(
        project.name, frozenset({*names, project.name, str(project.root)}), worktree=str(project.worktree)
    )


def clones_of(home: Home, project: str) -> list[tuple[Path, str]]:
    """The root and `checkout` of each clone that has gone by this name or path."""
    rows = home.db.execute("SELECT root, checkout FROM project_names WHERE ? IN (name, root)", (project,))
    return [(Path(root), checkout) for root, checkout in rows]


def normalise_remote(url: str) -> str | None:
    """`git@github.com:Acme/api.git` and its other spellings as `github.com/acme/api`; None for a path."""
    match = _URL.fullmatch(url.strip())
    if match is None:
        return None
    return f"{match[1] or match[2]}/{match[3].strip('/').removesuffix('.git')}".lower()


def _read_project(worktree: Path) -> Project:
    git, own_worktree = worktree / ".git", worktree
    if git.is_file():  # a linked worktree or a submodule
        git = worktree / _read(git).removeprefix("gitdir:").strip()
        if common := _read(git / "commondir").strip():
            git = Path(os.path.realpath(git / common))
            worktree = git.parent if git.name == ".git" else git
    remotes = {name: normalise_remote(url) for name, url in _REMOTE.findall(_read(git / "config"))}
    remote = remotes.get("origin") or next(filter(None, remotes.values()), None)
    # Git writes `description` once, when it creates the repository.
    born = git / "description"
    checkout = str(born.stat().st_mtime_ns) if born.exists() else ""
    return Project(remote or str(worktree), worktree, checkout, own_worktree, git, tuple(remotes))


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
