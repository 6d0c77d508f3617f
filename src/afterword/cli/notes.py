"""Commands that write and read single notes."""

import typer

app = typer.Typer()
