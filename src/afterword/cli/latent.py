"""Commands for latent memory."""

import typer

app = typer.Typer()
