"""`handover`."""

import os
from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import (
    JsonFlag,
    print_json,
    say,
)
from afterword.recall.moments.last_session import calling_session, last_handover

app = typer.Typer()


@app.command()
def handover(
    session: Annotated[str, typer.Argument(metavar="[SESSION]", help="Another session than the last.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Print where this project's last session stood, to carry its work on in any host.

    Run by an agent, it skips that agent's own session.
    """
    home, folder = Home(), os.getcwd()
    found = last_handover(home, folder, session, own=calling_session(home, folder))
    if as_json:
        print_json(found or {"session": None, "ended": None, "text": ""})
    else:
        say(
            found.text
            if found
            else "No session of this project is archived yet; `afterword sessions` lists others."
        )
