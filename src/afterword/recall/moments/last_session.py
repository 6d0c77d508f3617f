"""The session before this one: the brief's line on it, and its hand-over."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from afterword.home import Home
from afterword.home.projects import scope_at
from afterword.hosts.reading import transcript_file
from afterword.hosts.registry import HOSTS
from afterword.hosts.transcripts import Turn
from afterword.recall.moments.fitting import clipped
from afterword.recall.moments.requests import asks_to_go_on
from afterword.recall.moments.session import last_prompted
from afterword.recall.ranking.trivial import is_trivial
from afterword.store.archive import Archive, Session

_MOST_SESSIONS = 20
_OPENING_TURNS = 30
_GOAL_BYTES = 120


@dataclass(frozen=True)
class Handover:
    """The hand-over of one archived session."""

    session: str
    ended: str
    text: str


def last_session_line(home: Home, folder: str | os.PathLike[str], own: str = "") -> str:
    """One line on the last session here other than `own`, or "" if there was none."""
    archive = Archive(home)
    sessions = _worked_here(archive, folder, own)
    if (last := next(sessions, None)) is None:
        return ""
    goal = _goal(archive, chain([last], sessions))
    about = f': "{clipped(goal.text, _GOAL_BYTES)}"' if goal else ""
    return f"The last session here ended {_when(last)}{about}. `afterword handover` says where it stood."


def last_handover(
    home: Home, folder: str | os.PathLike[str], session: str = "", *, own: str = "", catch_up: bool = True
) -> Handover | None:
    """The hand-over of `session`, or else of the last one but `own` in the project that holds `folder`.

    With `catch_up`, what its transcript has gained is archived first, which may wait for a lock.
    """
    from afterword.recall.moments.handover import (
        handover_text,  # slow to load, and a start needs only the line
    )

    archive = Archive(home)
    sessions = iter([archive.session(session)]) if session else _worked_here(archive, folder, own)
    if (found := next(sessions, None)) is None:
        return None
    if catch_up and found.transcript and transcript_file(found.transcript) and home.is_writable():
        found = archive.add_transcript(Path(found.transcript), found.host, found.cwd, found.key) or found
    goal = _goal(archive, chain([found], sessions))
    text = handover_text(home, chain([goal] if goal else [], archive.turns(found.key)), found.cwd)
    lead = f"Hand-over from the session {found.key}, last active {_when(found)}."
    return Handover(found.key, found.ended, f"{lead}\n{text}")


def calling_session(home: Home, folder: str | os.PathLike[str]) -> str:
    """The key of the session whose agent started this process, or "" if a person did."""
    for host in HOSTS.values():
        if session_id := os.environ.get(host.session_variable):
            return f"{host.name}/{session_id}"
    agents = [host.name for host in HOSTS.values() if os.environ.get(host.agent_variable)]
    return last_prompted(home, agents, scope_at(home, folder)) if agents else ""


def _worked_here(archive: Archive, folder: str | os.PathLike[str], own: str) -> Iterator[Session]:
    """The sessions of a project or plain folder, newest first, less those that were only a greeting."""
    scope, here = scope_at(archive.home, folder), os.path.realpath(folder)

    def is_here(session: Session) -> bool:
        if scope.project:
            return session.project in scope.names
        return os.path.realpath(session.cwd or "/") == here

    sessions = (each for each in archive.sessions(scope) if each.key != own and is_here(each))
    return (each for each in islice(sessions, _MOST_SESSIONS) if any(map(is_work, archive.turns(each.key))))


def is_work(turn: Turn) -> bool:
    """Whether a turn shows that a session has work of its own."""
    return turn.role == "tool" or _states_a_task(turn)


def _states_a_task(turn: Turn) -> bool:
    return turn.role == "user" and not is_trivial(turn.text) and not asks_to_go_on(turn.text)


def _goal(archive: Archive, sessions: Iterable[Session]) -> Turn | None:
    """The prompt that began the work. A session that only carried on has that of the one before it."""
    for session in sessions:
        prompts = (turn for turn in archive.turns(session.key, until=_OPENING_TURNS) if turn.role == "user")
        first = next((turn for turn in prompts if _states_a_task(turn) or asks_to_go_on(turn.text)), None)
        if first is None or _states_a_task(first):
            return first
    return None


def _when(session: Session) -> str:
    return f"{session.ended[:16].replace('T', ' ')} UTC"
