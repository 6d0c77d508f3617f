"""`repo`: the notes in this repository's `.agents/memory/`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from afterword.home.errors import InputError, NotFoundError
from afterword.home.projects import Project
from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    YesFlag,
    confirm,
    on_terminal,
    print_json,
    print_table,
    say,
    warn,
)
from afterword.interfaces.cli.opening import open_memory
from afterword.interfaces.cli.unattended import announce_unattended
from afterword.recall.moments.lines import rule_line
from afterword.store.repository import default_branch, editing, offers, records, rules_block
from afterword.store.repository.editing import Written
from afterword.store.repository.files import FOLDER
from afterword.store.repository.reading import parse, speaks
from afterword.store.store import Store
from afterword.store.vault.note import Note
from afterword.text.plain import one_line, plural

app = typer.Typer()
repo = typer.Typer(no_args_is_help=True, help="Keep notes in the repository, for everyone who clones it.")
app.add_typer(repo, name="repo")

_ACTING = ("guard", "triggers", "checks")


@repo.command()
def add(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Write a note to .agents/memory/, without its sources, local paths or secrets. Nothing is committed."""
    store, project = _here()
    written = _add(store, project, note)
    if written.action != "unchanged":
        did = f"put “{written.title}” into {written.path.parent}"
        way_back = f"run `afterword repo remove {written.path.name}` there"
        announce_unattended(store.home, f"repo/{written.path}", did, way_back)
    _report(written, project, as_json)


@repo.command()
def remove(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Delete a note from .agents/memory/. Its private original stays, and nothing is committed."""
    store, project = _here()
    written = editing.remove(store, project, editing.find(store, project, note))
    did = f"removed “{written.title}” from {written.path.parent}"
    announce_unattended(store.home, f"repo/{written.path}", did, "restore the file with git")
    _report(written, project, as_json)


@repo.command("list")
def list_notes(as_json: JsonFlag = False) -> None:
    """List this repository's notes, and whether each one's rules apply."""
    store, project = _here()
    notes, is_trusted = editing.notes_in(store, project), records.is_trusted(store.home, project)
    waiting = [offer for offer in offers.offers(store) if offer.target.worktree == str(project.worktree)]
    folder = project.worktree / FOLDER
    left_out = {path: why for path, why in store.index.unreadable().items() if Path(path).parent == folder}
    if as_json:
        changes = [{"id": offer.note.id, "path": offer.target.path} for offer in waiting]
        facts = {"project": project.name, "trusted": is_trusted, "notes": list(map(_note_json, notes))}
        print_json(facts | {"offers": changes, "left_out": left_out})
        return
    if notes:
        rows = ((note.id, note.type, note.review, one_line(note.title, 80)) for note in notes)
        print_table(("ID", "TYPE", "REVIEW", "TITLE"), rows)
    else:
        say(f"{FOLDER} has no notes; `afterword report` suggests some, and `afterword repo add` adds one.")
    for path, why in left_out.items():
        say(f"{path} was left out: {why}")
    if not is_trusted and any(map(speaks, notes)):
        say("\nThey are recalled. Their rules, guards and triggers wait for `afterword repo trust`.")
    if waiting:
        say(f"\nSessions learned more about {plural(len(waiting), 'note')}; see `afterword review`.")


@repo.command()
def trust(
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the trust back.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Let this repository's rules, guards and triggers apply, as its default branch has them."""
    store, project = _here()
    home = store.home
    if revoke:
        if records.is_trusted_by_setting(home, project):
            raise InputError(f"The setting repository.trusted lists {project.name}; take it out there.")
        did = f"took back your trust in {project.name}"
        announce_unattended(home, f"trust/{project.root}", did, "run `afterword repo trust` there")
    elif not on_terminal():
        raise InputError(
            "Trusting a repository is for a person to do; run this in a terminal, "
            "or in CI list it in the setting repository.trusted."
        )
    else:
        _show_what_would_apply(store, project)
        confirm(f"Apply these, and whatever the default branch of {project.name} has later?", yes=yes)
    records.set_trusted(home, project, not revoke)
    store.follow(project.worktree)
    if as_json:
        print_json({"project": project.name, "trusted": not revoke})
    else:
        say(f"{project.name} is no longer trusted." if revoke else f"Trusted {project.name}.")


@repo.command()
def rules(
    file: Annotated[
        Path | None,
        typer.Option(
            help="From the top of the repository. Default: AGENTS.md, or CLAUDE.md if only that exists."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the repository's standing rules as one marked block, for agents that lack Afterword."""
    store, project = _here()
    notes = [note for note in editing.notes_in(store, project) if speaks(note)]
    has_default_branch = default_branch.notes(project) is not None
    unreviewed = [note for note in notes if note.review == "unreviewed" and has_default_branch]
    left_out = [note for note in unreviewed if not editing.was_added_here(store, project, note)]
    stated = sorted((note for note in notes if note not in left_out), key=lambda note: note.path.name)
    lines = list(dict.fromkeys(map(rule_line, stated)))
    path = project.worktree / file if file else rules_block.usual_file(project.worktree)
    if changed := rules_block.write(project.worktree, path, lines):
        announce_unattended(
            store.home, f"rules/{path}", f"wrote rules into {path}", "restore the file with git"
        )
    for note in left_out:
        warn(f"Left out {note.path.name}, which is unreviewed; `afterword repo add` takes it as your own.")
    if as_json:
        print_json({"path": path, "rules": lines, "changed": changed, "left_out": [n.path for n in left_out]})
    elif changed:
        say(f"Wrote {plural(len(lines), 'rule')} to {path}. Nothing was committed.")
    else:
        say(f"{path} is up to date." if lines else f"{FOLDER} has no rules to write.")


def _here() -> tuple[Store, Project]:
    project = editing.repository_at(os.getcwd())
    store = open_memory(vectors=False).store
    store.home.require_writable()
    return store, project


def _add(store: Store, project: Project, reference: str) -> Written:
    try:
        note = store.vault.get(reference)
    except NotFoundError:
        with suppress(NotFoundError):
            found = editing.find(store, project, reference)
            if not on_terminal():
                raise InputError(
                    f"{found.path} is in the repository; to vouch for it, use a terminal."
                ) from None
            return editing.adopt(store, project, found)
        raise
    for offer in offers.offers(store):
        if offer.note.id == note.id and not offer.edit and offer.target.worktree == str(project.worktree):
            offers.accept(store, offer, actor="cli", by_person=on_terminal())
            return Written(offer.target.path, note.title, "updated")
    return editing.add(store, project, note, by_person=on_terminal())


def _report(written: Written, project: Project, as_json: bool) -> None:
    if as_json:
        print_json(written)
        return
    path = written.path.relative_to(project.worktree)
    if written.action == "unchanged":
        say(f"{path} is up to date.")
        return
    step = "Commit that" if written.action == "removed" else "Read it, then commit it"
    say(f"{written.action.capitalize()} {path}. {step} to share the change.")
    if rules_block.files_with_block(project.worktree):
        say("`afterword repo rules` brings the block of rules up to date.")


def _show_what_would_apply(store: Store, project: Project) -> None:
    texts = default_branch.notes(project) or {}
    notes = [parse(text, Path(name)) for name, text in texts.items()]
    notes += [note for note in editing.notes_in(store, project) if note.review == "own"]
    for note in filter(speaks, notes):
        warn(f"- {rule_line(note)}")
        for name in (name for name in _ACTING if getattr(note, name)):
            warn(f"    {name}: {'; '.join(getattr(note, name))}")
    if not any(map(speaks, notes)):
        warn("The default branch has no rules yet.")


def _note_json(note: Note) -> dict[str, object]:
    names = ("id", "path", "title", "type", "status", "review", "rule", *_ACTING)
    facts = {"original": note.copy_of or None, "applies": note.approved}
    return {name: getattr(note, name) for name in names} | facts
