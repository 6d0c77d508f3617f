"""Commands that measure recall on this vault."""

import typer

app = typer.Typer()
