"""A subagent starts with the standing rules and the notes for its task."""

from dataclasses import replace

from afterword.hosts.events import Reply
from afterword.recall.moments.brief import Brief, build_brief
from afterword.recall.moments.session import Session
from afterword.recall.moments.start import record_brief
from afterword.recall.moments.tasks import before_launch, claim, give
from afterword.recall.ranking.recaller import Recaller


def answer(recaller: Recaller, session: Session) -> Reply:
    """At a subagent's start, or the call that launches it."""
    return (_at_start if session.event.moment == "subagent" else before_launch)(recaller, session)


def _at_start(recaller: Recaller, session: Session) -> Reply:
    """The brief, less its leads, and the task's notes. The parent's record does not count here."""
    event, brief = session.event, Brief()
    if session.home.config.moments.brief:
        brief = build_brief(recaller.store, session.scope, known=())
    hits = recaller.recall(event.prompt, session.scope).hits if event.prompt else claim(recaller, session)
    if event.subagent:  # otherwise the record would be the parent's
        record_brief(session, brief)
    reply = give(session, [hit for hit in hits if hit.note not in brief.complete])
    return replace(reply, context="\n".join(filter(None, [brief.text, reply.context])))
