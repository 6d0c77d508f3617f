"""Commands that join a team and sync with it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from afterword.interfaces.cli.common import (
    JsonFlag,
    YesFlag,
    confirm,
    print_json,
    print_table,
    progress,
    say,
    warn,
    when,
)
from afterword.interfaces.cli.team import sharing

if TYPE_CHECKING:
    from afterword.team.outbox import Held, Outgoing

app = typer.Typer()
team = typer.Typer(no_args_is_help=True, help="Share notes with a team, and recall theirs.")
app.add_typer(team, name="team")
team.add_typer(sharing.app)

_QUESTION = "Send these to the team?"


@team.command()
def join(
    url: Annotated[str, typer.Argument(help="The server's address.")],
    allow_http: Annotated[
        bool, typer.Option("--allow-http", help="Accept http:// to another machine.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Join a team server. The token is read from stdin. Nothing is sent until `team sync`."""
    from afterword.home import Home
    from afterword.team import joining
    from afterword.text.plain import decode

    token = (
        typer.prompt("Token", hide_input=True) if sys.stdin.isatty() else decode(sys.stdin.buffer.read(4096))
    )
    joined = joining.join(Home(), url, token, allow_http=allow_http)
    if as_json:
        print_json({"url": joined.url, "user": joined.user, "groups": joined.groups})
    else:
        groups = f" ({', '.join(joined.groups)})" if joined.groups else ""
        say(f"Joined {joined.url} as {joined.user}{groups}. Next: `afterword team sync`.")


@team.command()
def sync(yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Send the notes that have an audience, and fetch the team's. A new audience is confirmed first."""
    from afterword.home import Home
    from afterword.recall.ranking.recaller import Recaller
    from afterword.team.sync import sync as run_sync
    from afterword.text.plain import plural

    recaller = Recaller(Home())
    with ExitStack() as bar:
        show = bar.enter_context(progress("Syncing"))

        def ask(items: Sequence[Outgoing]) -> bool:
            if not items:
                return yes
            bar.close()
            warn(_preview(items))
            return yes or (sys.stdin.isatty() and typer.confirm(_QUESTION, err=True))

        done = run_sync(recaller, ask, show)
    if as_json:
        print_json(done)
    else:
        counts = {"sent": done.pushed, "withdrawn": done.withdrawn, "fetched": done.pulled}
        counts |= {"removed from this machine": done.removed, "kept back": done.unconfirmed}
        changes = [f"{plural(count, 'note')} {what}" for what, count in counts.items() if count]
        say(f"{', '.join(changes)}." if changes else "Nothing new to send or fetch.")
        _print_held(done.held)
    if done.unconfirmed and not sys.stdin.isatty():
        confirm(_QUESTION, yes=False)


@team.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the team, the rules, and what the next sync would send. It uses no network."""
    from afterword.home import Home
    from afterword.team.connection import membership
    from afterword.team.protocol import groups_in
    from afterword.team.status import team_status
    from afterword.text.plain import one_line, plural

    home = Home()
    if not (joined := membership(home)):
        say('{"url": null}' if as_json else "No team yet; join one with `afterword team join URL`.")
        return
    found = team_status(home, joined)
    if as_json:
        rules = {project: groups_in(audience) for project, audience in found.rules.items()}
        waiting = [vars(item) | {"audience": groups_in(item.audience)} for item in found.waiting]
        print_json(vars(found) | {"rules": rules, "waiting": waiting})
        return
    last = when(found.last_sync) if found.last_sync else "never"
    say(f"{found.user} at {found.url}{', read-only' if found.read_only else ''}")
    say(f"Groups: {', '.join(found.groups) or 'none'}\nLast sync: {last}")
    say(f"{plural(found.shared, 'note')} shared, {found.mirrored:,} in {home.team}")
    for project, audience in found.rules.items():
        say(f"Rule: {project} goes to {audience}")
    if found.waiting:
        rows = [(item.id, item.step, item.audience, one_line(item.title, 60)) for item in found.waiting]
        print_table(("Note", "At the next sync", "Audience", "Title"), rows)
    _print_held(found.held)


@team.command()
def leave(yes: YesFlag = False, as_json: JsonFlag = False) -> None:
    """Delete the token and the mirror from this machine. What you shared stays with the team."""
    from afterword.home import Home
    from afterword.team import joining
    from afterword.team.connection import require_membership

    home = Home()
    url = require_membership(home).url
    confirm(f"Leave {url}? Notes that you shared stay there.", yes=yes)
    joining.leave(home)
    if as_json:
        print_json({"left": url})
    else:
        say(f"Left {url}. Your own notes are untouched.")


def _preview(items: Sequence[Outgoing]) -> str:
    from afterword.text.plain import one_line

    lines = [
        f"  {item.push.id}  to {item.audience}{' (by rule)' if item.by_rule else ''}: "
        + one_line(item.push.content.title, 80)
        for item in items
    ]
    return "\n".join(["These would leave this machine, without their sources, quotes or History:", *lines])


def _print_held(held: Sequence[Held]) -> None:
    from afterword.text.plain import one_line

    for note in held:
        warn(f"Not sent: {note.id} {one_line(note.title, 60)!r}, since {note.reason}.")
