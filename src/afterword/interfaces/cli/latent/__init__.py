"""`latent`. Its commands have a table of their own, so that they can be listed without the extra."""

import typer

from afterword.interfaces.cli.lazy import LazyGroup, Row


class LatentCommands(LazyGroup):
    """What `afterword latent` can be followed by."""

    extra = "latent"
    rows = (
        Row("train", "latent.commands", "Train the memory module, or go on with a stopped run."),
        Row("ask", "latent.commands", "Answer from the notes that apply here."),
        Row("eval", "latent.commands", "Measure what the vectors carry."),
    )


_HELP = "Answer from notes through 16 vectors, with a local model."
app = typer.Typer()
app.add_typer(typer.Typer(cls=LatentCommands, no_args_is_help=True, help=_HELP), name="latent")
