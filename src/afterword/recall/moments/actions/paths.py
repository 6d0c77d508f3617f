"""Matching the paths and globs in notes against the files that an agent touches."""

import os
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from afterword.home.projects import project_at
from afterword.hosts.reading import up_to_repository
from afterword.text.patterns import lazy_pattern

_WILD = lazy_pattern(r"\[[^\]]*\]|[*?/]")


def root_of(folder: str) -> str:
    """The top of the worktree that holds a folder, or else the folder."""
    return str(up_to_repository(Path(os.path.realpath(folder)))[-1])


def from_root(path: str, root: str) -> str:
    """An absolute path as notes spell it: from the top of its worktree, if that is the project's."""
    folder, name = os.path.split(path)
    own = root_of(folder)
    if own != root and os.path.exists(f"{own}/.git") and _name(own) == _name(root):
        root = own
    return os.path.join(os.path.realpath(folder), name).removeprefix(f"{root.rstrip('/')}/")


def matches(glob: str, path: str) -> bool:
    """As in .gitignore: with no slash a glob holds at any depth, and a folder stands for its contents."""
    clue, wanted = _prepared(glob)
    if clue not in path:
        return False
    parts = path.split("/")
    reached = {0}
    for part in wanted:
        if part == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            # Brackets are also part of many a file's name.
            fits = [
                at
                for at in reached
                if at < len(parts) and (parts[at] == part or fnmatchcase(parts[at], part))
            ]
            reached = {at + 1 for at in fits}
        if not reached:
            return False
    return len(parts) in reached or "*" not in wanted[-1] or wanted[-1] == "**"


@lru_cache(maxsize=16_384)
def _prepared(glob: str) -> tuple[str, tuple[str, ...]]:
    """The longest text that a matching path must hold, and the glob's parts."""
    glob = os.path.expanduser(glob).rstrip("/") if "\0" not in glob else ""
    parts = glob.removeprefix("./").split("/") if "/" in glob else ["**", glob]
    return max(_WILD.split("/".join(parts)), key=len), tuple(parts)


def _name(folder: str) -> str | None:
    project = project_at(folder)
    return project.name if project else None
