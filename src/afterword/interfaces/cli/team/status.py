"""`team status`."""

from collections.abc import Sequence

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, print_table, say, warn, when
from afterword.team.connection import membership
from afterword.team.outbox import Held
from afterword.team.protocol import groups_in
from afterword.team.status import team_status
from afterword.text.plain import one_line, plural

app = typer.Typer()


@app.command()
def status(as_json: JsonFlag = False) -> None:
    """Show the team, the rules, and what the next sync would send. It uses no network."""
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
    if found.trusted:
        say(f"Rules and guards apply unasked from: {', '.join(found.trusted)}")
    for project, audience in found.rules.items():
        say(f"Rule: {project} goes to {audience}")
    if found.waiting:
        rows = [(item.id, item.step, item.audience, one_line(item.title, 60)) for item in found.waiting]
        print_table(("Note", "At the next sync", "Audience", "Title"), rows)
    print_held(found.held)


def print_held(held: Sequence[Held]) -> None:
    """Say which notes are not sent, and why."""
    for note in held:
        warn(f"Not sent: {note.id} {one_line(note.title, 60)!r}, since {note.reason}.")
