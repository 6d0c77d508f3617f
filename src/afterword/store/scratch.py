"""The scratch pad: a project's working notes. They survive compaction, expire, and are never indexed."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from afterword.home import Home
from afterword.home.clock import settled_time
from afterword.home.errors import InputError, LimitError
from afterword.home.projects import scope_at
from afterword.store import recall_log
from afterword.store.part import Erasure, Target, execute
from afterword.text.plain import one_line, visible, well_formed
from afterword.text.secrets import redact

MAX_CHARACTERS = 2_000
MAX_JOTTINGS = 200
_TURN_SECONDS = 3_600

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Jotting:
    """One addition to a pad."""

    time: float
    text: str


def append(home: Home, folder: Folder, text: str, *, replace: bool = False) -> None:
    """Add to the pad of the project that holds `folder`. A full pad drops its oldest jotting.

    With `replace`, the text takes the place of all that was there.
    """
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"A jotting holds at most {MAX_CHARACTERS:,} characters; shorten or split it.")
    text = redact(visible(text)).strip()
    if not text:
        raise InputError("There is nothing to put on the scratch pad; give some text.")
    home.require_writable()
    pad = _names(home, folder)[0]
    with home.transaction() as db:
        if replace:
            clear(home, folder)
        db.execute("INSERT INTO scratch VALUES (NULL, ?, ?, ?)", (pad, time.time(), text))
        db.execute(
            "DELETE FROM scratch WHERE id IN "
            "(SELECT id FROM scratch WHERE pad = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (pad, MAX_JOTTINGS),
        )


def read(home: Home, folder: Folder) -> list[Jotting]:
    """What is on the pad and has not expired, oldest first."""
    names = _names(home, folder)
    rows = home.db.execute(
        f"SELECT time, text FROM scratch WHERE pad IN ({','.join('?' * len(names))}) "
        "AND time > ? ORDER BY id",
        (*names, _expiry(home, time.time())),
    )
    return [Jotting(*row) for row in rows]


def clear(home: Home, folder: Folder) -> int:
    """Empty the pad, and return how many jottings it held."""
    home.require_writable()
    count, names = len(read(home, folder)), _names(home, folder)
    with home.transaction() as db:
        db.executemany("DELETE FROM scratch WHERE pad = ?", [(name,) for name in names])
    return count


def prune(home: Home) -> None:
    """Delete what has expired from every pad."""
    with home.transaction() as db:
        db.execute("DELETE FROM scratch WHERE time <= ?", (_expiry(home, settled_time(home)),))


def erase(home: Home, target: Target) -> Iterator[Erasure]:
    """The lines that quote the notes, and those put on the session's pad while it ran."""
    moments = recall_log.entries(home, session=target.session, limit=None) if target.session else []
    for line, pad, written, text in home.db.execute("SELECT id, pad, time, text FROM scratch").fetchall():
        # A shell does not say which session it serves, so its lines are matched by time.
        is_the_sessions = any(
            0 <= written - moment.time <= _TURN_SECONDS
            and (moment.project == pad or (moment.project is None and pad.startswith("/")))
            for moment in moments
        )
        if is_the_sessions or target.traces.is_quoted_in(text):
            delete = partial(execute, home, "DELETE FROM scratch WHERE id = ?", line)
            yield Erasure(f"the scratch line “{one_line(text, 120)}”", delete)


def _expiry(home: Home, now: float) -> float:
    return now - home.config.moments.scratch_days * 86_400


def _names(home: Home, folder: Folder) -> list[str]:
    """The pad's name, then those that its project had before."""
    scope = scope_at(home, folder)
    return [well_formed(name) for name in (scope.project or os.path.realpath(folder), *scope.names)]
