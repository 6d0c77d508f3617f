"""Commands that run a team server."""

import typer

app = typer.Typer()
