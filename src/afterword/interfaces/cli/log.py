"""`log`."""

from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import (
    JsonFlag,
    SinceOption,
    print_json,
    print_table,
    say,
    since_time,
    when,
)
from afterword.interfaces.cli.display import diff_of, entry_json
from afterword.store.vault import journal
from afterword.store.vault.journal import Entry
from afterword.store.vault.store import Vault
from afterword.text.plain import one_line

app = typer.Typer()

_USUAL_ENTRIES = 20


@app.command()
def log(
    limit: Annotated[
        int | None,
        typer.Option("--limit", "-n", min=1, max=10**9, help="How many entries: 20, or all with --since."),
    ] = None,
    since: SinceOption = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show what each one changed.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what was learned and changed lately."""
    home, start = Home(), None if since is None else since_time(since)
    if home.is_writable():
        Vault(home).reconcile()
    entries = journal.entries(home, since=start, limit=limit or (_USUAL_ENTRIES if start is None else None))
    if as_json:
        print_json({"entries": [entry_json(entry, with_diff=diff) for entry in entries]})
    elif not entries and start and journal.last_id(home):
        say(f"Nothing was learned or changed since {when(start)}.")
    elif not entries:
        say("Nothing has been learned yet. Work in a session, or run `afterword remember TEXT`.")
    elif diff:
        for entry in entries:
            say(f"{'  '.join(_row(entry))}\n{diff_of(entry)}\n")
    else:
        print_table(("ENTRY", "WHEN", "MOVE", "BY", "NOTE", "WHAT"), map(_row, entries))
        say("\n`afterword why NOTE` shows the evidence, and `afterword undo ENTRY` takes one back.")


def _row(entry: Entry) -> tuple[str, ...]:
    what = ": ".join(filter(None, (one_line(entry.title, 60), one_line(entry.reason, 80))))
    move = f"{entry.move} (undone)" if entry.undone_by else entry.move
    return str(entry.id), when(entry.time), move, entry.actor, entry.note or "", what
