"""Commands that show what agents are told during a session."""

import os
from typing import Annotated

import typer

from afterword.home.projects import scope_at
from afterword.hosts.registry import HOSTS
from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    print_json,
    require_person,
    say,
)
from afterword.interfaces.cli.opening import open_memory
from afterword.interfaces.cli.unattended import announce_silenced
from afterword.recall.moments.actions.guard import guards_at
from afterword.recall.moments.brief import build_brief
from afterword.recall.moments.last_session import calling_session, last_session_line
from afterword.recall.moments.pins import set_pinned

app = typer.Typer()


@app.command()
def brief(
    host: Annotated[
        str, typer.Option(help="Leave out what this host loads by itself: claude, codex or gemini.")
    ] = "",
    as_json: JsonFlag = False,
) -> None:
    """Print what an agent is told when a session starts in this folder."""
    if host and host not in HOSTS:
        raise typer.BadParameter(f"choose one of {', '.join(HOSTS)}.", param_hint="--host")
    recaller = open_memory(vectors=False)
    home, here = recaller.home, os.getcwd()
    last = last_session_line(home, here, own=calling_session(home, here))
    made = build_brief(recaller.store, scope_at(home, here), host=host, cwd=here, last_session=last)
    if as_json:
        parts = {"stated": made.stated, "observed": made.observed, "listed": made.listed}
        print_json({"text": made.text} | {name: [note.id for note in notes] for name, notes in parts.items()})
    else:
        say(
            made.text
            or "The brief is empty here; `afterword remember TEXT --type feedback` adds a preference."
        )


@app.command()
def pin(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """State a note as a standing fact in every brief where it applies."""
    require_person("Pinning")
    outcome = set_pinned(open_memory(vectors=False).store, note, True)
    if as_json:
        print_json(outcome)
    else:
        say(f"Pinned “{outcome.title}”. `afterword brief` shows what agents are told.")


@app.command()
def unpin(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Take a pin back. The note is still recalled when a prompt is close to it."""
    store = open_memory(vectors=False).store
    before = store.vault.get(note)
    outcome = set_pinned(store, before.id, False)
    if before.pinned:
        announce_silenced(store.home, before, "unpinned", "pin")
    if as_json:
        print_json(outcome)
    else:
        say(f"“{outcome.title}” is not pinned now.")


@app.command()
def guard(
    command: Annotated[str, typer.Argument(help="A command line, in quotes. It is not run.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """List the guards that hold in this folder, or those that would stop a command line."""
    recaller = open_memory(vectors=False)
    found = guards_at(recaller.index, scope_at(recaller.home, os.getcwd()), command or None)
    if as_json:
        print_json({"guards": [{"guard": g, "id": n.id, "path": n.path, "title": n.title} for g, n in found]})
    elif not found:
        say(
            "No note guards that."
            if command
            else "No guards here; `afterword remember --guard CMD` adds one."
        )
    else:
        for words, note in found:
            say(f"{words}\n  {note.title} ({note.path})")
