"""Which files in a tree are notes."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from afterword.store.vault.copy_names import original_of
from afterword.store.vault.note import Place

_SUFFIXES = (".md", ".markdown", ".mdx", ".mdown")
RESERVED = ("MEMORY.md", "ABOUT.md", "GUIDE.md")
"""Files at the top of the vault that assistants are handed as instructions. No change writes them."""
_RESERVED_STEMS = tuple(name.removesuffix(".md") for name in RESERVED)
_NOT_NOTES_IN_VAULT = (*RESERVED, "skills")


@dataclass(frozen=True)
class Root:
    """A tree of notes: the vault, the team mirror, or a folder with the project that it belongs to."""

    path: Path
    place: Place
    project: str | None = None


def note_files(root: Root, on_error: Callable[[Path, OSError], object] | None = None) -> Iterator[Path]:
    """Every note file, in name order. Symlinks are followed, and no folder is visited twice."""
    return map(Path, note_file_names(root, on_error))


def note_file_names(root: Root, on_error: Callable[[Path, OSError], object] | None = None) -> Iterator[str]:
    """`note_files` as strings, for a scan. Making a `Path` costs more than looking at its file."""
    seen: set[tuple[int, int]] = set()
    top = str(root.path)
    folders, linked = [top], list[str]()
    while folders or linked:
        # Links come last, so that a folder with two ways in is listed under its real name.
        folder = (folders or linked).pop()
        try:
            entries = _unseen_entries(folder, seen)
        except OSError as error:
            if on_error:
                on_error(Path(folder), error)
            continue
        for entry in entries:
            if _is_skipped(root, entry.name, at_top=folder is top):
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.append(entry.path)
            elif entry.is_symlink() and os.path.isdir(entry):
                linked.append(entry.path)
            elif entry.name.lower().endswith(_SUFFIXES) and _is_file(entry):
                yield entry.path


def is_note_path(root: Root, path: Path) -> bool:
    """Whether a file at this path would be one of the root's notes."""
    if not path.is_relative_to(root.path) or not path.name.lower().endswith(_SUFFIXES):
        return False
    parts = path.relative_to(root.path).parts
    return not any(_is_skipped(root, name, at_top=depth == 0) for depth, name in enumerate(parts))


def is_reserved(vault: Path, path: Path) -> bool:
    """Whether a write to this path would reach a reserved file, through a link or another case too."""
    if os.path.exists(path):
        return any(os.path.exists(vault / name) and path.samefile(vault / name) for name in RESERVED)
    real = Path(os.path.realpath(path))
    is_at_top = real.parent == Path(os.path.realpath(vault))
    return is_at_top and real.name.lower() in map(str.lower, RESERVED)  # macOS ignores case


def is_copy_of_reserved(path: Path) -> bool:
    """Whether a sync tool made this file from a reserved one."""
    original = original_of(path)
    return original is not None and original.name in RESERVED


def _unseen_entries(folder: str, seen: set[tuple[int, int]]) -> list[os.DirEntry[str]]:
    info = os.stat(folder)
    if (info.st_dev, info.st_ino) in seen:
        return []
    seen.add((info.st_dev, info.st_ino))
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def _is_file(entry: os.DirEntry[str]) -> bool:
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _is_skipped(root: Root, name: str, *, at_top: bool) -> bool:
    if name.startswith(".") or name == "node_modules":
        return True
    if not at_top or root.place == "folder":
        return False
    return name in _NOT_NOTES_IN_VAULT or (
        name.startswith(_RESERVED_STEMS) and is_copy_of_reserved(Path(name))
    )
