"""`ui`."""

from contextlib import suppress
from typing import Annotated

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, say
from afterword.interfaces.web.serve import WebServer

app = typer.Typer()


@app.command()
def ui(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port; by default the last one, if it is free.")
    ] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Open the web app, on this machine only."""
    server = WebServer(Home(), port)
    if as_json:
        print_json({"url": server.keys.url()})
    else:
        say(f"Afterword is at {server.keys.url()}")
        say("The link is the key to your notes, so keep it to yourself. Ctrl-C stops the app.")
    if not no_open:
        server.open_browser()
    with suppress(KeyboardInterrupt):
        server.run()
