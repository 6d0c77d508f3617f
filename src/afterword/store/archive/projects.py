"""The project that a turn belongs to, since a session can move from one repository to another."""

from afterword.home import Home
from afterword.home.projects import scope_at
from afterword.hosts.transcripts.turn import Turn
from afterword.store.archive.catalogue import Session


def project_of(home: Home, session: Session, turn: Turn) -> str | None:
    """The project of the turn's folder. A step outside every repository stays with the session's."""
    if turn.cwd in ("", session.cwd):
        return session.project
    here = scope_at(home, turn.cwd)
    is_same = session.project and here.admits(session.project)
    return session.project if is_same else here.project or session.project
