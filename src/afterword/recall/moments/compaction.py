"""Around a compaction: archive the transcript before it, and give the hand-over after it."""

import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from afterword.home.errors import AfterwordError
from afterword.hosts.events import Reply
from afterword.hosts.reading import transcript_file
from afterword.hosts.transcripts import Turn, read_transcript
from afterword.recall.moments.brief import MAX_BYTES
from afterword.recall.moments.fitting import size
from afterword.recall.moments.handover import handover_text
from afterword.recall.moments.session import Session
from afterword.recall.moments.start import give_brief
from afterword.recall.ranking.render import wrap
from afterword.store.archive import Archive
from afterword.store.store import Store

CONTEXT_BYTES = 9_500
"""Hosts cut or drop what one hook injects beyond 10,000."""
_LOCK_SECONDS = 0.2
_LEAD = "The conversation was just compacted. This is where the work stood, taken from the transcript."


def before_compaction(session: Session) -> Reply:
    """Archive the transcript now, so that the hand-over has little left to read."""
    _archive(session)
    return Reply()


def after_compaction(store: Store, session: Session) -> str:
    """The hand-over and a fresh brief. Notes may be injected again from here on."""
    session.reset()
    handover = ""
    if session.home.config.moments.handover:
        with suppress(OSError, AfterwordError):  # an unreadable transcript leaves the brief and the pad
            handover = handover_text(session.home, _turns(session), session.event.cwd)
        handover = handover or handover_text(session.home, [], session.event.cwd)
    handover = wrap(f"{_LEAD}\n{handover}") if handover else ""
    brief = give_brief(store, session, min(MAX_BYTES, CONTEXT_BYTES - size(handover) - 1))
    return "\n".join(filter(None, [handover, brief]))


def _archive(session: Session) -> str | None:
    """The session's key, if it could be archived just now. The worker has the same job in its queue."""
    home, event = session.home, session.event
    if transcript_file(event.transcript):
        with suppress(OSError, sqlite3.Error, AfterwordError), home.lock("archive", _LOCK_SECONDS):
            found = Archive(home).add_transcript(Path(event.transcript), event.host, event.cwd, event.session)
            return found.key if found else None
    return None


def _turns(session: Session) -> Iterable[Turn]:
    if key := _archive(session):
        return Archive(session.home).turns(key)
    # Excluded, paused or busy: nothing is stored, but the session may still be handed its own words.
    path = session.event.transcript
    return read_transcript(Path(path), session.event.host) if transcript_file(path) else []
