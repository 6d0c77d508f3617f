"""The recall log: what was injected and why, or why not."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Path, Query, Request, Response
from pydantic import BaseModel, Field

from afterword.interfaces.web.site import TheSite
from afterword.store import recall_log

router = APIRouter()

_PAGE_SIZE = 40
_LARGEST_ROW = 2**63 - 1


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
        limit=_PAGE_SIZE + 1,
    )
    more = len(entries) > _PAGE_SIZE
    return site.page(request, "activity.html", filters=filters, entries=entries[:_PAGE_SIZE], more=more)


@router.post("/activity/{entry}/mark")
def mark_note(
    site: TheSite,
    entry: Annotated[int, Path(ge=0, le=_LARGEST_ROW)],
    note: Annotated[str, Form()],
    mark: Annotated[Literal["helpful", "wrong"] | None, Form()] = None,
) -> Response:
    """Mark a note helpful or wrong for one prompt, or take the mark off. The evaluation reads the marks."""
    recall_log.set_mark(site.home, entry, note, mark)
    return site.done(f"/activity#entry-{entry}")
