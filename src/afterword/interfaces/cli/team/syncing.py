"""Commands that join a team and sync with it."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    print_json,
    progress,
    say,
    warn,
)
from afterword.interfaces.cli.team.status import print_held
from afterword.interfaces.cli.unattended import announce_unattended
from afterword.recall.opening import open_recaller
from afterword.team import joining
from afterword.team.connection import require_membership
from afterword.team.outbox import Outgoing
from afterword.team.sync import sync as run_sync
from afterword.text.plain import decode, one_line, plural

app = typer.Typer()

_QUESTION = "Send these to the team?"


@app.command()
def join(
    url: Annotated[str, typer.Argument(help="The server's address.")],
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Accept http:// to another machine.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Join a team server. The token is read from stdin. Nothing is sent until `team sync`."""
    token = (
        typer.prompt("Token", hide_input=True) if sys.stdin.isatty() else decode(sys.stdin.buffer.read(4096))
    )
    joined = joining.join(Home(), url, token, allow_http=allow_http)
    announce_unattended(Home(), "join", f"joined the team at {joined.url}", "run `afterword team leave`")
    if as_json:
        print_json({"url": joined.url, "user": joined.user, "groups": joined.groups})
    else:
        groups = f" ({', '.join(joined.groups)})" if joined.groups else ""
        say(f"Joined {joined.url} as {joined.user}{groups}. Next: `afterword team sync`.")


@app.command()
def sync(yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Send the notes that have an audience, and fetch the team's. A new audience is confirmed first."""
    recaller = open_recaller(Home())
    with ExitStack() as bar:
        show = bar.enter_context(progress("Syncing"))

        def ask(items: Sequence[Outgoing]) -> bool:
            if not items:
                return yes
            bar.close()
            warn(_preview(items))
            if yes:
                did = f"let {plural(len(items), 'note')} go to the team"
                announce_unattended(recaller.home, "sync", did, "see `afterword team status`")
            return yes or (sys.stdin.isatty() and typer.confirm(_QUESTION, err=True))

        done = run_sync(recaller.store, ask, show)
    if as_json:
        print_json(done)
    else:
        counts = {"sent": done.pushed, "withdrawn": done.withdrawn, "fetched": done.pulled}
        counts |= {"removed from this machine": done.removed, "kept back": done.unconfirmed}
        changes = [f"{plural(count, 'note')} {what}" for what, count in counts.items() if count]
        say(f"{', '.join(changes)}." if changes else "Nothing new to send or fetch.")
        print_held(done.held)
    if done.unconfirmed and not sys.stdin.isatty():
        confirm(_QUESTION, yes=False)


@app.command()
def leave(yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Delete the token and the mirror from this machine. What you shared stays with the team."""
    home = Home()
    url = require_membership(home).url
    confirm(f"Leave {url}? Notes that you shared stay there.", yes=yes)
    joining.leave(home)
    if as_json:
        print_json({"left": url})
    else:
        say(f"Left {url}. Your own notes are untouched.")


def _preview(items: Sequence[Outgoing]) -> str:
    lines = [
        f"  {item.push.id}  to {item.audience}{' (by rule)' if item.by_rule else ''}: "
        + one_line(item.push.content.title, 80)
        for item in items
    ]
    return "\n".join(["These would leave this machine, without their sources, quotes or History:", *lines])
