"""Choosing the archived sessions that have not been learned from, and what that would cost."""

from collections.abc import Iterator, Sequence
from itertools import islice

from afterword.home import Home
from afterword.home.errors import InputError, NotFoundError
from afterword.learn.capture import Estimate, digest, estimate
from afterword.models import llm
from afterword.store.archive import Archive, Session, captures


def plan_distilling(
    home: Home, names: Sequence[str] = (), sources: Sequence[str] = (), limit: int | None = None
) -> tuple[list[str], Estimate]:
    """The keys of the sessions named, or else of all, newest first. `sources` are such as `chatgpt`."""
    if home.config.capture.paused:
        raise InputError("Capture is paused; run `afterword resume` first.")
    archive = Archive(home)
    sessions = [archive.session(name) for name in dict.fromkeys(names)] or archive.sessions()
    present = {session.host for session in sessions}
    if unknown := sorted(set(sources) - present):
        choices = f"choose from {', '.join(sorted(present))}" if present else "import some first"
        raise NotFoundError(f"No archived session is from {unknown[0]!r}; {choices}.")
    wanted = [session for session in sessions if not sources or session.host in sources]
    keys = list(islice(_unread(home, wanted), limit))
    return keys, estimate(home, keys) if llm.is_configured(home) else Estimate(len(keys), 0, 0, 0)


def _unread(home: Home, sessions: Sequence[Session]) -> Iterator[str]:
    has_model = llm.is_configured(home)
    for session in sessions:
        progress = captures.progress(home, session.key)
        is_for_model = has_model and session.turns > progress.distilled
        if session.turns > progress.ruled or (
            is_for_model and not digest.of(home, session, progress.distilled).pointless
        ):
            yield session.key
