"""At a session's start: the brief for the agent, and news for the person."""

import time
from dataclasses import replace

from afterword.home import notices
from afterword.home.marks import get_mark, set_mark
from afterword.recall.moments import log
from afterword.recall.moments.brief import MAX_BYTES, Brief, build_brief
from afterword.recall.moments.last_session import last_session_line
from afterword.recall.moments.session import Session
from afterword.recall.ranking.render import hit_of
from afterword.store.store import Store
from afterword.text.plain import plural

_MOST_NEWS = 8
_REMINDED = "moments.proposals_told"
_WEEK = 7 * 86_400


def give_brief(store: Store, session: Session, budget: int = MAX_BYTES) -> str:
    """The brief for this session, recorded as given."""
    event = session.event
    if not session.home.config.moments.brief:
        return ""
    # A resumed session has its history, and our earlier brief with it.
    earlier = session.get("brief") if event.source == "resume" else None
    known = None if earlier is None else {*earlier.split(), *session.told(store.index)}
    is_new = event.source not in ("resume", "compact")
    last = last_session_line(session.home, event.cwd, own=event.session) if is_new and event.cwd else ""
    brief = build_brief(
        store, session.scope, host=event.host, cwd=event.cwd, budget=budget, known=known, last_session=last
    )
    record_brief(session, brief, earlier or "")
    return brief.text


def record_brief(session: Session, brief: Brief, earlier: str = "") -> None:
    """Keep and log what a brief has told the agent, after the notes whose ids are in `earlier`."""
    session.add_told(brief.complete)
    session.add_stated((*brief.stated, *brief.observed))
    shortened = [note.id for note in (*brief.stated, *brief.observed) if note not in brief.complete]
    session.put({"brief": " ".join([earlier, *shortened])})
    if brief.text:
        hits = [replace(hit_of(note), reason="A standing fact.") for note in brief.stated]
        hits += [replace(hit_of(note), reason="A recurring mistake.") for note in brief.observed]
        log.record(
            session,
            "",
            f"The brief: {len(hits)} stated, {len(brief.listed)} listed by title.",
            hits,
            moment="start",
        )


def news(store: Store, session: Session) -> str:
    """The faults and notices that the person has not heard, which then count as heard."""
    untold: list[str] = []

    def take(_: object) -> None:
        untold.extend(notices.take_untold(session.home, session.event.session))
        untold.extend(_reminder_of_proposals(store))

    if session.is_self_check or not session.write(take):
        return ""
    if (more := len(untold) - _MOST_NEWS) > 0:  # as when a vault is copied into a new home
        untold[_MOST_NEWS:] = [f"{more:,} more notices: see `afterword doctor` and `afterword log`."]
    return f"Afterword: {' '.join(untold)}" if untold else ""


def _reminder_of_proposals(store: Store) -> list[str]:
    """At most once a week, that notes wait for review. Their text is not shown: nobody has vouched for it."""
    if abs(time.time() - get_mark(store.home, _REMINDED, 0)) < _WEEK or not (
        waiting := store.index.proposals()
    ):
        return []
    set_mark(store.home, _REMINDED, time.time())
    verb = "waits" if len(waiting) == 1 else "wait"
    return [f"{plural(len(waiting), 'proposed note')} {verb} for you in `afterword review`."]
