"""The files of `.agents/memory/`. They may be a stranger's, so no link is followed."""

import os
from pathlib import Path

from afterword.home.errors import InputError
from afterword.home.files import read_text, stamp
from afterword.text.plain import digest

FOLDER = ".agents/memory"
MAX_BYTES = 100_000
MAX_NOTES = 1000


def is_note_name(name: str) -> bool:
    """Whether a file of this name in the folder is a note."""
    return name.endswith(".md") and name[0] != "." and name.lower() != "readme.md" and name.isprintable()


def note_paths(folder: Path) -> list[Path]:
    """The notes in a folder, by name, up to `MAX_NOTES`."""
    return [folder / name for name in _names(folder)]


def stamps(folder: Path) -> list[str]:
    """Something that changes whenever one of `note_paths` does. Hooks call this, so it makes no `Path`."""
    return [f"{name} {stamp(f'{folder}/{name}')}" for name in _names(folder)]


def is_plain(path: Path) -> bool:
    """Whether a note's path has no link in the part that a checkout controls."""
    return not (path.is_symlink() or _is_linked(path.parent))


def require_plain(path: Path) -> None:
    """Raise `InputError` unless `is_plain`."""
    if not is_plain(path):
        raise InputError(f"{path} is reached through a symbolic link; replace the link with a real one.")


def read(path: Path) -> str:
    """A note's text."""
    require_plain(path)
    return read_text(path, MAX_BYTES)


def text_digest(text: str) -> str:
    """Names a text, whichever line ends git checked it out with."""
    return digest(text.replace("\r\n", "\n"))


def _names(folder: Path) -> list[str]:
    if _is_linked(folder):
        return []
    try:
        with os.scandir(folder) as entries:
            names = [e.name for e in entries if is_note_name(e.name) and e.is_file(follow_symlinks=False)]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
    return sorted(names)[:MAX_NOTES]


def _is_linked(folder: Path) -> bool:
    return folder.is_symlink() or folder.parent.is_symlink()
