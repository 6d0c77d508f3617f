"""Telling a vault whose disk is not mounted from one whose notes were deleted."""

import os

from afterword.home import Home
from afterword.home.errors import StorageError
from afterword.home.marks import get_mark, set_mark
from afterword.store.vault import ledger
from afterword.store.vault.files import Root, note_files

FORMAT_FILE = ".afterword-format"
_LAST_SEEN = "store.vault"


def is_away(home: Home) -> bool:
    """Whether the folder is missing or empty, though it held notes. Deleting them leaves `FORMAT_FILE`."""
    root = home.vault
    if os.path.exists(root / FORMAT_FILE) or not ledger.has_notes(home):
        return False
    if not root.is_dir():
        return root.is_symlink() or not root.is_relative_to(home.root)
    path, had_format_file = get_mark(home, _LAST_SEEN, [str(root), False])
    if path != str(root) or any(map(os.path.lexists, ledger.paths(home).values())):
        return False
    return had_format_file or is_blank(home)  # an editor may have put a file of its own in the mount point


def is_blank(home: Home) -> bool:
    """Whether the folder has neither a note nor `FORMAT_FILE`."""
    return not (home.vault / FORMAT_FILE).exists() and not any(note_files(Root(home.vault, "vault")))


def problem(home: Home) -> str | None:
    """What to tell the person while the vault is away."""
    if not is_away(home):
        return None
    if not home.vault.is_dir():
        return f"The vault {home.vault} is missing; mount its disk or correct vault.path."
    return (
        f"The vault {home.vault} has none of its notes; mount its disk, or if you emptied it on purpose, "
        f"create an empty file {FORMAT_FILE} in it."
    )


def require_present(home: Home) -> None:
    """Raise `StorageError` while the vault is away."""
    if message := problem(home):
        raise StorageError(message)


def record_seen(home: Home) -> None:
    """Remember where the notes are, so that a new `vault.path` is not taken for a disk that has gone."""
    seen = [str(home.vault), (home.vault / FORMAT_FILE).exists()]
    if seen != get_mark(home, _LAST_SEEN):
        set_mark(home, _LAST_SEEN, seen)


def is_behind_broken_link(home: Home, relative: str) -> bool:
    """Whether a path of the vault leads through a link to a folder that is not there."""
    folders = (folder for folder in (home.vault / relative).parents if folder.is_relative_to(home.vault))
    return any(folder.is_symlink() and not folder.exists() for folder in folders)
