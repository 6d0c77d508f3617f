"""Searching a session's new turns for incidents."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

from afterword.hosts.transcripts.turn import Turn
from afterword.learn.recurrences.grouping import Requests
from afterword.learn.recurrences.kinds import incidents_at
from afterword.learn.recurrences.stretch import REACH, Stretch
from afterword.recall.ranking.recaller import Recaller
from afterword.store import incidents
from afterword.store.archive import Session
from afterword.store.archive.projects import project_of
from afterword.store.incidents import Incident

_TURNS_AT_ONCE = 1_000


def scan(recaller: Recaller, session: Session) -> None:
    """Record the incidents of the turns that have not been searched. Doing so twice changes nothing.

    The last turns before those are searched again, since what came of them may be known only now.
    """
    home = recaller.home
    done = incidents.scanned(home, session.key)
    if session.turns <= done:
        return
    turns = recaller.store.archive.turns(session.key, max(done - 2 * REACH, 0), session.turns)
    requests = cache(partial(Requests, recaller))
    earlier = incidents.of_session(home, session.key, done - REACH)
    keys = {(each.turn, each.subject): each.key for each, _ in earlier}
    window: list[Turn] = []
    while more := list(islice(turns, _TURNS_AT_ONCE)):
        window, found = window[-2 * REACH :] + more, []
        stretch = Stretch(home, session.key, window, _checkout(session.cwd), session.cwd)
        for turn, incident in _incidents(stretch, done - REACH):
            project = project_of(home, session, turn) or session.cwd
            if incident.kind == "words":
                key = keys.get((incident.turn, incident.subject)) or requests(project).key_for(incident)
                incident = replace(incident, key=key)
            found.append((project, replace(incident, time=turn.time or session.ended)))
        done = max(done, window[-1].number)
        incidents.record(home, session.key, found, done)
    incidents.record(home, session.key, [], session.turns)


def _incidents(stretch: Stretch, after: int) -> Iterator[tuple[Turn, Incident]]:
    for position, turn in enumerate(stretch.turns):
        if turn.number > after:
            yield from ((turn, each) for each in incidents_at(stretch, position))


def _checkout(folder: str) -> str:
    """The top of the working tree that holds a folder, or the folder itself."""
    places = (Path(folder), *Path(folder).parents) if folder else ()
    return next((str(place) for place in places if os.path.exists(place / ".git")), folder)
