"""Commands that write and read single notes."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from afterword import memory
from afterword.home import Home
from afterword.home.errors import AfterwordError, InputError
from afterword.home.files import read_text
from afterword.home.projects import Scope, scope_at
from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    on_terminal,
    print_json,
    require_person,
    say,
    warn,
)
from afterword.interfaces.cli.unattended import announce_silenced, announce_unattended
from afterword.manage.editing.saving import completed
from afterword.recall.moments.actions.checks import why_off
from afterword.recall.moments.pins import set_muted_in_config
from afterword.recall.opening import open_recaller
from afterword.recall.ranking.recaller import Recaller
from afterword.store.flags import RETIRED
from afterword.store.store import Store
from afterword.store.vault.changes import Rewrite, SetFields
from afterword.store.vault.ledger import grants
from afterword.store.vault.note import MAX_NOTE_BYTES, TYPES, Note
from afterword.store.vault.outside import announce_grants
from afterword.store.vault.parse import parse_note
from afterword.store.vault.triggers import parse_check
from afterword.text.plain import decode

app = typer.Typer()

_SAID = {"add": "Saved", "confirm": "Already known", "extend": "Added to", "revise": "Revised"}


@app.command()
def remember(
    text: Annotated[list[str], typer.Argument(help="What to remember, or - to read it from stdin.")],
    title: Annotated[str | None, typer.Option(help="The first sentence, unless given.")] = None,
    kind: Annotated[
        str | None,
        typer.Option("--type", help="gotcha, pattern, decision, reference, project, feedback or user."),
    ] = None,
    guard: Annotated[list[str] | None, typer.Option(help="A command to stop before it runs.")] = None,
    rule: Annotated[str, typer.Option(help="The lesson in one short line, for the brief.")] = "",
    trigger: Annotated[
        list[str] | None, typer.Option(help="An action that brings the note, such as 'edit *.sql'.")
    ] = None,
    check: Annotated[
        list[str] | None, typer.Option(help="What to insist on once, such as 'finish needs run make test'.")
    ] = None,
    audience: Annotated[list[str] | None, typer.Option(help="A group to share the note with.")] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="Recall it outside this project too.")] = False,
    judge: Annotated[
        bool, typer.Option("--judge", help="Let the model choose the move now, not at the next dream.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a note now."""
    recaller = _recaller()
    recaller.home.require_writable()
    recaller.store.refresh([recaller.home.vault])
    outcome = memory.remember(
        recaller,
        decode(sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)) if text == ["-"] else " ".join(text),
        Scope() if everywhere else scope_at(recaller.home, os.getcwd()),
        channel="cli",
        origin="user" if on_terminal() else "agent",
        title=title,
        type=kind,
        rule=rule,
        guard=guard or (),
        triggers=trigger or (),
        checks=check or (),
        audience=audience or (),
        use_model=judge,
    )
    if audience and outcome.id and outcome.path:
        _report_audience(recaller.home, recaller.store.vault.get(outcome.id))
    if as_json:
        print_json(outcome)
    elif outcome.move in _SAID:
        say(f"{_SAID[outcome.move]}: {outcome.title} ({outcome.id})\n{outcome.path}")
    elif outcome.move == "conflict":
        say(f"This contradicts another note; settle it with `afterword review`.\n{outcome.path}")
    else:
        say(f"Not saved: {outcome.reason}.")
    for line in (check or ()) if outcome.id and not as_json else ():
        if off := why_off(recaller.home, str(outcome.id), parse_check(line)):
            say(f"The check “{line}” is off: {off}. `afterword triggers` says more.")
    if outcome.move == "add" and kind and kind not in TYPES:
        warn(f"The type {kind!r} was kept, but the usual ones are {', '.join(TYPES)}.")
    if outcome.move == "add" and kind in ("feedback", "user") and not on_terminal():
        warn(
            f"With no terminal this is not a standing fact until a person runs `afterword pin {outcome.id}`."
        )


@app.command()
def show(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Print a note."""
    found = _recaller().store.note(note)
    text = read_text(found.path)
    if as_json:
        print_json({**asdict(found), "text": text})
    else:
        say(text.rstrip())


@app.command()
def edit(note: NoteArgument) -> None:
    """Open a note in $VISUAL or $EDITOR. The change can be undone."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("vi" if on_terminal() else "")
    if not editor:
        raise InputError("There is no terminal for an editor; set EDITOR, or edit the note's file directly.")
    recaller = _recaller()
    recaller.home.require_writable()
    found = _vault_note(recaller.store, note)
    copy = Path(tempfile.mkdtemp(prefix="afterword-edit-")) / found.path.name
    copy.write_bytes((original := read_text(found.path)).encode())
    failed = subprocess.run(f"{editor} {shlex.quote(str(copy))}", shell=True).returncode
    text = read_text(copy)
    try:
        if failed:
            raise InputError(f"The editor exited with status {failed}, so nothing was saved; try again.")
        if text != original:
            here = scope_at(recaller.home, os.getcwd()).project
            whole = completed(recaller.store, found, original, text, here)
            _save_edit(recaller.store, found, whole.text)
    except AfterwordError:
        warn(f"Your text is kept in {copy}.")
        raise
    shutil.rmtree(copy.parent)  # with any backup that the editor made
    say("No change." if text == original else "\n".join([f"Saved {found.path}", *whole.remarks]))


@app.command()
def mute(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Keep a note out of injections. Search still finds it."""
    _set_muted(note, muted=True, as_json=as_json)


@app.command()
def unmute(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Let a muted note be injected again."""
    _set_muted(note, muted=False, as_json=as_json)


@app.command()
def retire(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Stop using a note, and keep its file. `undo` brings it back."""
    store = _recaller().store
    found = _vault_note(store, note)
    outcome = store.write(SetFields(found.id, RETIRED, "retire"), actor="cli")
    announce_silenced(store.home, found, "retired", "undo")
    if as_json:
        print_json(outcome)
    else:
        say(f"Retired: {found.title}")


def _set_muted(reference: str, *, muted: bool, as_json: bool) -> None:
    recaller = _recaller()
    note = recaller.store.note(reference)
    verb = "mute" if muted else "unmute"
    if note.place == "vault":
        recaller.store.write(SetFields(note.id, {"muted": muted or None}, verb=verb), actor="cli")
    else:
        set_muted_in_config(recaller.home, note.path, muted)
    if muted:
        announce_silenced(recaller.home, note, "muted", "unmute")
    if as_json:
        print_json({"id": note.id, "path": note.path, "muted": muted})
    else:
        say(f"{verb.capitalize()}d: {note.title}")


def _save_edit(store: Store, note: Note, text: str) -> None:
    """With no terminal the editor may be an agent: it cannot approve, pin or share, and is announced."""
    edited = parse_note(text, note.path)
    if any(getattr(edited, name) != getattr(note, name) for name in ("vouched", "status", "audience")):
        require_person("Changing a note's origin, approval, pin, status or audience")
    store.write(Rewrite(note.id, text, note.revision), actor="cli")
    if edited.audience != note.audience:
        _report_audience(store.home, edited)
    if not on_terminal():
        announce_grants(store.home, edited, grants(note))


def _report_audience(home: Home, note: Note) -> None:
    from afterword.team.sharing import obstacle  # loads pydantic

    if unsent := obstacle(home, note):
        warn(unsent)
    if note.audience:
        did = f"gave “{note.title}” the audience {', '.join(note.audience)}"
        announce_unattended(home, f"shared/{note.id}", did, f"run `afterword team unshare {note.id}`")


def _recaller() -> Recaller:
    """Keywords are enough here, and loading the encoder would take longer than the command."""
    return open_recaller(Home(), vectors=False)


def _vault_note(store: Store, reference: str) -> Note:
    note = store.note(reference)
    if note.place != "vault":
        raise InputError(f"Afterword never writes to {note.path}; edit it with another tool.")
    return note
