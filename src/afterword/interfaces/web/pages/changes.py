"""Changing notes: pin, mute, share, approve, undo and forget. The work is done by lower packages."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from afterword.interfaces.web.site import ACTOR, TheSite, own_address
from afterword.learn.moves.undo import undo
from afterword.manage.forget import forget_note, plan_note, preview
from afterword.recall.moments.pins import set_muted_in_config, set_pinned
from afterword.store.vault.changes import SetFields
from afterword.team.approve import approve
from afterword.team.sharing import share

router = APIRouter()

Field = Annotated[str, Form()]
Switch = Annotated[bool, Form()]


@router.post("/notes/{note_id}/pin")
def pin(site: TheSite, note_id: str, revision: Field, on: Switch) -> Response:
    """Put a note in every brief, or take it out."""
    if site.note(note_id).pinned == on:  # sent twice
        return site.done(f"/notes/{note_id}", "It is pinned." if on else "It is not pinned.")
    outcome = set_pinned(site.store, site.as_seen(note_id, revision).id, on, actor=ACTOR)
    said = "Pinned: it is now in the brief." if on else "Unpinned."
    return site.done(f"/notes/{note_id}", said, undo=outcome.entry)


@router.post("/notes/{note_id}/mute")
def mute(site: TheSite, note_id: str, revision: Field, on: Switch) -> Response:
    """Keep a note from being injected, or allow it again."""
    note, entry = site.note(note_id), None
    if note.place == "vault" and note.muted != on:
        entry = site.apply(
            SetFields(note.id, {"muted": on or None}, "mute" if on else "unmute", revision)
        ).entry
    elif note.place != "vault":
        set_muted_in_config(site.home, note.path, on)
    said = "Muted: search still finds it, and it is never injected." if on else "Unmuted."
    return site.done(f"/notes/{note_id}", said, undo=entry)


@router.post("/notes/{note_id}/share")
def set_audience(
    site: TheSite, note_id: str, revision: Field, groups: Annotated[list[str], Form(default_factory=list)]
) -> Response:
    """Choose who may see a note."""
    outcome = share(site.store, site.as_seen(note_id, revision).id, groups, actor=ACTOR)
    said = f"Shared with {', '.join(groups)}" if groups else "Private again"
    when = "from the next sync. `afterword team sync` runs one now."
    return site.done(f"/notes/{note_id}", f"{said}, {when}", undo=outcome.entry)


@router.post("/notes/{note_id}/approve")
def approve_team_note(site: TheSite, note_id: str, revision: Field) -> Response:
    """Take a teammate's note into the vault."""
    outcome = approve(site.store, site.note(note_id).id, actor=ACTOR, revision=revision)
    return site.done(f"/notes/{note_id}", "Approved: it is now in your vault.", undo=outcome.entry)


@router.post("/undo")
def undo_change(site: TheSite, what: Field, back: Field) -> Response:
    """Take back a journal entry or a batch."""
    undone = undo(site.store, what, actor=ACTOR)
    address = own_address(back)
    kept = [outcome for outcome in undone.done if outcome.path and outcome.path.exists()]
    if address.startswith("/notes/"):
        address = f"/notes/{kept[0].id}" if kept else "/notes"
    redo = undone.done[0].entry if len(undone.done) == 1 else None
    return site.done(address, *(["Undone."] if undone.done else []), *undone.left, undo=redo)


@router.get("/notes/{note_id}/forget")
def forget_form(request: Request, site: TheSite, note_id: str) -> Response:
    """Ask first."""
    note = site.note(note_id)
    lines = preview(site.store, plan_note(site.store, note.id))
    title, back = note.title, f"/notes/{note_id}"
    return site.page(request, "forget.html", section="Notes", title=title, lines=lines, back=back)


@router.post("/notes/{note_id}/forget")
def forget(site: TheSite, note_id: str) -> Response:
    """Erase a note from every store."""
    forgotten = forget_note(site.store, site.note(note_id).id)
    return site.done("/notes", "Forgotten.", *forgotten.unreached)
