"""Writing and editing a note, as fields or as a whole file. Whatever goes wrong, the form is shown again."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response

from afterword.home.errors import AfterwordError, ChangedError
from afterword.interfaces.web.gate import REQUEST_LIMIT
from afterword.interfaces.web.site import ACTOR, Site, TheSite
from afterword.manage.editing.fields import Fields, with_fields
from afterword.manage.editing.saving import completed, new_draft
from afterword.recall.moments.actions.checks import why_off
from afterword.store.vault.changes import Add, Rewrite
from afterword.store.vault.note import TYPES, Note
from afterword.store.vault.parse import revision_of
from afterword.store.vault.triggers import parse_check, valid_checks

router = APIRouter()

Revision = Annotated[str, Form()]


async def _fields(request: Request) -> Fields:
    form = await request.form(max_part_size=REQUEST_LIMIT)
    return Fields(**{name: str(form[name]) for name in vars(Fields()) if name in form})


TypedFields = Annotated[Fields, Depends(_fields)]


@router.get("/notes/new")
def new_form(request: Request, site: TheSite, text: str = "", project: str | None = None) -> Response:
    """An empty note, or one that starts from some text."""
    project = (site.launch_scope.project or "") if project is None else project
    return _form(request, site, fields=Fields(body=text, project=project))


@router.post("/notes/new")
def save_new(request: Request, site: TheSite, fields: TypedFields) -> Response:
    """Add the note as the person's own word."""
    try:
        outcome = site.apply(Add(new_draft(site.store, fields, ACTOR, site.launch_scope.project)))
    except (AfterwordError, OSError) as error:
        return _form(request, site, 400, fields=fields, problem=str(error))
    if outcome.id is None:
        return _form(request, site, 400, fields=fields, problem=f"Not saved: {outcome.reason}.")
    return site.done(f"/notes/{outcome.id}", "Saved.", *_checks_off(site, outcome.id), undo=outcome.entry)


@router.get("/notes/{note_id}/edit")
@router.get("/notes/{note_id}/fields")
def edit_form(request: Request, site: TheSite, note_id: str) -> Response:
    """The note's fields."""
    note = site.own_note(note_id)
    return _form(
        request, site, note_id=note_id, fields=Fields.of(note), revision=note.revision, stale=note.stale
    )


@router.get("/notes/{note_id}/file")
def file_form(request: Request, site: TheSite, note_id: str) -> Response:
    """The note's whole file."""
    text = site.vault.text(site.own_note(note_id).id)
    return _form(request, site, note_id=note_id, text=text, revision=revision_of(text))


@router.post("/notes/{note_id}/fields")
def save_fields(
    request: Request, site: TheSite, note_id: str, revision: Revision, fields: TypedFields
) -> Response:
    """Write the fields that differ into the file."""
    return _save(
        request, site, note_id, revision, lambda note, old: with_fields(old, fields, note.path), fields=fields
    )


@router.post("/notes/{note_id}/edit")
def save_file(
    request: Request, site: TheSite, note_id: str, revision: Revision, text: Annotated[str, Form()] = ""
) -> Response:
    """Replace the whole file, keeping its line ends."""
    text = text.replace("\r\n", "\n")  # a browser sends CRLF whatever the file had

    def edited(_: Note, old: str) -> str:
        return text.replace("\n", "\r\n") if "\r\n" in old else text

    return _save(request, site, note_id, revision, edited, text=text)


def _save(
    request: Request,
    site: Site,
    note_id: str,
    revision: str,
    edited: Callable[[Note, str], str],
    **typed: Any,
) -> Response:
    try:
        note = site.own_note(note_id)
        current = site.vault.text(note.id)
        if revision_of(current) != revision:
            raise ChangedError("The file changed.")
        edit = completed(site.store, note, current, edited(note, current), site.launch_scope.project)
        outcome = site.apply(Rewrite(note_id, edit.text, revision))
    except ChangedError:
        current = site.vault.text(note_id)
        typed |= {"current": current, "wanted": edited(site.note(note_id), current)}
        problem = "The file changed while you were editing it, and has been left as it is."
        return _form(
            request, site, 409, note_id=note_id, problem=problem, revision=revision_of(current), **typed
        )
    except (AfterwordError, OSError) as error:
        return _form(request, site, 400, note_id=note_id, problem=str(error), revision=revision, **typed)
    said = "Saved." if outcome.entry else "Nothing changed."
    return site.done(
        f"/notes/{outcome.id}", said, *edit.remarks, *_checks_off(site, note_id), undo=outcome.entry
    )


def _checks_off(site: Site, note_id: str) -> list[str]:
    """A check that would stop too many good calls does not act, and its writer should know."""
    checks = valid_checks(site.note(note_id).checks)
    reasons = {line: why_off(site.home, note_id, parse_check(line)) for line in checks}
    return [f"The check `{line}` is off: {reason}." for line, reason in reasons.items() if reason]


def _form(request: Request, site: Site, status: int = 200, **values: Any) -> Response:
    """A select always offers what the note has now, or saving would change it."""
    fields = values.get("fields") or Fields()
    types = dict.fromkeys([*(name for name in TYPES if name != "page"), fields.type])
    projects = ({fields.project: fields.project} if fields.project else {}) | dict(site.project_choices())
    return site.page(request, "edit.html", status, types=types, projects=projects.items(), **values)
