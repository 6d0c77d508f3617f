"""Which sessions and turns may be recorded: none while paused, in an excluded folder, or of our own."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from unicodedata import normalize

from afterword.home import Home
from afterword.home.config import set_config
from afterword.home.files import ignores_case
from afterword.home.projects import project_at
from afterword.home.settings.capture import MODEL_CALL_FOLDER
from afterword.hosts.transcripts.records import utc
from afterword.hosts.transcripts.turn import Turn
from afterword.store.archive import refusals


def accepts(home: Home, cwd: str) -> bool:
    """Whether what happens in this folder now may be recorded."""
    with suppress(sqlite3.OperationalError, OSError):  # a read-only home must still get its answer
        _pauses(home)
    return not home.config.capture.paused and not is_excluded(home, cwd)


def is_excluded(home: Home, cwd: str) -> bool:
    """Whether the folder is inside an excluded one, or is a worktree of an excluded repository."""
    if MODEL_CALL_FOLDER in Path(cwd).parts:
        return True
    if not (cwd and home.config.capture.exclude):
        return False
    project = project_at(cwd)
    folders = {cwd, _real(cwd), str(project.root) if project else cwd}
    patterns = {_real(os.path.expanduser(given)) for given in home.config.capture.exclude if given}
    patterns |= set(home.config.capture.exclude)
    if ignores_case(cwd):
        folders, patterns = (
            {normalize("NFC", name).casefold() for name in each} for each in (folders, patterns)
        )
    return any(
        str(parent) == pattern or fnmatchcase(str(parent), pattern.rstrip("/"))
        for folder in map(Path, folders)
        for parent in (folder, *folder.parents)
        for pattern in patterns
    )


def set_paused(home: Home, paused: bool) -> None:
    """Pause or resume. Turns made in between are passed over when the transcript is next read."""
    _pauses(home)
    set_config(home.config_file, "capture.paused", paused)
    _pauses(home)


def turn_filter(home: Home) -> Callable[[Turn], bool]:
    """A test of whether a turn may be recorded, given when and where it was made."""
    pauses = _pauses(home)
    excluded = cache(lambda cwd: is_excluded(home, cwd))
    return lambda turn: not excluded(turn.cwd) and not any(start <= turn.time < end for start, end in pauses)


def _pauses(home: Home) -> list[list[str]]:
    """The start and end of each pause. The setting can be edited by hand, so its file dates a change."""
    pauses = refusals.pauses(home)
    was_paused = bool(pauses) and pauses[-1][1] == refusals.STILL_PAUSED
    if home.config.capture.paused != was_paused:
        changed = datetime.now(UTC)
        with suppress(FileNotFoundError):
            changed = datetime.fromtimestamp(home.config_file.stat().st_mtime, UTC)
        when = utc(changed.isoformat())
        pauses = (
            [*pauses[:-1], [pauses[-1][0], when]] if was_paused else [*pauses, [when, refusals.STILL_PAUSED]]
        )
        refusals.set_pauses(home, pauses)
    return pauses


def _real(path: str) -> str:
    return os.path.realpath(path.replace("\0", ""))
