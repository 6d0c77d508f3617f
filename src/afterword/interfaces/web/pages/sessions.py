"""Archived sessions, and what each taught."""

from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from afterword.home import Home
from afterword.interfaces.web.site import PageNumber, TheSite
from afterword.manage.forget import forget_session, plan_session, preview
from afterword.store.archive import Archive
from afterword.store.vault import journal
from afterword.text.plain import plural

router = APIRouter()

_SESSIONS_A_PAGE = 40
_TURNS_A_PAGE = 200


def turn_address(session: str, turn: int) -> str:
    """Where one turn of a session is shown."""
    return f"/sessions/{quote(session)}?page={(turn - 1) // _TURNS_A_PAGE + 1}#turn-{turn}"


@router.get("/sessions")
def list_sessions(request: Request, site: TheSite, page: PageNumber = 1) -> Response:
    """Sessions, newest first."""
    archive = Archive(site.home)
    sessions = archive.sessions(limit=_SESSIONS_A_PAGE, offset=(page - 1) * _SESSIONS_A_PAGE)
    rows, total = [(session, _lessons(site.home, session.key)) for session in sessions], archive.count()
    more = total > page * _SESSIONS_A_PAGE
    return site.page(request, "sessions.html", sessions=rows, total=total, page=page, more=more)


@router.get("/sessions/{key:path}")
def show_session(request: Request, site: TheSite, key: str, page: PageNumber = 1) -> Response:
    """One session's lessons and transcript."""
    archive = Archive(site.home)
    session, end = archive.session(key), page * _TURNS_A_PAGE
    return site.page(
        request,
        "session.html",
        session=session,
        lessons=_lessons(site.home, session.key),
        skipped=[entry for entry in journal.entries(site.home, batch=session.key) if entry.move == "skip"],
        turns=list(archive.turns(session.key, after=end - _TURNS_A_PAGE, until=end)),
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


def _lessons(home: Home, session: str) -> list[journal.Entry]:
    """The first move that the session made on each note, in the order made."""
    first: dict[str, journal.Entry] = {}
    for entry in reversed(journal.entries(home, batch=session)):
        if entry.note and entry.move != "skip" and not entry.undone_by:
            first.setdefault(entry.note, entry)
    return list(first.values())
