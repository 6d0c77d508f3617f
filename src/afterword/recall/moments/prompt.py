"""At a prompt: the notes that are close to it, each once until the context is compacted."""

from pathlib import Path

from afterword.hosts import transcripts
from afterword.hosts.events import HookEvent, Reply
from afterword.hosts.reading import transcript_file
from afterword.recall.moments import log
from afterword.recall.moments.fitting import titles
from afterword.recall.moments.requests import asks_to_go_on, names_last_session, past_subject
from afterword.recall.moments.session import Session
from afterword.recall.moments.terse import with_last_words
from afterword.recall.ranking.hits import Recall
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.recaller import Recaller
from afterword.recall.ranking.render import CLOSE, OPEN, render, wrap
from afterword.recall.ranking.trivial import is_trivial
from afterword.store import recall_log
from afterword.store.archive.own_words import count_prompt, own_words, without_context
from afterword.text.plain import digest, plural

_NOTHING_CLOSE = f"{OPEN}No saved note is close to this prompt.{CLOSE}"
_MAY_BE_WRAPPED = 60  # characters
_LONGEST_EXPECTED = 10_000  # a longer one takes too long to read twice
_SURE = 0.75
"""The score that a note needs if only the agent's words called it up."""
_HANDED_OVER = "handed over"


def expect(recaller: Recaller, event: HookEvent) -> None:
    """Have the prompt embedded on another core while the session is looked up. That is its slowest part."""
    if event.moment == "prompt" and len(event.prompt) <= _LONGEST_EXPECTED:
        prompt = without_context(event.prompt).strip()
        if not prompt.startswith("/") and not is_trivial(prompt):
            recaller.gatherer.embed_ahead(Query.of(prompt).text)


def at_prompt(recaller: Recaller, session: Session) -> Reply:
    """Recall for what the person typed. Machine turns get nothing."""
    prompt = _asked(session)
    if not prompt:
        return Reply()
    if asks_to_go_on(prompt) and (reply := _hand_over(session, prompt)):
        return reply
    query, found = _recall(recaller, session, prompt)
    if found.verdict == "trivial":
        return Reply()
    is_unanswered = found.verdict in ("nothing_close", "no_notes")
    if is_unanswered and past_subject(prompt) and (reply := _from_past_sessions(session, prompt, found)):
        return reply
    why = "Close to the prompt." if query == prompt else "Close to the prompt with the agent's last words."
    log.record(session, query, found.reason or why, found.hits, found.passed_over)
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


def _asked(session: Session) -> str:
    """The prompt with its pastes, and without the preamble or editor context that a program put around it."""
    event = session.event
    if not event.prompt.strip():
        return ""
    session.note_prompt()
    if len(event.prompt) < _MAY_BE_WRAPPED and "<" not in event.prompt:
        return event.prompt.strip()
    if log.is_kept(session):
        session.write(lambda db: count_prompt(db, event.session, event.prompt))
    return own_words(session.home, event.prompt, event.session, with_pastes=True).strip()


def _recall(recaller: Recaller, session: Session, prompt: str) -> tuple[str, Recall]:
    """What was looked up and found: the prompt, or failing that a terse one with the agent's last words."""
    heard, previous = session.heard(), recall_log.last_prompt(session.home, session.event.session)
    known = set(heard)
    found = recaller.recall(prompt, session.scope, exclude=known, previous=previous)
    near = (hit.note for hit in found.passed_over if hit.note.id in heard)
    if rewritten := {note.id for note in near if digest(note.body) != heard[note.id]}:
        known -= rewritten
        found = recaller.recall(prompt, session.scope, exclude=known, previous=previous)
    if found.verdict in ("trivial", "nothing_close") and (query := with_last_words(session.event)):
        known.update(hit.note.id for hit in found.passed_over if hit.mark == "wrong")
        in_context = recaller.recall(query, session.scope, exclude=known, documents=False, limit=1)
        if in_context.hits and in_context.hits[0].score >= _SURE:
            return query, in_context
    return prompt, found


def _hand_over(session: Session, prompt: str) -> Reply | None:
    """The last session's hand-over, once, unless the work to carry on is this session's own."""
    from afterword.recall.moments.last_session import is_work, last_handover

    home, event = session.home, session.event
    if not home.config.moments.handover or session.get(_HANDED_OVER):
        return None
    path = Path(event.transcript)
    turns = transcripts.read_transcript(path, event.host) if transcript_file(event.transcript) else ()
    if not names_last_session(prompt) and any(map(is_work, turns)):
        return None
    if (found := last_handover(home, event.cwd, own=event.session, catch_up=False)) is None:
        return None
    session.put({_HANDED_OVER: "said"})
    log.record(session, prompt, "It asks to carry on, so the last session's hand-over was given.")
    return _reply(session, wrap(found.text), "where the last session stood")


def _from_past_sessions(session: Session, prompt: str, found: Recall) -> Reply | None:
    from afterword.recall.moments.past import past_text, past_turns

    event = session.event
    if not (turns := past_turns(session.home, prompt, session.scope, event.session)):
        return None
    given = f"{plural(len(turns), 'excerpt')} of past sessions"
    log.record(session, prompt, f"No note answers, so it got {given}.", (), found.passed_over)
    return _reply(session, past_text(session.home, turns), given)


def _reply(session: Session, context: str, what: str) -> Reply:
    shown = session.home.config.moments.show_titles
    return Reply(context=context, message=f"Afterword recalled: {what}" if shown else "")
