"""Keeping the notes for a task from the call that launches a subagent until that subagent is known."""

import json
from dataclasses import replace

from afterword.hosts.events import Reply
from afterword.hosts.registry import HOSTS
from afterword.recall.moments import log
from afterword.recall.moments.fitting import titles
from afterword.recall.moments.session import Session
from afterword.recall.ranking.hits import Hit
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import hit_of, render
from afterword.text.plain import digest

Tasks = dict[str, list[str]]
"""The ids of notes, by the digest of their task's name."""
_WAITING = "waiting tasks"
_UNDECIDED = "possible tasks"
_WAIT_SECONDS = 120
_MOST_NOTES = 4


def before_launch(recaller: Recaller, session: Session) -> Reply:
    """Find the notes for a task now: the event that reaches the subagent does not repeat the task."""
    event = session.event
    ids = [hit.note.id for hit in recaller.recall(event.prompt, session.scope).hits]
    name = digest(HOSTS[event.host].launched_task(event))

    def add(_: object) -> None:
        count, tasks = _waiting(session)
        tasks[name] = list(dict.fromkeys([*tasks.get(name, ()), *ids]))
        session.share({_WAITING: json.dumps([count + 1, tasks])})

    session.write(add)
    return Reply()


def claim(recaller: Recaller, session: Session) -> list[Hit]:
    """The notes for a subagent's task. If it could be one of several, only those that suit them all."""
    tasks: Tasks = {}

    def take(_: object) -> None:
        count, waiting = _waiting(session)
        tasks.update(waiting)
        session.share({_WAITING: json.dumps([count - 1, waiting]) if count > 1 else ""})

    session.write(take)
    possible = _possible(session, tasks)
    common = [id_ for ids in possible[:1] for id_ in ids if all(id_ in other for other in possible)]
    if any(len(ids) > len(common) for ids in possible):
        session.put({_UNDECIDED: json.dumps(tasks)})
    return _hits(recaller, session, common)


def claim_the_rest(recaller: Recaller, session: Session) -> Reply:
    """After a subagent's first call, the notes that `claim` held back. By now the host names its task."""
    kept = session.get(_UNDECIDED) if session.event.subagent else ""
    if not kept or not session.put({_UNDECIDED: ""}):
        return Reply()
    told = session.told(recaller.index)
    ids = dict.fromkeys(id_ for ids in _possible(session, json.loads(kept)) for id_ in ids if id_ not in told)
    return give(session, _hits(recaller, session, list(ids)))


def give(session: Session, hits: list[Hit]) -> Reply:
    """The reply with a task's notes, recorded as given."""
    if not (hits := hits[:_MOST_NOTES]):
        return Reply()
    notes = [hit.note for hit in hits]
    if session.event.subagent:  # otherwise the record would be the parent's
        session.add_told(notes)
    log.record(session, session.event.prompt, "Close to a subagent's task.", hits)
    is_shown = session.home.config.moments.show_titles
    return Reply(context=render(hits), message=f"Afterword gave a subagent: {titles(notes)}" * is_shown)


def _possible(session: Session, tasks: Tasks) -> list[list[str]]:
    """The notes of each task that could be this subagent's."""
    name = HOSTS[session.event.host].own_task(session.event) if len(tasks) > 1 else ""
    return [tasks[digest(name)]] if name and digest(name) in tasks else list(tasks.values())


def _hits(recaller: Recaller, session: Session, ids: list[str]) -> list[Hit]:
    notes = (recaller.index.get(note_id, session.scope) for note_id in ids)
    return [replace(hit_of(note), reason="It is close to the task.") for note in notes if note]


def _waiting(session: Session) -> tuple[int, Tasks]:
    """How many subagents have not started yet, and the tasks that were launched along with theirs."""
    count, tasks = json.loads(session.shared(within=_WAIT_SECONDS).get(_WAITING) or "[0, {}]")
    return count, tasks
