"""Commands that open the web app and draw the map."""

import typer

app = typer.Typer()
