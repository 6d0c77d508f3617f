"""`list`."""

import os
from typing import Annotated

import typer

from afterword.home import Home
from afterword.home.project_names import scope_named
from afterword.home.projects import EVERYWHERE, project_at, scope_at
from afterword.interfaces.cli.common import JsonFlag, ProjectOption, print_json, print_table, say, warn
from afterword.store.archive import Archive
from afterword.store.index.index import Index
from afterword.store.repository.files import FOLDER
from afterword.store.vault.conflicts import UNMERGED
from afterword.store.vault.note import Note
from afterword.store.vault.store import Vault
from afterword.text.plain import one_line, plural

app = typer.Typer()


@app.command("list")
def list_notes(
    kind: Annotated[str | None, typer.Option("--type", help="Only notes of this type.")] = None,
    status: Annotated[str, typer.Option(help="active, proposed, superseded or all.")] = "active",
    all_projects: Annotated[bool, typer.Option("--all", help="Include other projects' notes.")] = False,
    project: ProjectOption = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="At most this many.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List your notes, the team's and this repository's that apply here, newest first."""
    if status not in ("active", "proposed", "superseded", "all"):
        raise typer.BadParameter("use active, proposed, superseded or all", param_hint="--status")
    home = Home()
    scope = EVERYWHERE if all_projects else scope_at(home, os.getcwd())
    own = list(Vault(home).notes(with_unmerged=True))
    ids = {note.id for note in own}
    shared = (
        [note for note in Index(home).notes(places=["team"]) if note.id not in ids]
        if home.team.is_dir()
        else []
    )
    every = sorted(
        own + shared + _of_this_repository(home, ids),
        key=lambda note: note.updated or note.created,
        reverse=True,
    )
    if project:
        scope = scope_named(home, project, {note.project for note in every} | Archive(home).projects())
    notes = [
        n for n in every if scope.admits(n.project) and kind in (None, n.type) and status in ("all", n.status)
    ]
    for note in notes[:limit]:
        if note.stale == UNMERGED:
            warn(f"{note.path} is left out of recall, since {UNMERGED}; keep one side in an editor.")
    if as_json:
        print_json({"notes": [_summary(note) for note in notes[:limit]]})
    elif notes:
        rows = [[note.id, note.type, note.updated[:10], one_line(note.title, 80)] for note in notes[:limit]]
        header = ["ID", "TYPE", "UPDATED", "TITLE"]
        if any(note.author for note in notes[:limit]):
            header.insert(3, "AUTHOR")
            for row, note in zip(rows, notes, strict=False):
                row.insert(3, one_line(note.author, 30))
        print_table(header, rows)
    elif every:
        say(f"None of the {plural(len(every), 'note')} fits; try --all or --status all.")
    else:
        say("No notes yet. Sessions add them after `afterword setup`, and `afterword remember` adds one now.")


def _of_this_repository(home: Home, own_ids: set[str]) -> list[Note]:
    """Its notes, apart from the copies of one's own."""
    project = project_at(os.getcwd())
    if project is None or not (project.worktree / FOLDER).is_dir():
        return []
    from afterword.recall.opening import open_store  # slow to import, and most folders have no such notes
    from afterword.store.repository.editing import notes_in

    return [note for note in notes_in(open_store(home), project) if note.copy_of not in own_ids]


def _summary(note: Note) -> dict[str, object]:
    names = ("id", "path", "title", "type", "status", "origin", "project", "description", "updated")
    return {name: getattr(note, name) for name in (*names, "place", "author")}
