"""`status`."""

import typer

from afterword.home import Home
from afterword.interfaces.cli.common import JsonFlag, print_json, say
from afterword.runtime.health.status import describe, status

app = typer.Typer()


@app.command("status")
def show_status(as_json: JsonFlag = False) -> None:
    """Show notes, processes, the queue, the last dream and model spend."""
    report = status(Home())
    if as_json:
        print_json(report)
    else:
        for label, text in describe(report):
            say(f"{label:10}{text}")
