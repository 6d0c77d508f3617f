"""Archived sessions, and what each taught."""

from collections import defaultdict
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from afterword.home import Home
from afterword.home.projects import EVERYWHERE, Scope
from afterword.interfaces.web.markdown import render_markdown
from afterword.interfaces.web.site import PageNumber, Site, TheSite
from afterword.interfaces.web.turns import TURNS_A_PAGE, call_of
from afterword.manage.forget import forget_session, plan_session, preview
from afterword.store.archive import Archive
from afterword.store.archive.catalogue import Session
from afterword.store.archive.search import TurnHit
from afterword.store.vault import journal
from afterword.text.plain import plural

router = APIRouter()

_SESSIONS_A_PAGE = 40
_SEARCH_DEPTH = 400
_TURNS_A_SESSION = 2


class Filters(BaseModel):
    """The query of the list of sessions."""

    q: str = ""
    project: str = ""
    host: str = ""
    only: str = ""
    page: PageNumber = 1

    def admit(self, session: Session) -> bool:
        """Whether a session is of the chosen project and host."""
        return self.project in ("", session.project) and self.host in ("", session.host)


@router.get("/sessions")
def list_sessions(request: Request, site: TheSite, filters: Annotated[Filters, Query()]) -> Response:
    """Sessions, newest first, or for a search those with the best turns first."""
    every = site.store.archive.sessions()
    found, turns = _matching(site, filters, [session for session in every if filters.admit(session)])
    if filters.only == "taught":
        taught = journal.batches(site.home)
        found = [session for session in found if session.key in taught and _lessons(site.home, session.key)]
    end = filters.page * _SESSIONS_A_PAGE
    return site.page(
        request,
        "sessions.html",
        filters=filters,
        sessions=[
            (session, _lessons(site.home, session.key), turns.get(session.key, [])[:_TURNS_A_SESSION])
            for session in found[end - _SESSIONS_A_PAGE : end]
        ],
        total=len(found),
        archived=len(every),
        more=len(found) > end,
        projects=site.project_choices(),
        hosts=sorted({(session.host, session.host) for session in every}),
    )


@router.get("/sessions/{key:path}")
def show_session(request: Request, site: TheSite, key: str, page: PageNumber = 1) -> Response:
    """One session's lessons and transcript."""
    archive = Archive(site.home)
    session, end = archive.session(key), page * TURNS_A_PAGE
    return site.page(
        request,
        "session.html",
        session=session,
        lessons=_lessons(site.home, session.key),
        skipped=[entry for entry in journal.entries(site.home, batch=session.key) if entry.move == "skip"],
        turns=list(archive.turns(session.key, after=end - TURNS_A_PAGE, until=end)),
        call_of=call_of,
        markdown=render_markdown,
        page=page,
        more=session.turns > end,
    )


@router.get("/forget-session")
def forget_form(request: Request, site: TheSite, session: str) -> Response:
    """Ask first."""
    found = Archive(site.home).session(session)
    lines = preview(site.store, plan_session(site.store, found.key))
    title, back = found.title or found.key, f"/sessions/{quote(found.key)}"
    return site.page(request, "forget.html", section="Sessions", title=title, lines=lines, back=back)


@router.post("/forget-session")
def forget(site: TheSite, session: str) -> Response:
    """Erase a session from every store."""
    forgotten = forget_session(site.store, Archive(site.home).session(session).key)
    said = f"Forgot the session and {plural(len(forgotten.notes), 'note')}."
    return site.done("/sessions", said, *forgotten.unreached)


def _matching(
    site: Site, filters: Filters, sessions: list[Session]
) -> tuple[list[Session], dict[str, list[TurnHit]]]:
    """The sessions whose title or key has every word, then those with a matching turn, and those turns."""
    words, turns = filters.q.casefold().split(), defaultdict(list)
    if not words:
        return sessions, {}
    scope = Scope.of(filters.project) if filters.project else EVERYWHERE
    for hit in site.store.archive.search(filters.q, scope, _SEARCH_DEPTH):
        turns[hit.session].append(hit)
    by_key = {session.key: session for session in sessions}
    titled = [s.key for s in sessions if all(word in f"{s.title} {s.key}".casefold() for word in words)]
    return [by_key[key] for key in dict.fromkeys([*titled, *turns]) if key in by_key], turns


def _lessons(home: Home, session: str) -> list[journal.Entry]:
    """The first move that the session made on each note, in the order made."""
    first: dict[str, journal.Entry] = {}
    for entry in reversed(journal.entries(home, batch=session)):
        if entry.note and entry.move != "skip" and not entry.undone_by:
            first.setdefault(entry.note, entry)
    return list(first.values())
