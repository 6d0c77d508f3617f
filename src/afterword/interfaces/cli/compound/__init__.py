"""Commands that merge, review and forget notes."""

import typer

from afterword.interfaces.cli.compound import dreaming, forgetting, history, review

app = typer.Typer()
for area in (history, review, forgetting, dreaming):
    app.add_typer(area.app)
