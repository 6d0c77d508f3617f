"""Commands that share notes with a team."""

import typer

app = typer.Typer()
