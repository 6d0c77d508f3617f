"""Commands that import and export."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.projects import scope_at
from afterword.interfaces.cli.capture import describe_report
from afterword.interfaces.cli.common import JsonFlag, YesFlag, confirm, print_json, progress, say, warn
from afterword.interfaces.mcp import guide
from afterword.learn import capture
from afterword.manage.transfer.backup.export import Exported, export_home, new_file, write_note_lines
from afterword.manage.transfer.backup.layout import is_export
from afterword.manage.transfer.backup.restore import restore
from afterword.manage.transfer.distil import plan_distilling
from afterword.manage.transfer.importer import Chosen, import_path
from afterword.manage.transfer.items import Counts, Report
from afterword.models import llm
from afterword.recall.opening import open_recaller
from afterword.store.store import Store
from afterword.text.plain import plural

app = typer.Typer()


@app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(help="A file, a folder or a zip. It is only read.")],
    project: Annotated[
        str | None,
        typer.Option(metavar="FOLDER", help="Keep the chats and notes to this repository."),
    ] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="Let the notes apply everywhere.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Import past sessions, chats and notes, or restore an export. No model is called.

    Recognised by content: sessions of each agent that `setup` knows; exports of ChatGPT, Claude.ai and
    Notion; mem0 JSON; Claude Code memory folders; Claude Note vaults; and what `afterword export` writes.
    """
    home = Home()
    chosen = _chosen(home, project, everywhere)
    recaller = open_recaller(home)
    if is_export(path):
        report = _restore(recaller.store, path, chosen, yes)
    else:
        with progress("Importing") as advance:
            report = import_path(recaller, path, chosen, advance)
    if as_json:
        print_json(report)
    else:
        _describe(report, needs_vectors=recaller.index.pending() > 0)


def _chosen(home: Home, project: str | None, everywhere: bool) -> Chosen | None:
    if project is None:
        return Chosen(None) if everywhere else None
    if everywhere:
        raise typer.BadParameter("give --project or --global, not both.")
    name = scope_at(home, project).project if Path(project).is_dir() else None
    if name is None:
        raise InputError(f"{project} is not a folder of a git repository; name one, or leave --project out.")
    return Chosen(name)


def _restore(store: Store, path: Path, chosen: Chosen | None, yes: bool) -> Report:
    if chosen:
        raise typer.BadParameter("an export is restored whole; leave out --project and --global.")
    confirm(
        "Is this export your own? It restores approvals, guards and the commands in its settings.", yes=yes
    )
    with progress("Restoring") as advance:
        return restore(store, path, shipped={guide.FILE_NAME: guide.default_guide()}, progress=advance)


def _describe(report: Report, *, needs_vectors: bool) -> None:
    is_restore = report.formats == ["afterword"]
    say("Restored an Afterword export." if is_restore else f"Recognised: {', '.join(report.formats)}.")
    for noun, counts in (("Sessions", report.sessions), ("Notes", report.notes)):
        if summary := _summary(counts):
            say(f"{noun}: {summary}.")
    if report.skipped:
        say(f"Skipped: {report.skipped:,}.")
        for problem in report.problems:
            say(f"  {problem.what}: {problem.reason}")
        if unnamed := report.skipped - len(report.problems):
            say(f"  and {unnamed:,} more")
    for remark in report.remarks:
        say(remark)
    if report.to_review:
        say(f"{plural(report.to_review, 'note')} to look at with `afterword review`.")
    if is_restore:
        say("Next, `afterword setup` connects this machine's agents and installs your skills.")
        return
    for line in report.recurring.lines(str(report.batch)):
        say(line)
    if report.sessions.added or report.sessions.updated:
        say("`afterword search --transcripts WORDS` searches them; `afterword distil` makes notes of them.")
    if report.notes.added or report.notes.updated:
        later = "; `afterword index` adds search by meaning" if needs_vectors else ""
        say(f"The notes are found by keywords now{later}. `afterword undo {report.batch}` takes them back.")


def _summary(counts: Counts) -> str:
    parts = ((counts.added, "added"), (counts.updated, "updated"), (counts.unchanged, "already here"))
    return ", ".join(f"{number:,} {word}" for number, word in parts if number)


@app.command()
def distil(
    sessions: Annotated[
        list[str] | None, typer.Argument(metavar="[SESSION]...", help="Default: all that are unread.")
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="NAME", help="Only those of chatgpt, claude-ai, claude, codex or gemini."
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, help="Only the newest so many.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the estimate, and stop.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Make notes of imported sessions: show the cost, ask, and keep to the daily cap."""
    home, tell, report = Home(), warn if as_json else say, None
    with progress("Estimating"):
        keys, cost = plan_distilling(home, sessions or [], source or [], limit)
    if not keys:
        tell("No archived session has anything new to learn from. `afterword import PATH` adds more.")
    elif llm.is_configured(home):
        tell(f"{plural(cost.sessions, 'session')} to send, redacted, to the {home.config.llm.backend} model.")
        tell(f"That takes {cost}. What the cap leaves over is queued for later days.")
    else:
        tell(f"{plural(len(keys), 'session')} to read by the rules alone, at no cost: llm.backend is none.")
    if keys and not dry_run:
        confirm("Go ahead?", yes=yes)
        recaller = open_recaller(home)
        recaller.store.refresh()
        with progress("Distilling") as advance:
            report = capture.distil(recaller, keys, advance)
    if as_json:
        print_json({"estimate": cost, "report": report})
    elif report:
        describe_report(report)
    if report and report.failed:
        warn(report.reason)
        raise typer.Exit(1)


@app.command()
def export(
    path: Annotated[
        Path | None,
        typer.Argument(help="Default: ~/afterword-DATE.zip, or standard output with --notes."),
    ] = None,
    notes: Annotated[
        bool, typer.Option("--notes", help="Only the notes, as JSON Lines. A .jsonl PATH means the same.")
    ] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Write all your data as one zip that `import` restores, or the notes as JSON Lines."""
    home = Home()
    if notes and path in (None, Path("-")):
        write_note_lines(home, sys.stdout.buffer)
        return
    path = (path or Path.home()).absolute()
    if path.is_dir():
        path /= f"afterword-{date.today()}.{'jsonl' if notes else 'zip'}"
    if path.exists():
        confirm(f"Replace {path}?", yes=yes)
    if notes or path.suffix.lower() in (".jsonl", ".ndjson"):
        with new_file(home, path) as file:
            done = Exported(path, write_note_lines(home, file))
        sentence = f"Wrote {plural(done.notes, 'note')} to {path}."
    else:
        with progress("Exporting") as advance:
            done = export_home(home, path, advance)
        sentence = (
            f"Wrote {plural(done.notes, 'note')}, {plural(done.sessions, 'session')}, their history and your "
            f"settings to {path}. It is not encrypted. `afterword import` restores it."
        )
    if as_json:
        print_json(done)
    else:
        say(sentence)
