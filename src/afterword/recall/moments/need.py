"""How often and how lately a note was needed, measured in the project's own sessions."""

import math
from bisect import bisect_right
from collections.abc import Iterable

from afterword.home import Home
from afterword.home.projects import Scope
from afterword.hosts.registry import HOSTS
from afterword.store import recall_log
from afterword.store.archive import Archive
from afterword.store.vault.note import Note

HALF_LIFE = 60
"""Sessions. The clock plays no part, so a holiday erases nothing."""
_REMEMBERED = 8 * HALF_LIFE


class Need:
    """Weighs notes by the sessions in their sources."""

    def __init__(self, home: Home, scope: Scope, notes: Iterable[Note]) -> None:
        latest = Archive(home).sessions(scope, limit=_REMEMBERED)
        self._ages = {session.key: age for age, session in enumerate(latest)}
        self._days = sorted(session.ended[:10] for session in latest)
        pairs = [(key, note.id) for note in notes for key in sessions_of(note) if key in self._ages]
        self._ignored = recall_log.briefed(home, pairs)

    def of(self, note: Note) -> float:
        """One for each session that needed the note, less with age, and double if the brief had said it."""
        weights = [
            _faded(self._ages[key]) * (2 if (key, note.id) in self._ignored else 1)
            for key in sessions_of(note)
            if key in self._ages
        ]
        return sum(weights) or _faded(self._sessions_since(note.updated or note.created))

    def _sessions_since(self, day: str) -> int:
        return len(self._days) - bisect_right(self._days, day[:10]) if day else 0


def _faded(age: int) -> float:
    return math.pow(0.5, age / HALF_LIFE)


def sessions_of(note: Note) -> set[str]:
    """The sessions that taught or confirmed a note. A channel, such as the command line, is not one."""
    return {
        source.session
        for source in note.sources
        if source.turn is not None or source.session.partition("/")[0] in HOSTS
    }
