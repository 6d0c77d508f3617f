"""Commands that turn sessions into notes."""

from pathlib import Path
from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, progress, say, warn
from afterword.learn.capture import Report, capture_queued, capture_transcripts
from afterword.learn.recurrences.enforcing import keep_checks
from afterword.recall.opening import open_recaller
from afterword.text.plain import plural

app = typer.Typer()


@app.command()
def capture(
    transcripts: Annotated[
        list[Path] | None, typer.Argument(metavar="[TRANSCRIPT]...", help="A host's session files.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn these sessions, or those that are queued, into notes now."""
    recaller = open_recaller(Home())
    recaller.home.require_writable()
    recaller.store.refresh()
    with progress("Capturing") as advance:
        if transcripts:
            report = capture_transcripts(recaller, transcripts, advance)
        else:
            report = capture_queued(recaller, advance)
    keep_checks(recaller.store)
    if as_json:
        print_json(report)
    else:
        describe_report(report)
    for warning in report.warnings:
        warn(warning)
    if report.failed:
        warn(report.reason)
        raise typer.Exit(1)


def describe_report(report: Report) -> None:
    """Print the moves and the counts."""
    for outcome in report.outcomes:
        say(f"{outcome.move:<9}{outcome.id or '':<10}{outcome.title or outcome.reason}")
    if report.sessions:
        counts = [
            plural(len(report.sessions), "session") + " read",
            plural(report.calls, "model call"),
            plural(len({outcome.id for outcome in report.outcomes if outcome.path}), "note") + " changed",
        ]
        counts += [plural(report.dropped, "lesson") + " dropped for lack of evidence"] * bool(report.dropped)
        counts += [f"{report.waiting:,} still queued"] * bool(report.waiting)
        say(", ".join(counts) + ".")
    elif not report.reason:
        say("Nothing is queued. `afterword log` shows what was learned, and `doctor` checks the hooks.")
    if report.reason and not report.failed:
        say(report.reason)
    if report.outcomes:
        say("`afterword show ID` prints a note, and `afterword undo` takes a change back.")
