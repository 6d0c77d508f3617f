"""Commands that import and export."""

import typer

app = typer.Typer()
