"""Commands that turn sessions into notes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, progress, say, warn

if TYPE_CHECKING:
    from afterword.learn.capture import Report

app = typer.Typer()


@app.command()
def demo(as_json: JsonFlag = False) -> None:
    """Show capture and recall on sample sessions, in a temporary home."""
    from afterword.interfaces.demo import run_demo

    scenes = []
    for scene in run_demo():
        scenes.append(scene)
        if not as_json:
            say("\n    ".join([scene.heading, *scene.lines]) + "\n")
    if as_json:
        print_json({"scenes": scenes})
    else:
        say("The temporary home is gone. Next, `afterword setup` connects your own agents.")


@app.command()
def capture(
    transcripts: Annotated[
        list[Path] | None, typer.Argument(metavar="[TRANSCRIPT]...", help="A host's session files.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn these sessions, or those that are queued, into notes now."""
    from afterword.home import Home
    from afterword.learn.capture import capture_queued, capture_transcripts
    from afterword.recall.moments.overview import write_overviews
    from afterword.recall.ranking.recaller import Recaller

    recaller = Recaller(Home())
    recaller.home.require_writable()
    recaller.index.refresh()
    with progress("Capturing") as advance:
        if transcripts:
            report = capture_transcripts(recaller, transcripts, advance)
        else:
            report = capture_queued(recaller, advance)
    if report.outcomes:
        write_overviews(recaller)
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
    from afterword.text.plain import plural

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


@app.command()
def pause(as_json: JsonFlag = False) -> None:
    """Stop capturing. What is said until `resume` is never read. Recall goes on."""
    from afterword.home import Home
    from afterword.store.archive.consent import set_paused

    set_paused(Home(), True)
    if as_json:
        print_json({"paused": True})
    else:
        say("Capture is paused. `afterword resume` starts it again.")


@app.command()
def resume(as_json: JsonFlag = False) -> None:
    """Start capturing again after `pause`."""
    from afterword.home import Home
    from afterword.store.archive.consent import set_paused

    set_paused(Home(), False)
    if as_json:
        print_json({"paused": False})
    else:
        say("Capture is on. What was said during the pause stays unread.")


@app.command()
def sessions(
    session: Annotated[str | None, typer.Argument(help="A session's key or id, or the start of one.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many to list.")] = 20,
    as_json: JsonFlag = False,
) -> None:
    """List the archived sessions, or print the turns of one."""
    from afterword.home import Home
    from afterword.store.archive import Archive

    archive = Archive(Home())
    if session:
        found = archive.session(session)
        if as_json:
            print_json({"session": found, "turns": list(archive.turns(found.key))})
        for turn in () if as_json else archive.turns(found.key):
            say(turn.render())
        return
    newest = archive.sessions(limit=limit)
    if as_json:
        print_json({"sessions": newest})
    elif newest:
        rows = ((s.key, s.ended[:10], s.turns, s.project or "", s.title[:60]) for s in newest)
        print_table(("session", "date", "turns", "project", "first prompt"), rows)
    else:
        say("No session is archived yet. `afterword setup` connects your agents.")
