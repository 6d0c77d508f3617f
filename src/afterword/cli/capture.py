"""Commands that turn sessions into notes."""

import typer

app = typer.Typer()
