"""`sessions`, `pause` and `resume`."""

from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, say
from afterword.store.archive import Archive
from afterword.store.archive.consent import set_paused

app = typer.Typer()


@app.command()
def pause(as_json: JsonFlag = False) -> None:
    """Stop capturing. What is said until `resume` is never read. Recall goes on."""
    set_paused(Home(), True)
    if as_json:
        print_json({"paused": True})
    else:
        say("Capture is paused. `afterword resume` starts it again.")


@app.command()
def resume(as_json: JsonFlag = False) -> None:
    """Start capturing again after `pause`."""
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
