"""Adding a note to its project's repository, after showing the file that would be written."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from afterword.home.errors import InputError
from afterword.home.projects import Project, clones_of, project_at, scope_at
from afterword.interfaces.web.site import Site, TheSite
from afterword.store.repository import editing, rules_block
from afterword.store.repository.cleaning import Cleaner
from afterword.store.vault.note import Note

router = APIRouter()

Field = Annotated[str, Form()]


@router.get("/notes/{note_id}/repository")
def add_form(request: Request, site: TheSite, note_id: str) -> Response:
    """The copy, and the clones that it could go into."""
    note = site.own_note(note_id)
    clones = _clones(site, note)
    project = next(iter(clones.values()))
    editing.require_addable(site.store, project, note)
    copy = Cleaner(site.home, project, note).file()
    return site.page(request, "repository.html", section="Notes", note=note, copy=copy, clones=clones)


@router.post("/notes/{note_id}/repository")
def add(site: TheSite, note_id: str, revision: Field, folder: Field) -> Response:
    """Write the copy into one of those clones. Nothing is committed."""
    note = site.as_seen(note_id, revision)
    if (project := _clones(site, note).get(folder)) is None:
        raise InputError(f"{folder} is no clone of this note's project; choose again.")
    written = editing.add(site.store, project, note, by_person=True)
    said = [f"{written.action.capitalize()} `{written.path}`. Commit it to share it."]
    if written.action == "unchanged":
        said = [f"`{written.path}` is up to date."]
    elif rules_block.files_with_block(project.worktree):
        said.append("`afterword repo rules` brings the block of rules up to date.")
    return site.done(f"/notes/{note_id}", *said)


def _clones(site: Site, note: Note) -> dict[str, Project]:
    """The working trees on this machine in which the note applies. The one that the app runs in is first."""
    roots = (str(root) for root, _ in clones_of(site.home, note.project or ""))
    folders = [site.launch_scope.worktree, *roots]
    clones = {
        str(project.worktree): project
        for project in filter(None, map(project_at, filter(None, folders)))
        if scope_at(site.home, project.worktree).admits(note.project)
    }
    if not clones:
        where = note.project or "a repository"
        raise InputError(f"No clone of {where} is known here; run `afterword repo add {note.id}` in one.")
    return clones
