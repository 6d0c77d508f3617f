"""At a prompt: the notes that are close to it, each once until the context is compacted."""

import os
from pathlib import Path

from afterword.hosts.events import Reply
from afterword.recall.moments import log
from afterword.recall.moments.fitting import titles
from afterword.recall.moments.requests import asks_to_go_on, names_last_session, past_subject
from afterword.recall.moments.session import Session
from afterword.recall.ranking.hits import Recall
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import CLOSE, OPEN, render, wrap
from afterword.store import recall_log
from afterword.text.plain import plural

_NOTHING_CLOSE = f"{OPEN}No saved note is close to this prompt.{CLOSE}"
_HANDED_OVER = "handed over"


def at_prompt(recaller: Recaller, session: Session) -> Reply:
    """Recall for what the person typed. Machine turns and replies such as "yes" get nothing."""
    prompt = session.event.prompt
    if not prompt.strip():
        return Reply()
    session.note_prompt()
    if asks_to_go_on(prompt) and (reply := _hand_over(session)):
        return reply
    found = recaller.recall(
        prompt,
        session.scope,
        exclude=session.told(recaller.index),
        previous=recall_log.last_prompt(session.home, session.event.session),
    )
    if found.verdict == "trivial":
        return Reply()
    is_unanswered = found.verdict in ("nothing_close", "no_notes")
    if is_unanswered and past_subject(prompt) and (reply := _from_past_sessions(session, found)):
        return reply
    log.record(session, prompt, found.reason or "Close to the prompt.", found.hits, found.passed_over)
    if found.hits:
        notes = [hit.note for hit in found.hits]
        session.add_told(notes)
        return _reply(session, render(found.hits), titles(notes))
    if (
        found.verdict == "nothing_close"
        and not session.get("nothing close")
        and session.put({"nothing close": "said"})
    ):
        return Reply(context=_NOTHING_CLOSE)
    return Reply()


def _hand_over(session: Session) -> Reply | None:
    """The last session's hand-over, once, unless the work to carry on is this session's own."""
    # Imported here, since a hook that answers without the service pays for every import.
    from afterword.hosts.transcripts import read_transcript
    from afterword.recall.moments.last_session import is_work, last_handover

    home, event = session.home, session.event
    if not home.config.moments.handover or session.get(_HANDED_OVER):
        return None
    turns = read_transcript(Path(event.transcript), event.host) if os.path.isfile(event.transcript) else ()
    if not names_last_session(event.prompt) and any(map(is_work, turns)):
        return None
    if (found := last_handover(home, event.cwd, own=event.session, catch_up=False)) is None:
        return None
    session.put({_HANDED_OVER: "said"})
    log.record(session, event.prompt, "It asks to carry on, so the last session's hand-over was given.")
    return _reply(session, wrap(found.text), "where the last session stood")


def _from_past_sessions(session: Session, found: Recall) -> Reply | None:
    from afterword.recall.moments.past import past_text, past_turns

    event = session.event
    if not (turns := past_turns(session.home, event.prompt, session.scope, event.session)):
        return None
    given = f"{plural(len(turns), 'excerpt')} of past sessions"
    log.record(session, event.prompt, f"No note answers, so it got {given}.", (), found.passed_over)
    return _reply(session, past_text(session.home, turns), given)


def _reply(session: Session, context: str, what: str) -> Reply:
    shown = session.home.config.moments.show_titles
    return Reply(context=context, message=f"Afterword recalled: {what}" if shown else "")
