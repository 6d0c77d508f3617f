"""`scratch`."""

import os
import sys
from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import (
    JsonFlag,
    print_json,
    say,
    when,
)
from afterword.store import scratch as pad
from afterword.text.plain import decode, plural

app = typer.Typer()


@app.command()
def scratch(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="What to add, or - for stdin.", show_default=False),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the pad first.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add to this project's working pad, or print it. It comes back after compaction, and expires."""

    home, folder = Home(), os.getcwd()
    words = (
        decode(sys.stdin.buffer.read(4 * pad.MAX_CHARACTERS + 4)) if text == ["-"] else " ".join(text or [])
    )
    if text:
        pad.append(home, folder, words, replace=clear)
    elif clear:
        pad.clear(home, folder)
    jottings = pad.read(home, folder)
    if as_json:
        print_json({"jottings": jottings})
    elif text:
        say(f"Added. The pad holds {plural(len(jottings), 'jotting')}.")
    elif not jottings:
        say("The scratch pad is empty; `afterword scratch TEXT` adds to it.")
    else:
        for jotting in jottings:
            say(f"{when(jotting.time)}  {jotting.text}")
