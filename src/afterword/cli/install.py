"""Commands that wire Afterword into hosts, and out again."""

import typer

app = typer.Typer()
