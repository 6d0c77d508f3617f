"""Putting a hook's moment into the recall log."""

import time
from collections.abc import Sequence

from afterword.hosts.events import Reply
from afterword.recall.moments.session import Session
from afterword.recall.ranking.hits import Hit
from afterword.store.archive.catalogue import is_forgotten
from afterword.store.archive.consent import accepts
from afterword.store.recall_log import Entry, LoggedNote, insert, set_reply


def is_kept(session: Session) -> bool:
    """Whether anything of a session's prompts may be stored: it is not excluded, paused or forgotten."""
    home, event = session.home, session.event
    if session.is_self_check or is_forgotten(home, event.session):
        return False
    return all(accepts(home, folder) for folder in {event.cwd, event.workdir or event.cwd})


def record(
    session: Session,
    query: str,
    reason: str,
    hits: Sequence[Hit] = (),
    passed_over: Sequence[Hit] = (),
    *,
    moment: str = "",
) -> None:
    """Log the session's event, unless its folder is excluded, capture is paused or the log is off."""
    session.later(lambda: _insert(session, query, reason, hits, passed_over, moment))


def _insert(
    session: Session, query: str, reason: str, hits: Sequence[Hit], passed_over: Sequence[Hit], moment: str
) -> None:
    home, event = session.home, session.event
    if not home.config.moments.log_days or not is_kept(session):
        return
    notes = tuple(
        LoggedNote(
            hit.note.id, hit.note.title, str(hit.note.path), hit.score, at < len(hits), hit.reason, None
        )
        for at, hit in enumerate([*hits, *passed_over])
    )
    entry = Entry(
        0, time.time(), event.session, session.scope.project, moment or event.moment, query, reason, notes
    )
    session.write(lambda db: session.logged.append(insert(db, entry)))


def record_reply(session: Session, reply: Reply) -> None:
    """Add to the event's last entry, if any, whether the agent was stopped and how much it was told."""
    if not (session.logged and reply.context):
        return
    size = len(reply.context.encode(errors="replace"))
    session.write(lambda db: set_reply(db, session.logged[-1], reply.decision or "", size))
