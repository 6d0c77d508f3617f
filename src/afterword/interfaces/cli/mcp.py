"""`mcp`."""

from pathlib import Path

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import (
    on_terminal,
    warn,
)
from afterword.interfaces.mcp.server import make_server

app = typer.Typer()


@app.command()
def mcp() -> None:
    """Serve the memory over MCP on stdin and stdout. `setup` registers this with each client."""
    if on_terminal():
        warn("Waiting for an MCP client on stdin; Ctrl-D ends it.")
    make_server(Home(), Path.cwd()).run()
