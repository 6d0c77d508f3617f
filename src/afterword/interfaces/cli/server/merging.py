"""Commands that run the team merge, show its moves and take them back."""

from collections.abc import Sequence
from typing import Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, progress, say, warn
from afterword.interfaces.cli.server.opening import opened, transaction, try_encoder
from afterword.team.server import journal
from afterword.team.server.journal import Line
from afterword.team.server.merge import merge as run_merge
from afterword.text.plain import one_line, plural

app = typer.Typer()


@app.command()
def merge(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the moves and make none.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Merge what was pushed since the last merge, now. Several of these may run at once."""
    with opened() as server:
        try_encoder(server)
        with progress("Merging") as show:
            report = run_merge(server, dry_run=dry_run, progress=show)
    if as_json:
        print_json(vars(report))
        return
    if report.changes:
        _print_lines(report.changes)
    if report.moves:
        verb = "Would settle" if dry_run else "Settled"
        say(f"{verb} {plural(sum(report.moves.values()), 'note')}: {report.summary()}.")
    elif not report.waiting:
        say("Nothing was pushed since the last merge.")
    if report.changes and not dry_run:
        say(f"`afterword server undo {report.run}` takes this run back.")
    if report.waiting:
        warn(
            f"{plural(report.waiting, 'note')} can be read, and will be merged later. {report.model_problem}"
        )


@app.command()
def log(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many moves.")] = 50,
    run: Annotated[str | None, typer.Option(help="Only the moves of this run.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the merge's journal."""
    with opened() as server, server.database.read() as db:
        found = journal.lines(db, limit, run)
    if as_json:
        print_json({"moves": found})
    elif found:
        _print_lines(found)
    else:
        say(
            f"No move is from a run {run!r}." if run else "No moves yet; `afterword server merge` makes them."
        )


@app.command()
def undo(
    what: Annotated[str, typer.Argument(metavar="ENTRY_OR_RUN", help="From `afterword server log`.")],
    as_json: JsonFlag = False,
) -> None:
    """Take back one move or a whole run. Each of its notes then stands alone."""
    with transaction() as db:
        count = journal.undo(db, what)
    if as_json:
        print_json({"undone": count})
    else:
        say(f"Took back {plural(count, 'move')}. Mirrors follow at their next sync.")


def _print_lines(lines: Sequence[Line]) -> None:
    rows = [
        (
            line.entry or "",
            line.run if line.entry else "",
            f"{line.move} (undone)" if line.undone else line.move,
            one_line(line.title, 40) or "(withdrawn)",
            one_line(line.target_title, 40) or ("(withdrawn)" if line.target else ""),
        )
        for line in lines
    ]
    print_table(("Entry", "Run", "Move", "Note", "Target"), rows)
