"""The files of `.agents/memory/`. They may be a stranger's, so no link is followed."""

import os
import time
from pathlib import Path

from afterword.home.errors import InputError
from afterword.home.files import read_text, stamp
from afterword.text.plain import digest

FOLDER = ".agents/memory"
MAX_BYTES = 100_000
MAX_NOTES = 1000
_ALWAYS_SCANNED = 100
_RESCAN_SECONDS = 10
_last_scans: dict[Path, tuple[object, str]] = {}


def is_note_name(name: str) -> bool:
    """Whether a file of this name in the folder is a note."""
    return name.endswith(".md") and name[0] != "." and name.lower() != "readme.md" and name.isprintable()


def note_paths(folder: Path) -> list[Path]:
    """The notes in a folder, by name, up to `MAX_NOTES`."""
    return [folder / name for name in _names(folder)]


def state(folder: Path) -> str:
    """Something that changes when one of `note_paths` does. Every hook calls this.

    Git replaces files, which shows in the folder's own stamp. So a large folder's files are looked at only
    now and then, and an edit in place may go unseen for `_RESCAN_SECONDS`.
    """
    key = stamp(folder), time.monotonic() // _RESCAN_SECONDS
    if (last := _last_scans.get(folder)) and last[0] == key:
        return last[1]
    names = _names(folder)
    found = digest(*(f"{name} {stamp(f'{folder}/{name}')}" for name in names))
    if len(names) > _ALWAYS_SCANNED:
        _last_scans[folder] = key, found
    return found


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
