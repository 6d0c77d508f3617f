"""Changing several notes at once, from the list. The list's search and filters are kept."""

import os
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel, Field

from afterword.home.errors import AfterwordError, NotFoundError
from afterword.interfaces.web.site import ACTOR, Site, TheSite, own_address
from afterword.learn.moves.undo import SELECTION_BATCH
from afterword.manage.editing.saving import full_name
from afterword.manage.forget import forget_note, plan_note, preview
from afterword.recall.moments.pins import set_muted_in_config
from afterword.store.flags import RETIRED
from afterword.store.vault.changes import SetFields
from afterword.store.vault.note import Note
from afterword.text.plain import one_line, plural

router = APIRouter()

_MOST = 200
_CHANGES: dict[str, tuple[str, dict[str, Any]]] = {
    "retire": ("Retired {}: kept in the vault, and given to no agent.", RETIRED),
    "restore": ("Restored {}.", {"status": "active"}),
    "mute": ("Muted {}: still found by search, and never injected.", {"muted": True}),
    "unmute": ("Unmuted {}.", {"muted": None}),
    "move": ("Moved {}.", {}),
}


class Selection(BaseModel):
    """What to do with which notes, and the page to go back to."""

    do: Literal["retire", "restore", "mute", "unmute", "move", "forget"]
    notes: list[str] = Field([], max_length=_MOST)
    project: str = ""
    back: str = "/notes"
    confirmed: bool = False


@router.post("/selection")
def change_selected(request: Request, site: TheSite, selection: Annotated[Selection, Form()]) -> Response:
    """Make one change to each note, as one step to undo. A note that it cannot be made to is named."""
    back, here = own_address(selection.back), site.launch_scope.project
    notes, left = _found(site, selection.notes)
    if not notes:
        return site.done(back, *(left or ["No note was selected."]))
    if selection.do == "forget":
        return _forget(request, site, notes, selection)
    said, fields = _CHANGES[selection.do]
    if selection.do == "move":
        project = full_name(site.store, selection.project, here) if selection.project else None
        fields = {"project": project}
    batch, done, can_undo = f"{SELECTION_BATCH}{os.urandom(4).hex()}", 0, False
    with site.store.batch():
        for note in notes:
            try:
                can_undo |= _change(site, note, selection.do, fields, batch)
                done += 1
            except AfterwordError as error:
                left.append(f"“{one_line(note.title, 60)}” was left. {error}")
    return site.done(back, said.format(plural(done, "note")), *left, undo=batch if can_undo else None)


def _found(site: Site, ids: list[str]) -> tuple[list[Note], list[str]]:
    notes, missing = [], []
    for note_id in dict.fromkeys(ids):
        try:
            notes.append(site.note(note_id))
        except NotFoundError as error:
            missing.append(str(error))
    return notes, missing


def _change(site: Site, note: Note, verb: str, fields: dict[str, Any], batch: str) -> bool:
    """Make the change, and say whether the journal has it."""
    if note.place != "vault" and "muted" in fields:
        set_muted_in_config(site.home, note.path, bool(fields["muted"]))
        return False
    if note.status == "proposed":
        raise AfterwordError("It waits for your answer in the inbox.")
    change = SetFields(site.own_note(note.id).id, fields, verb)
    return site.store.write(change, actor=ACTOR, batch=batch).entry is not None


def _forget(request: Request, site: Site, notes: list[Note], selection: Selection) -> Response:
    back = own_address(selection.back)
    plans = [plan_note(site.store, note.id) for note in notes if not selection.confirmed]
    if plans:
        lines = dict.fromkeys(line for plan in plans for line in preview(site.store, plan))
        values: dict[str, Any] = {"lines": lines, "back": back, "selected": [note.id for note in notes]}
        return site.page(request, "forget.html", section="Notes", title=notes[0].title, **values)
    unreached = [line for note in notes for line in forget_note(site.store, note.id).unreached]
    return site.done(back, f"Forgot {plural(len(notes), 'note')}.", *dict.fromkeys(unreached))
