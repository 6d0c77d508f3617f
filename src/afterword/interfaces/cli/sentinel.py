"""`sentinel`."""

import os
import sys
from typing import Annotated, Any

import typer

from afterword.home.errors import InputError
from afterword.home.notices import faults
from afterword.home.projects import scope_at
from afterword.interfaces.cli.common import (
    JsonFlag,
    batch_lines,
    print_json,
    say,
    warn,
)
from afterword.interfaces.cli.opening import open_memory
from afterword.recall.moments.explaining import explaining
from afterword.recall.moments.sentinel import diagnose
from afterword.recall.moments.sentinel.failure_rules import user_rules
from afterword.recall.ranking.recaller import Recaller
from afterword.text.plain import decode

app = typer.Typer()


@app.command()
def sentinel(
    command: Annotated[
        str, typer.Argument(help="The command that printed what is on stdin. It is not run.")
    ] = "",
    exit_code: Annotated[int | None, typer.Option(help="Its exit status, if known.")] = None,
    batch: Annotated[
        bool, typer.Option("--batch", help='Read {"command", "exit_code", "output"} lines.')
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Classify a command's result, and find the notes that explain it."""
    if not batch and sys.stdin.isatty():
        raise InputError(
            "There is no output to read; pipe it in, as in `make 2>&1 | afterword sentinel make`."
        )
    recaller = open_memory()
    user_rules(recaller.home)
    if problem := faults(recaller.home).get("sentinel"):
        warn(problem)
    if batch:
        for number, item in enumerate(batch_lines(), 1):
            print_json(_verdict(recaller, *_result_fields(item, number)))
        return
    verdict = _verdict(recaller, command, exit_code, decode(sys.stdin.buffer.read()))
    if as_json:
        print_json(verdict)
        return
    lines = [": ".join(filter(None, [verdict["class"], verdict["rule"]])), verdict["line"], verdict["advice"]]
    say(
        "\n".join(filter(None, [*lines, *(f"{note['title']} ({note['path']})" for note in verdict["notes"])]))
    )


def _result_fields(item: dict[str, Any], number: int) -> tuple[str, int | None, str]:
    command, exit_code, output = item.get("command") or "", item.get("exit_code"), item.get("output") or ""
    if not (isinstance(command, str) and isinstance(output, str) and isinstance(exit_code, int | None)):
        raise InputError(
            f"Item {number} needs text for command and output, and a number or null for exit_code."
        )
    return command, exit_code, output


def _verdict(recaller: Recaller, command: str, exit_code: int | None, output: str) -> dict[str, Any]:
    found = diagnose(recaller.home, command, exit_code, output)
    hits = explaining(recaller, scope_at(recaller.home, os.getcwd()), command, found)
    return {
        "class": found.kind,
        "rule": found.name,
        "line": found.line,
        "codes": found.codes,
        "advice": found.advice,
        "notes": [hit.to_json() for hit in hits],
    }
