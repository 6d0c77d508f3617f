"""Commands for MCP and skills."""

import typer

app = typer.Typer()
