"""Which project a folder belongs to, and which notes apply there.

Git's files are read directly: this runs before every prompt, and starting `git` would double its cost.
"""

import os
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from afterword.home import ssh_aliases
from afterword.home.paths import Home
from afterword.text.patterns import lazy_pattern

_REMOTE = lazy_pattern(r'^\s*\[remote\s+"([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^"\n]+)', re.MULTILINE)
_URL = lazy_pattern(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:]+):(?!//))(.+)", re.I)


@dataclass(frozen=True)
class Project:
    """A repository: `name` is its normalised remote, or else its main worktree's `root`."""

    name: str
    root: Path
    checkout: str
    """Tells this clone from an unrelated one that is later put at the same path."""
    worktree: Path = field(compare=False)
    """The working tree that holds the folder: `root`, or a linked one."""
    git: Path
    """The folder of objects and branches that all its worktrees share."""
    remotes: tuple[str, ...]
    aliases: frozenset[str] = frozenset()
    """Its name as each SSH alias of its host spells it, under which older notes may stand."""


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
            if os.path.exists(candidate / ".git") or os.path.exists(candidate / ".jj" / "repo"):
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
        project.name,
        frozenset({*names, *project.aliases, project.name, str(project.root)}),
        worktree=str(project.worktree),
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
    root, git = _git_folder(worktree) if os.path.exists(worktree / ".git") else _jujutsu_folder(worktree)
    urls = dict(_REMOTE.findall(_read(git / "config")))
    url = next((url for url in (urls.get("origin", ""), *urls.values()) if normalise_remote(url)), "")
    name, aliases = _names(url) if url else (str(root), frozenset[str]())
    # Git writes `description` once, when it creates the repository.
    born = git / "description"
    checkout = str(born.stat().st_mtime_ns) if born.exists() else ""
    return Project(name, root, checkout, worktree, git, tuple(urls), aliases)


def _git_folder(worktree: Path) -> tuple[Path, Path]:
    """The main worktree, and the folder that all worktrees share."""
    git = worktree / ".git"
    if git.is_file():  # a linked worktree or a submodule
        git = worktree / _read(git).removeprefix("gitdir:").strip()
        if common := _read(git / "commondir").strip():
            git = Path(os.path.realpath(git / common))
            return git.parent if git.name == ".git" else git, git
    return worktree, git


def _jujutsu_folder(workspace: Path) -> tuple[Path, Path]:
    """The same for a Jujutsu workspace. In all but the first, `.jj/repo` is a file that points to that."""
    repo = workspace / ".jj" / "repo"
    if repo.is_file():
        repo = Path(os.path.realpath(repo.parent / _read(repo).strip()))
    git = Path(os.path.realpath(repo / "store" / (_read(repo / "store" / "git_target").strip() or "git")))
    return _git_folder(git.parent) if git.name == ".git" else (repo.parent.parent, git)


def _names(url: str) -> tuple[str, frozenset[str]]:
    """The name that a remote gives a project on every machine, and its other spellings on this one."""
    written, _, path = str(normalise_remote(url)).partition("/")
    entries = ssh_aliases.read_entries()
    host = written if url.lower().startswith("http") else ssh_aliases.real_host(written, entries)
    others = {written, *ssh_aliases.aliases_of(host, entries)} - {host}
    return f"{host}/{path}", frozenset(f"{alias}/{path}" for alias in others)


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
