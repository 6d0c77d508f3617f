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
from afterword.recall.moments.handover import last_handover

app = typer.Typer()


@app.command()
def handover(
    session: Annotated[str, typer.Argument(metavar="[SESSION]", help="Another session than the last.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Print where this project's last session stood, to carry its work on in any host."""
    found = last_handover(Home(), os.getcwd(), session)
    if as_json:
        print_json(found or {"session": None, "ended": None, "text": ""})
    else:
        say(
            found.text
            if found
            else "No session of this project is archived yet; `afterword sessions` lists others."
        )
