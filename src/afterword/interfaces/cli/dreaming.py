"""`dream`."""

from typing import Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, print_json, progress, say
from afterword.interfaces.cli.display import diff_of, entry_json
from afterword.interfaces.cli.opening import open_memory
from afterword.learn.dream import run
from afterword.models import llm
from afterword.text.plain import one_line, plural

app = typer.Typer()
_CHANGES_SHOWN = 20


@app.command()
def dream(
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the diff and change nothing. The model is still called.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Check notes against new sessions, merge duplicates, flag what is stale and write pages."""
    recaller = open_memory()
    home = recaller.home
    with progress("Dreaming") as advance:
        report = run.dream(recaller, dry_run=dry_run, progress=advance)
    if as_json:
        changes = [entry_json(entry, with_diff=dry_run) for entry in report.changes]
        print_json({**vars(report), "changes": changes, "summary": report.summary()})
        return
    for entry in report.changes if dry_run else report.changes[:_CHANGES_SHOWN]:
        line = f"{entry.move:8} {entry.note}  {one_line(entry.title, 70)}"
        say(f"{line}\n{diff_of(entry)}\n" if dry_run else line)
    say(report.summary())
    if report.refused:
        say(f"Of {plural(report.calls, 'model call')}, {report.refused} failed a check and changed nothing.")
    if report.waiting:
        say(f"Left for the next dream: {plural(report.waiting, 'task')}. {report.stopped}".rstrip())
    if report.notes and not llm.is_configured(home):
        say("No model is set up (llm.backend), so sessions were not reread and only repeats were merged.")
    if report.changes:
        say("Nothing was changed." if dry_run else "`afterword undo dream` takes it all back.")
