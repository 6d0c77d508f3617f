"""The questions that only a person can answer."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from afterword.home.errors import ChangedError
from afterword.interfaces.web.site import ACTOR, TheSite
from afterword.manage import inbox
from afterword.store.skills import library
from afterword.store.skills.review import review_text
from afterword.store.vault import journal
from afterword.text.plain import one_line, plural

router = APIRouter()

_MOST_SHOWN = 30
Field = Annotated[str, Form()]
Position = Annotated[int, Form()]


@router.get("/inbox")
def show_inbox(request: Request, site: TheSite, at: int = 0, note: str = "") -> Response:
    """Proposals, conflicts, stale notes and skills. Position `at` has the focus, and `note` goes first."""
    items = sorted(inbox.inbox(site.store), key=lambda item: item.note.id != note)
    skills = [entry for entry in library.entries(site.home) if entry.waiting]
    waiting = len(items) + len(skills)
    items, skills = items[:_MOST_SHOWN], skills[:_MOST_SHOWN]
    return site.page(
        request,
        "inbox.html",
        items=items,
        skills=skills,
        waiting=waiting,
        at=min(at, len(items) + len(skills) - 1),
        labels=inbox.LABELS,
        review_text=review_text,
    )


@router.post("/inbox/notes/{note_id}")
def answer_about_note(
    site: TheSite, note_id: str, answer: Field, revision: Field, at: Position = 0
) -> Response:
    """Answer for the text that was shown, and no other."""
    note = site.note(note_id)
    outcome = inbox.resolve(site.store, note.id, answer, revision=revision, actor=ACTOR)
    said = f"{inbox.LABELS[answer]}: {one_line(note.title, 80)}"
    batch = journal.entry(site.home, outcome.entry).batch if outcome.entry else None
    return site.done(f"/inbox?at={at}", said, undo=batch or outcome.entry)


@router.post("/inbox/team")
def approve_team_notes(site: TheSite, shown: Annotated[list[str], Form(max_length=_MOST_SHOWN)]) -> Response:
    """Approve teammates' rules together. Each of `shown` is the id and revision of one that was read."""
    approved = 0
    for note_id, _, revision in (each.partition(" ") for each in shown):
        with suppress(ChangedError):
            inbox.resolve(site.store, note_id, "take", revision=revision, actor=ACTOR)
            approved += 1
    left = len(shown) - approved
    details = [f"{plural(left, 'note')} changed meanwhile; look again."] if left else []
    return site.done("/inbox", f"Approved {plural(approved, 'note')}.", *details)


@router.post("/inbox/skills/{name}")
def answer_about_skill(
    site: TheSite,
    name: str,
    answer: Annotated[Literal["approve", "decline"], Form()],
    digest: Field,
    at: Position = 0,
) -> Response:
    """Install or decline exactly the files that were shown."""
    if answer == "decline":
        library.decline(site.home, name, digest)
        return site.done(f"/inbox?at={at}", f"Declined {name}; it comes back here if it changes.")
    steps = library.approve(site.home, name, digest)
    details = [f"{step.action.capitalize()} {step.path}. {step.reason}".strip() for step in steps]
    return site.done(f"/inbox?at={at}", f"Approved {name}.", *details)
