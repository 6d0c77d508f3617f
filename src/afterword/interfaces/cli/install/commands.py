"""Commands that wire Afterword into hosts, and out again."""

from enum import StrEnum
from typing import Annotated

import typer

from afterword.hosts.registry import CLIENTS
from afterword.interfaces.cli.common import JsonFlag, YesFlag
from afterword.interfaces.cli.install.plan import Choices
from afterword.interfaces.cli.install.setup import run_setup
from afterword.interfaces.cli.install.uninstall import run_uninstall

app = typer.Typer()

DryRunFlag = Annotated[
    bool, typer.Option("--dry-run", help="Print the changes as a diff, and write nothing.")
]


class PastSessions(StrEnum):
    """What `setup` does with the sessions that hosts have kept."""

    skip = "skip"
    archive = "archive"
    learn = "learn"


@app.command()
def setup(
    host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help=f"One of {', '.join(CLIENTS)}. Repeatable. Default: all found.",
        ),
    ] = None,
    llm: Annotated[
        str | None,
        typer.Option(
            metavar="BACKEND",
            help="What writes notes: claude, codex, gemini, anthropic, openai, command or none.",
        ),
    ] = None,
    past_sessions: Annotated[
        PastSessions | None,
        typer.Option(help="Skip the sessions already here, archive them (free), or also learn from them."),
    ] = None,
    allow_reading: Annotated[
        bool | None,
        typer.Option(help="Add rules that let agents use our read-only tools and read the vault unasked."),
    ] = None,
    obsidian: Annotated[
        bool | None,
        typer.Option(help="Index the Obsidian vaults on this machine, in place. `--yes` alone does not."),
    ] = None,
    ci: Annotated[
        bool,
        typer.Option(
            "--ci", help="For CI and containers: ask and download nothing, and trust the repository here."
        ),
    ] = False,
    dry_run: DryRunFlag = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Wire Afterword into the agents on this machine. Safe to run again."""
    choices = Choices(llm, past_sessions, allow_reading, obsidian)
    run_setup(host or [], choices, dry_run=dry_run, yes=yes or ci, as_json=as_json, ci=ci)


@app.command()
def uninstall(dry_run: DryRunFlag = False, yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Take Afterword out of every agent's settings. Notes stay."""
    run_uninstall(dry_run=dry_run, yes=yes, as_json=as_json)
