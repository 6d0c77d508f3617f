"""Keeping a vault that two machines share free of conflicts that Afterword itself would cause."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from afterword.home import Home
from afterword.home.files import read_text, write_atomic
from afterword.home.marks import get_mark, set_mark
from afterword.home.projects import project_at
from afterword.store.vault.files import is_copy_of_reserved

_MACHINE = "store.machine"


def keep_out_of_sync(vault: Path, names: Sequence[str], mark: bytes) -> None:
    """Have git and Syncthing pass over generated files, and delete the conflicted copies that bear `mark`."""
    _add_lines(vault / ".gitignore", {name: f"/{name}" for name in names})
    if project_at(vault):  # git goes on tracking a file that was committed before it was ignored
        _add_lines(vault / ".gitattributes", {name: f"/{name} merge=union" for name in names})
    if (vault / ".stfolder").exists():
        _add_lines(vault / ".stignore", {name: f"/{name}" for name in names})
    for path in (path for name in names for path in vault.glob(f"{Path(name).stem}?*.md")):
        with suppress(OSError):
            if is_copy_of_reserved(path) and mark in path.read_bytes():
                path.unlink()


def keep_folder_out_of_git(folder: Path) -> None:
    """Make a folder that git passes over, without a change to any file that it tracks."""
    if not (folder / ".gitignore").exists():
        write_atomic(folder / ".gitignore", "*\n")


def is_pushed(home: Home) -> bool:
    """Whether the vault is in a git repository that has a remote."""
    project = project_at(home.vault)
    return project is not None and bool(project.remotes)


def name_suffix(home: Home) -> str:
    """What ends a new file's name in a vault that git pushes, where one name on two machines cannot merge."""
    if not is_pushed(home):
        return ""
    if not (machine := get_mark(home, _MACHINE)):
        set_mark(home, _MACHINE, machine := os.urandom(2).hex())
    return f"-{machine}"


def _add_lines(path: Path, lines: dict[str, str]) -> None:
    """Append the line for each name that the file does not mention, so that a person's own line stands."""
    text = read_text(path) if path.exists() else ""
    if missing := [line for name, line in lines.items() if name not in text]:
        with path.open("a", encoding="utf-8") as file:
            file.write(("\n" if text and not text.endswith("\n") else "") + "\n".join(missing) + "\n")
