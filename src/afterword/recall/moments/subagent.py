"""A subagent starts with the standing rules and the notes for its task."""

from dataclasses import replace

from afterword.hosts.events import Reply
from afterword.recall.moments import log
from afterword.recall.moments.brief import Brief, build_brief
from afterword.recall.moments.fitting import titles
from afterword.recall.moments.session import Session
from afterword.recall.moments.start import record_brief
from afterword.recall.ranking.hits import Hit
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import hit_of, render

_WAITING = "tasks"
_WAIT_SECONDS = 120
_MOST_NOTES = 4


def before_launch(recaller: Recaller, session: Session) -> Reply:
    """Find the notes for a task now: the event that reaches the subagent does not repeat the task."""
    ids = [hit.note.id for hit in recaller.recall(session.event.prompt, session.scope).hits]

    def add(_: object) -> None:
        count, waiting = _waiting(session)
        session.share({_WAITING: " ".join(dict.fromkeys([str(count + 1), *waiting, *ids]))})

    session.write(add)
    return Reply()


def at_subagent(recaller: Recaller, session: Session) -> Reply:
    """The brief, less its leads, and the task's notes. The parent's record does not count here."""
    event, brief = session.event, Brief()
    if session.home.config.moments.brief:
        brief = build_brief(recaller.store, session.scope, known=())
    hits = recaller.recall(event.prompt, session.scope).hits if event.prompt else _claim(recaller, session)
    hits = [hit for hit in hits if hit.note not in brief.complete][:_MOST_NOTES]
    notes = [hit.note for hit in hits]
    if event.subagent:  # otherwise the record would be the parent's
        record_brief(session, brief)
        session.add_told(notes)
    if hits:
        log.record(session, event.prompt, "Close to a subagent's task.", hits)
    is_shown = notes and session.home.config.moments.show_titles
    return Reply(
        context="\n".join(filter(None, [brief.text, render(hits) if hits else ""])),
        message=f"Afterword gave a subagent: {titles(notes)}" if is_shown else "",
    )


def _claim(recaller: Recaller, session: Session) -> list[Hit]:
    """The notes for the waiting tasks. Nothing says which of several is this one's, so it gets all."""
    ids: list[str] = []

    def take(_: object) -> None:
        count, waiting = _waiting(session)
        ids.extend(waiting)
        session.share({_WAITING: " ".join([str(count - 1), *waiting]) if count > 1 else ""})

    session.write(take)
    notes = (recaller.index.get(note_id, session.scope) for note_id in ids)
    return [replace(hit_of(note), reason="It is close to the task.") for note in notes if note]


def _waiting(session: Session) -> tuple[int, list[str]]:
    """How many tasks have not started yet, and the ids of their notes."""
    count, *ids = (session.shared(within=_WAIT_SECONDS).get(_WAITING) or "0").split()
    return int(count), ids
