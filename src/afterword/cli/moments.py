"""Commands that show what agents are told during a session."""

import typer

app = typer.Typer()
