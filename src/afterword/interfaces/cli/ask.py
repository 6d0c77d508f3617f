"""`ask`."""

import os
from typing import Annotated

import typer

from afterword.home.projects import scope_at
from afterword.interfaces.cli.common import JsonFlag, print_json, say
from afterword.interfaces.cli.opening import open_memory
from afterword.recall.ask import answer as asking

app = typer.Typer()


@app.command()
def ask(
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help="What you want to know.")],
    as_json: JsonFlag = False,
) -> None:
    """Answer a question from notes and past sessions, with checked citations."""
    recaller = open_memory()
    answer = asking.ask(recaller, " ".join(question), scope_at(recaller.home, os.getcwd()))
    if as_json:
        print_json(answer)
    else:
        say(answer.render())
