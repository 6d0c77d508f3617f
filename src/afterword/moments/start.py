"""At a session's start, and when the host has compacted its context: the brief and the hand-over."""

import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from afterword.archive import Archive
from afterword.home import notices
from afterword.home.errors import AfterwordError
from afterword.hosts.events import Reply
from afterword.hosts.transcripts import Turn, read_transcript
from afterword.moments import log
from afterword.moments.brief import MAX_BYTES, build_brief
from afterword.moments.fitting import size
from afterword.moments.handover import handover_text
from afterword.moments.session import Session, digest, try_write
from afterword.recall.recaller import Recaller
from afterword.recall.render import hit_of, wrap

CONTEXT_BYTES = 9_500
"""Hosts cut or drop what one hook injects beyond 10,000."""
_PROMPT_BYTES = 4_000
_LEAD = "The conversation was just compacted. This is where the work stood, taken from the transcript."


def at_start(recaller: Recaller, session: Session) -> Reply:
    """Give the brief, with the hand-over after compaction, and tell the person what they have not heard."""
    source = session.event.source
    if source == "compact":
        context = after_compaction(recaller, session, CONTEXT_BYTES)
    else:
        if source == "clear":
            session.reset()
        context = _brief(recaller, session, MAX_BYTES)
    untold: list[str] = []
    if not session.is_self_check and not try_write(
        session.home, lambda _: untold.extend(notices.take_untold(session.home))
    ):
        untold.clear()  # they were not marked as heard, so the next start tells them
    return Reply(context=context, message=f"Afterword: {' '.join(untold)}" if untold else "")


def before_compaction(session: Session) -> Reply:
    """Archive the transcript now, so that the hand-over has little left to read."""
    with suppress(OSError, sqlite3.Error, AfterwordError):  # the worker has the same event in its queue
        _archive(session)
    return Reply()


def after_compaction(recaller: Recaller, session: Session, budget: int) -> str:
    """The hand-over and a fresh brief, within `budget` bytes. Notes may be injected again from here on."""
    session.reset()
    handover = ""
    if session.home.config.moments.handover:
        with suppress(OSError, AfterwordError):  # an unreadable transcript leaves the brief and the pad
            handover = handover_text(session.home, _turns(session), session.event.cwd)
        handover = handover or handover_text(session.home, [], session.event.cwd)
    handover = wrap(f"{_LEAD}\n{handover}") if handover else ""
    brief = _brief(recaller, session, min(MAX_BYTES, budget - size(handover) - 1))
    return "\n".join(filter(None, [handover, brief]))


def catch_up_on_compaction(recaller: Recaller, session: Session) -> str:
    """Gemini CLI has no event for compaction, so each prompt looks for a new summary in its transcript."""
    if not os.path.isfile(session.event.transcript):
        return ""
    offset, _, known = (session.get("transcript") or "0").partition(" ")
    position, summary = int(offset), known
    with open(session.event.transcript, "rb") as file:
        file.seek(position)
        for line in file:
            if not line.endswith(b"\n"):
                break
            position += len(line)
            # Resuming writes the same history again, so a summary is told from the last by its text.
            if line.startswith(b'{"$set":') and (start := line.find(b"<state_snapshot>")) >= 0:
                summary = digest(repr(line[start:].partition(b"</state_snapshot>")[0][:50_000]))
    state = {"transcript": f"{position} {summary}"}
    if not session.put(state) or summary == known:
        return ""
    context = after_compaction(recaller, session, CONTEXT_BYTES - _PROMPT_BYTES)
    session.put(state)  # the reset dropped it
    return context


def _brief(recaller: Recaller, session: Session, budget: int) -> str:
    event = session.event
    if not session.home.config.moments.brief:
        return ""
    # A resumed session has its history, and our earlier brief with it.
    earlier = session.get("brief") if event.source == "resume" else None
    known = None if earlier is None else {*earlier.split(), *session.told(recaller.index)}
    brief = build_brief(recaller, session.scope, host=event.host, cwd=event.cwd, budget=budget, known=known)
    session.add_told(brief.complete)
    session.put(
        {
            "brief": " ".join(
                [earlier or "", *(note.id for note in brief.stated if note not in brief.complete)]
            )
        }
    )
    if brief.text:
        hits = [replace(hit_of(note), reason="A standing fact.") for note in brief.stated]
        log.record(session, "", f"The brief: {len(hits)} stated, {len(brief.listed)} listed by title.", hits)
    return brief.text


def _archive(session: Session) -> str | None:
    event = session.event
    if not os.path.isfile(event.transcript):
        return None
    archived = Archive(session.home).add_transcript(
        Path(event.transcript), event.host, event.cwd, event.session
    )
    return archived.key if archived else None


def _turns(session: Session) -> Iterable[Turn]:
    with suppress(OSError, sqlite3.Error, AfterwordError):
        if key := _archive(session):
            return Archive(session.home).turns(key)
    # Excluded or paused: nothing is stored, but the session may still be handed its own words.
    path = session.event.transcript
    return read_transcript(Path(path), session.event.host) if os.path.isfile(path) else []
