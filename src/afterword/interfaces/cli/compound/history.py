"""`why`, `log` and `undo`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    on_terminal,
    open_memory,
    print_json,
    print_table,
    say,
    warn,
    when,
)
from afterword.interfaces.cli.compound.display import diff_of, entry_json, note_json, print_sources

if TYPE_CHECKING:
    from afterword.learn.dream.provenance import Provenance
    from afterword.store.vault.journal import Entry

app = typer.Typer()
_INJECTIONS_SHOWN = 10


@app.command()
def why(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Show a note's sources, its moves, and when it was injected."""
    from afterword.learn.dream import provenance

    record = provenance.why(open_memory(), note)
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
def log(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many entries.")] = 20,
    diff: Annotated[bool, typer.Option("--diff", help="Show what each one changed.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what was learned and changed lately."""
    from afterword.home import Home
    from afterword.store.vault import journal
    from afterword.store.vault.store import Vault

    home = Home()
    if home.is_writable():
        Vault(home).reconcile()
    entries = journal.entries(home, limit=limit)
    if as_json:
        print_json({"entries": [entry_json(entry, with_diff=diff) for entry in entries]})
    elif not entries:
        say("Nothing has been learned yet. Work in a session, or run `afterword remember TEXT`.")
    elif diff:
        for entry in entries:
            say(f"{'  '.join(_row(entry))}\n{diff_of(entry)}\n")
    else:
        print_table(("ENTRY", "WHEN", "MOVE", "BY", "NOTE", "WHAT"), map(_row, entries))
        say("\n`afterword why NOTE` shows the evidence, and `afterword undo ENTRY` takes one back.")


@app.command()
def undo(
    what: Annotated[
        str | None,
        typer.Argument(help="An entry's number, a note, `dream`, or a batch. By default, the last change."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take back one move or a whole dream. Later edits stay."""
    from afterword.learn.moves import undo as undoing
    from afterword.recall.moments.overview import write_overviews

    recaller = open_memory()
    undone = undoing.undo(recaller, what, actor="cli", by_person=on_terminal())
    write_overviews(recaller)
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


def _row(entry: Entry) -> tuple[str, ...]:
    from afterword.text.plain import one_line

    what = ": ".join(filter(None, (one_line(entry.title, 60), one_line(entry.reason, 80))))
    move = f"{entry.move} (undone)" if entry.undone_by else entry.move
    return str(entry.id), when(entry.time), move, entry.actor, entry.note or "", what


def _print_record(record: Provenance) -> None:
    from afterword.text.plain import one_line

    note = record.note
    state = "removed" if record.is_gone else note.status
    approval = ", approved by a person" if note.approved else ""
    say(f"{note.title}\n{note.path}\n{note.id}: {note.type}, {state}, origin {note.origin}{approval}")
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
