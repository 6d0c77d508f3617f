"""Commands that merge, review and forget notes."""

import typer

app = typer.Typer()
