"""Commands that index and search."""

import typer

app = typer.Typer()
