"""Commands that run a team server."""

from pathlib import Path
from typing import Annotated

import typer

from afterword.interfaces.cli.common import JsonFlag, YesFlag, confirm, print_json, print_table, progress, say
from afterword.interfaces.cli.server.opening import as_utc, opened, transaction
from afterword.team.server import vectors
from afterword.team.server.app import serve
from afterword.team.server.audit import events
from afterword.team.server.export import export as write_files
from afterword.team.server.feed import new_epoch
from afterword.text.plain import one_line, plural

app = typer.Typer()


@app.command()
def init(as_json: JsonFlag = False) -> None:
    """Create the database, or upgrade it. For PostgreSQL, set server.database_url first."""
    with opened(check=False) as server:
        server.home.require_writable()
        server.database.migrate()
    if as_json:
        print_json({"database": str(server.database)})
    else:
        say(f"{server.database} is ready. Next: `afterword server user add NAME --group GROUP`.")


@app.command()
def run(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8750,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Serve sync, search and remote MCP, and merge every night. Run as many replicas as you like."""
    with opened() as server:
        serve(server, host, port, lambda url: say(f"Listening on {url}"))


@app.command()
def audit(
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10**9, help="How many lines.")] = 50,
    member: Annotated[str | None, typer.Option("--user", help="Only what this member did.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show who pushed, pulled, searched or changed access, and when."""
    with opened() as server, server.database.read() as db:
        found = events(db, limit, member)
    if as_json:
        print_json({"events": found})
    elif found:
        rows = [(as_utc(e.time), e.actor, e.token or "", e.action, one_line(e.detail, 80)) for e in found]
        print_table(("Time", "Who", "Token", "Action", "Detail"), rows)
    else:
        say(f"Nothing has been logged{f' for {member}' if member else ''}.")


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    member: Annotated[str | None, typer.Option("--user", help="Only what this member may read.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the team's notes as Markdown files, in a folder for each audience."""
    with opened() as server:
        count = write_files(server.database, folder, member)
    if as_json:
        print_json({"notes": count, "path": folder.absolute()})
    else:
        say(f"Wrote {plural(count, 'note')} to {folder}.")


@app.command()
def reindex(yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Embed every note again, after a change of encoder.model. Stop the replicas first."""
    with opened() as server:
        if not server.has_vectors_of_encoder():
            confirm("Discard the stored vectors and make them again?", yes=yes)
            vectors.discard_all(server.database)
        server.load_encoder()
        with progress("Embedding") as show:
            count = vectors.embed_pending(server, show)
    if as_json:
        print_json({"embedded": count})
    else:
        say(f"Embedded {plural(count, 'note')}. Next: `afterword server run`.")


@app.command()
def restored(as_json: JsonFlag = False) -> None:
    """Say that the database came from a backup, so that each laptop sends and fetches everything again."""
    with transaction() as db:
        epoch = new_epoch(db)
    if as_json:
        print_json({"epoch": epoch})
    else:
        say("Laptops will catch up at their next sync. Repeat any removal or revocation since the backup.")
