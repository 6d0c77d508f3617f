"""At a session's start: the brief for the agent, and news for the person."""

from dataclasses import replace

from afterword.home import notices
from afterword.recall.moments import log
from afterword.recall.moments.brief import MAX_BYTES, build_brief
from afterword.recall.moments.session import Session
from afterword.recall.ranking.render import hit_of
from afterword.store.store import Store

_MOST_NEWS = 8


def give_brief(store: Store, session: Session, budget: int = MAX_BYTES) -> str:
    """The brief for this session, recorded as given."""
    event = session.event
    if not session.home.config.moments.brief:
        return ""
    # A resumed session has its history, and our earlier brief with it.
    earlier = session.get("brief") if event.source == "resume" else None
    known = None if earlier is None else {*earlier.split(), *session.told(store.index)}
    brief = build_brief(store, session.scope, host=event.host, cwd=event.cwd, budget=budget, known=known)
    session.add_told(brief.complete)
    shortened = [note.id for note in brief.stated if note not in brief.complete]
    session.put({"brief": " ".join([earlier or "", *shortened])})
    if brief.text:
        hits = [replace(hit_of(note), reason="A standing fact.") for note in brief.stated]
        log.record(session, "", f"The brief: {len(hits)} stated, {len(brief.listed)} listed by title.", hits)
    return brief.text


def news(session: Session) -> str:
    """The faults and notices that the person has not heard, which then count as heard."""
    untold: list[str] = []
    if session.is_self_check or not session.write(lambda _: untold.extend(notices.take_untold(session.home))):
        return ""
    if (more := len(untold) - _MOST_NEWS) > 0:  # as when a vault is copied into a new home
        untold[_MOST_NEWS:] = [f"{more:,} more notices: see `afterword doctor` and `afterword log`."]
    return f"Afterword: {' '.join(untold)}" if untold else ""
