"""`why` and `undo`."""

from typing import Annotated

import typer

from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    on_terminal,
    print_json,
    say,
    warn,
    when,
)
from afterword.interfaces.cli.display import entry_json, note_json, print_sources
from afterword.interfaces.cli.opening import open_memory
from afterword.interfaces.cli.unattended import announce_undone
from afterword.learn.dream import provenance
from afterword.learn.dream.provenance import Provenance
from afterword.learn.moves import undo as undoing
from afterword.store.vault import journal
from afterword.text.plain import one_line

app = typer.Typer()
_INJECTIONS_SHOWN = 10


@app.command()
def why(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Show a note's sources, its moves, and when it was injected."""
    record = provenance.why(open_memory().store, note)
    if not as_json:
        _print_record(record)
        return
    injections = [
        {"time": entry.time, "session": entry.session, "moment": entry.moment, "query": entry.query}
        for entry in record.injections
    ]
    moves = [entry_json(entry) for entry in record.moves]
    facts = {"removed": record.is_gone, "sources": record.sources, "moves": moves, "injections": injections}
    print_json(note_json(record.note) | facts)


@app.command()
def undo(
    what: Annotated[
        str | None,
        typer.Argument(help="An entry's number, a note, `dream`, or a batch. By default, the last change."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take back one move or a whole dream. Later edits stay."""
    recaller = open_memory()
    undone = undoing.undo(recaller.store, what, actor="cli", by_person=on_terminal())
    for number in filter(None, (outcome.entry for outcome in undone.done)):
        announce_undone(recaller.home, journal.entry(recaller.home, number))
    if as_json:
        print_json({"undone": undone.done, "left": undone.left})
        return
    for outcome in undone.done:
        say(f"{outcome.reason.replace('takes back', 'Took back the', 1)}: {outcome.title}")
    for sentence in undone.left:
        warn(sentence)
    if len(undone.done) == 1:
        say(f"`afterword undo {undone.done[0].entry}` reverses this.")
    elif not undone.done:
        raise typer.Exit(1)


def _print_record(record: Provenance) -> None:
    note = record.note
    state = "removed" if record.is_gone else note.status
    approval = ", approved by a person" if note.approved else ""
    say(f"{note.title}\n{note.path}\n{note.id}: {note.type}, {state}, origin {note.origin}{approval}")
    if note.author:
        audience = f", shared with {note.extra.get('shared_with')}" if note.place == "team" else ""
        say(f"Written by {note.author}{audience}")
    if note.stale:
        say(f"Possibly stale: {note.stale}")
    say("\nSources" if record.sources else "\nIt names no sources.")
    print_sources(note)
    say("\nMoves" if record.moves else "\nAfterword has never changed it.")
    for entry in record.moves:
        reason = f": {entry.reason}" if entry.reason else ""
        undone = " (undone)" if entry.undone_by else ""
        say(f"  {when(entry.time)}  {entry.move} by {entry.actor}, entry {entry.id}{undone}{reason}")
    say("\nInjected" if record.injections else "\nIt has not been injected lately.")
    for shown in record.injections[:_INJECTIONS_SHOWN]:
        say(f"  {when(shown.time)}  {shown.session}, {shown.moment}  {one_line(shown.query, 70)}".rstrip())
    if len(record.injections) > _INJECTIONS_SHOWN:
        say("  Earlier ones are in --json.")
