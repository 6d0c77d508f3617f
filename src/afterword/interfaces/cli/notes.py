"""Commands that write and read single notes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    on_terminal,
    print_json,
    print_table,
    say,
    warn,
)

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller
    from afterword.store.vault.changes import Change
    from afterword.store.vault.note import Note

app = typer.Typer()

_SAID = {"add": "Saved", "confirm": "Already known", "extend": "Added to", "revise": "Revised"}


@app.command()
def remember(
    text: Annotated[str, typer.Argument(help="What to remember, or - to read it from stdin.")],
    title: Annotated[str | None, typer.Option(help="The first sentence, unless given.")] = None,
    kind: Annotated[
        str | None,
        typer.Option("--type", help="gotcha, pattern, decision, reference, project, feedback or user."),
    ] = None,
    guard: Annotated[list[str] | None, typer.Option(help="A command to stop before it runs.")] = None,
    audience: Annotated[list[str] | None, typer.Option(help="A group to share the note with.")] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="Recall it outside this project too.")] = False,
    judge: Annotated[
        bool, typer.Option("--judge", help="Let the model choose the move now, not at the next dream.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a note now."""
    import os
    import sys

    from afterword import memory
    from afterword.home.projects import Scope, scope_at
    from afterword.store.vault.note import MAX_NOTE_BYTES, TYPES
    from afterword.text.plain import decode

    recaller = _recaller()
    recaller.home.require_writable()
    recaller.index.refresh([recaller.home.vault])
    outcome = memory.remember(
        recaller,
        decode(sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)) if text == "-" else text,
        Scope() if everywhere else scope_at(recaller.home, os.getcwd()),
        channel="cli",
        origin="user" if on_terminal() else "agent",
        title=title,
        type=kind,
        guard=guard or (),
        audience=audience or (),
        use_model=judge,
    )
    if as_json:
        print_json(outcome)
    elif outcome.move in _SAID:
        say(f"{_SAID[outcome.move]}: {outcome.title} ({outcome.id})\n{outcome.path}")
    elif outcome.move == "conflict":
        say(f"This contradicts another note; settle it with `afterword review`.\n{outcome.path}")
    else:
        say(f"Not saved: {outcome.reason}.")
    if outcome.move == "add" and kind and kind not in TYPES:
        warn(f"The type {kind!r} was kept, but the usual ones are {', '.join(TYPES)}.")
    if outcome.move == "add" and kind in ("feedback", "user") and not on_terminal():
        warn(
            f"With no terminal this is not a standing fact until a person runs `afterword pin {outcome.id}`."
        )


@app.command("list")
def list_notes(
    kind: Annotated[str | None, typer.Option("--type", help="Only notes of this type.")] = None,
    status: Annotated[str, typer.Option(help="active, proposed, superseded or all.")] = "active",
    all_projects: Annotated[bool, typer.Option("--all", help="Include other projects' notes.")] = False,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=1, help="At most this many.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the vault's notes that apply here, newest first."""
    import os

    from afterword.home import Home
    from afterword.home.projects import EVERYWHERE, scope_at
    from afterword.store.vault.store import Vault
    from afterword.text.plain import one_line, plural

    if status not in ("active", "proposed", "superseded", "all"):
        raise typer.BadParameter("use active, proposed, superseded or all", param_hint="--status")
    home = Home()
    scope = EVERYWHERE if all_projects else scope_at(home, os.getcwd())
    every = sorted(Vault(home).notes(), key=lambda note: note.updated or note.created, reverse=True)
    notes = [
        n for n in every if scope.admits(n.project) and kind in (None, n.type) and status in ("all", n.status)
    ]
    if as_json:
        print_json({"notes": [_summary(note) for note in notes[:limit]]})
    elif notes:
        rows = [(note.id, note.type, note.updated[:10], one_line(note.title, 80)) for note in notes[:limit]]
        print_table(("ID", "TYPE", "UPDATED", "TITLE"), rows)
    elif every:
        say(f"None of the vault's {plural(len(every), 'note')} fits; try --all or --status all.")
    else:
        say("No notes yet. Sessions add them after `afterword setup`, and `afterword remember` adds one now.")


@app.command()
def show(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Print a note."""
    from dataclasses import asdict

    from afterword.home.files import read_text
    from afterword.memory import find_note

    found = find_note(_recaller(), note)
    text = read_text(found.path)
    if as_json:
        print_json({**asdict(found), "text": text})
    else:
        say(text.rstrip())


@app.command()
def edit(note: NoteArgument) -> None:
    """Open a note in $VISUAL or $EDITOR. The change can be undone."""
    import os
    import shlex
    import shutil
    import subprocess
    import tempfile
    from pathlib import Path

    from afterword.home.errors import AfterwordError, InputError
    from afterword.home.files import read_text

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if on_terminal() else "")
    if not editor:
        raise InputError("There is no terminal for an editor; set EDITOR, or edit the note's file directly.")
    recaller = _recaller()
    recaller.home.require_writable()
    found = _vault_note(recaller, note)
    copy = Path(tempfile.mkdtemp(prefix="afterword-edit-")) / found.path.name
    copy.write_bytes((original := read_text(found.path)).encode())
    failed = subprocess.run(f"{editor} {shlex.quote(str(copy))}", shell=True).returncode
    text = read_text(copy)
    try:
        if failed:
            raise InputError(f"The editor exited with status {failed}, so nothing was saved; try again.")
        if text != original:
            _save_edit(recaller, found, text)
    except AfterwordError:
        warn(f"Your text is kept in {copy}.")
        raise
    shutil.rmtree(copy.parent)  # with any backup that the editor made
    say("No change." if text == original else f"Saved {found.path}")


@app.command()
def mute(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Keep a note out of injections. Search still finds it."""
    _set_muted(note, muted=True, as_json=as_json)


@app.command()
def unmute(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Let a muted note be injected again."""
    _set_muted(note, muted=False, as_json=as_json)


def _set_muted(reference: str, *, muted: bool, as_json: bool) -> None:
    from afterword.memory import find_note
    from afterword.recall.moments.pins import set_muted_in_config
    from afterword.store.vault.changes import SetFields

    recaller = _recaller()
    note = find_note(recaller, reference)
    verb = "mute" if muted else "unmute"
    if note.place == "vault":
        _apply(recaller, SetFields(note.id, {"muted": muted or None}, verb=verb))
    else:
        set_muted_in_config(recaller.home, note.path, muted)
    if as_json:
        print_json({"id": note.id, "path": note.path, "muted": muted})
    else:
        say(f"{verb.capitalize()}d: {note.title}")


def _save_edit(recaller: Recaller, note: Note, text: str) -> None:
    """With no terminal the editor may be an agent: it cannot approve, pin or share, and is announced."""
    from afterword.interfaces.cli.common import require_person
    from afterword.store.vault.changes import Rewrite
    from afterword.store.vault.ledger import grants
    from afterword.store.vault.outside import announce_grants
    from afterword.store.vault.parse import parse_note

    edited = parse_note(text, note.path)
    if any(getattr(edited, name) != getattr(note, name) for name in ("vouched", "status", "audience")):
        require_person("Changing a note's origin, approval, pin, status or audience")
    _apply(recaller, Rewrite(note.id, text, note.revision))
    if not on_terminal():
        announce_grants(recaller.home, edited, grants(note))


def _recaller() -> Recaller:
    """Keywords are enough here, and loading the encoder would take longer than the command."""
    from afterword.home import Home
    from afterword.recall.ranking.recaller import Recaller

    return Recaller(Home(), vectors=False)


def _vault_note(recaller: Recaller, reference: str) -> Note:
    from afterword.home.errors import InputError
    from afterword.memory import find_note

    note = find_note(recaller, reference)
    if note.place != "vault":
        raise InputError(f"Afterword never writes to {note.path}; edit it with another tool.")
    return note


def _apply(recaller: Recaller, change: Change) -> None:
    from afterword.learn.moves.commit import commit
    from afterword.recall.moments.overview import write_overviews

    commit(recaller, change, actor="cli")
    write_overviews(recaller)


def _summary(note: Note) -> dict[str, object]:
    names = ("id", "path", "title", "type", "status", "origin", "project", "description", "updated")
    return {name: getattr(note, name) for name in names}
