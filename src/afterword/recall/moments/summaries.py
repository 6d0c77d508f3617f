"""Noticing a compaction in a host that has no event for it."""

import os

from afterword.hosts.registry import HOSTS
from afterword.recall.moments.session import READ_UP_TO, Session
from afterword.text.plain import digest


def has_new_summary(session: Session) -> bool:
    """Whether the transcript has gained a summary since the last call. Only its new lines are read."""
    host = HOSTS[session.event.host]
    if not (host.compacts_silently and os.path.isfile(session.event.transcript)):
        return False
    offset, _, known = (session.get(READ_UP_TO) or "0").partition(" ")
    position, summary = int(offset), known
    with open(session.event.transcript, "rb") as file:
        if position > os.fstat(file.fileno()).st_size:  # the session goes on in a new file
            position = 0
        file.seek(position)
        for line in file:
            if not line.endswith(b"\n"):
                break
            position += len(line)
            # Resuming writes the same history again, so a summary is told from the last by its text.
            if text := host.summary_in(line):
                summary = digest(repr(text[:50_000]))
    return session.put({READ_UP_TO: f"{position} {summary}"}) and summary != known
