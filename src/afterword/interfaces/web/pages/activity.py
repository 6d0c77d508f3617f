"""The recall log: what was injected and why, or why not, and what to do about it."""

from typing import Annotated

from fastapi import APIRouter, Form, Path, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field

from afterword.interfaces.web.misses import Misses
from afterword.interfaces.web.site import TheSite, own_address
from afterword.interfaces.web.turns import turn_address, turn_of
from afterword.recall.ranking.muting import is_muted
from afterword.store import recall_log
from afterword.store.archive import catalogue
from afterword.store.recall_log import Entry, Mark

router = APIRouter()

_PAGE_SIZE = 30
_LARGEST_ROW = 2**63 - 1
_AT_A_PROMPT = {
    "helpful": "From the next prompt on, prompts like this one get this note.",
    "wrong": "From the next prompt on, prompts like this one do not get this note. Others still can.",
}
_ELSEWHERE = {
    "helpful": "Counted in the report. The note comes as before.",
    "wrong": "If a trigger or check brought the note, that one is off. To stop more, edit or mute the note.",
}

EntryNumber = Annotated[int, Path(ge=0, le=_LARGEST_ROW)]


class Filters(BaseModel):
    """The query of the activity page."""

    moment: str = ""
    session: str = ""
    note: str = ""
    only: str = ""
    before: int | None = Field(None, ge=0, le=_LARGEST_ROW)


@router.get("/activity")
def show_activity(request: Request, site: TheSite, filters: Annotated[Filters, Query()]) -> Response:
    """The log, newest first."""
    entries = recall_log.entries(
        site.home,
        session=filters.session or None,
        note_id=filters.note or None,
        moment=filters.moment or None,
        before_id=filters.before,
        marked=filters.only == "marked",
        given=filters.only == "given",
        stopped=filters.only == "stopped",
        limit=_PAGE_SIZE + 1,
    )
    shown = entries[:_PAGE_SIZE]
    notes = [*filter(None, map(site.index.get, {note.id for entry in shown for note in entry.notes}))]
    return site.page(
        request,
        "activity.html",
        filters=filters,
        entries=shown,
        more=len(entries) > _PAGE_SIZE,
        current={note.id: note for note in notes},
        muted={note.id for note in notes if is_muted(site.home, note)},
        sessions={entry.session: catalogue.find(site.home, entry.session) for entry in shown},
        projects=dict(site.project_choices()),
        misses=Misses(site).of,
        effect=_effect,
    )


@router.get("/activity/{entry}/turn")
def go_to_turn(site: TheSite, entry: EntryNumber) -> Response:
    """The moment in its transcript. It is looked for on request, since that takes a read of the session."""
    found, archive = recall_log.entry(site.home, entry), site.store.archive
    key = archive.session(found.session).key
    return RedirectResponse(turn_address(key, turn_of(found, archive.turns(key))), 303)


@router.post("/activity/{entry}/mark")
def mark_note(
    site: TheSite,
    entry: EntryNumber,
    note: Annotated[str, Form()],
    mark: Annotated[Mark | None, Form()] = None,
    back: Annotated[str, Form()] = "/activity",
) -> Response:
    """Mark a note helpful or wrong for one moment, or take the mark off."""
    recall_log.set_mark(site.home, entry, note, mark)
    return site.done(f"{own_address(back)}#entry-{entry}")


@router.post("/api/activity/{entry}/mark")
def mark_in_place(
    site: TheSite,
    entry: EntryNumber,
    note: Annotated[str, Form()],
    mark: Annotated[Mark | None, Form()] = None,
) -> Response:
    """As `mark_note`, for the page's script: it answers with the mark that is now stored, and its effect."""
    recall_log.set_mark(site.home, entry, note, mark)
    return JSONResponse({"mark": mark, "effect": _effect(recall_log.entry(site.home, entry), mark)})


def _effect(entry: Entry, mark: Mark | None) -> str:
    return (_AT_A_PROMPT if entry.moment == "prompt" else _ELSEWHERE).get(mark or "", "")
