"""A project's sessions in order, which is the clock that the report measures by."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from afterword.home.projects import Scope
from afterword.store import recall_log
from afterword.store.store import Store


class Timeline:
    """Some sessions, the earliest first."""

    def __init__(self, starts: Iterable[tuple[float, str]]) -> None:
        ordered = sorted(starts)
        self.times = [start for start, _ in ordered]
        self._places = {key: place for place, (_, key) in enumerate(ordered)}

    def __len__(self) -> int:
        return len(self.times)

    def places(self, sessions: Iterable[str]) -> list[int]:
        """The positions of those of the sessions that are here, in order."""
        return sorted({self._places[key] for key in sessions if key in self._places})

    def before(self, moment: float) -> int:
        """How many sessions began before a time."""
        return bisect_left(self.times, moment)


class Timelines:
    """The archived sessions of a scope: all of them, and those of each project."""

    def __init__(self, store: Store, scope: Scope) -> None:
        heard = recall_log.session_starts(store.home)
        self.sessions = {s.key: s for s in store.archive.sessions(scope) if scope.everywhere or s.project}
        self.logged_from = min(heard.values(), default=math.inf)
        """How far back the recall log goes."""
        starts = defaultdict(list)
        for key, session in self.sessions.items():
            starts[session.project].append((heard.get(key) or _seconds(session.started), key))
        self.whole = Timeline(start for each in starts.values() for start in each)
        self._projects = {project: Timeline(each) for project, each in starts.items() if project}

    def of(self, project: str | None) -> Timeline:
        """The sessions in which a note of this project applies."""
        return self._projects.get(project, Timeline([])) if project else self.whole

    def active_since(self, moment: float) -> set[str]:
        """The sessions that have a turn after a time."""
        return {key for key, session in self.sessions.items() if _seconds(session.ended) >= moment}


def _seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp() if stamp else 0
