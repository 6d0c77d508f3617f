"""Commands that check, report on, configure and stop Afterword."""

import typer

app = typer.Typer()
