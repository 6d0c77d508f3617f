"""Commands that show what agents are told during a session."""

import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from afterword.interfaces.cli.common import (
    JsonFlag,
    NoteArgument,
    batch_lines,
    open_memory,
    print_json,
    require_person,
    say,
    warn,
    when,
)

if TYPE_CHECKING:
    from afterword.recall.ranking.recaller import Recaller

app = typer.Typer()


@app.command()
def brief(
    host: Annotated[
        str, typer.Option(help="Leave out what this host loads by itself: claude, codex or gemini.")
    ] = "",
    as_json: JsonFlag = False,
) -> None:
    """Print what an agent is told when a session starts in this folder."""
    from afterword.home.projects import scope_at
    from afterword.hosts.payloads import EVENTS
    from afterword.recall.moments.brief import build_brief

    if host and host not in EVENTS:
        raise typer.BadParameter(f"choose one of {', '.join(EVENTS)}.", param_hint="--host")
    recaller = open_memory(vectors=False)
    made = build_brief(recaller, scope_at(recaller.home, os.getcwd()), host=host, cwd=os.getcwd())
    if as_json:
        print_json(
            {"text": made.text, "stated": [n.id for n in made.stated], "listed": [n.id for n in made.listed]}
        )
    else:
        say(
            made.text
            or "The brief is empty here; `afterword remember TEXT --type feedback` adds a preference."
        )


@app.command()
def pin(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """State a note as a standing fact in every brief where it applies."""
    from afterword.recall.moments.pins import set_pinned

    require_person("Pinning")
    outcome = set_pinned(open_memory(vectors=False), note, True)
    if as_json:
        print_json(outcome)
    else:
        say(f"Pinned “{outcome.title}”. `afterword brief` shows what agents are told.")


@app.command()
def unpin(note: NoteArgument, as_json: JsonFlag = False) -> None:
    """Take a pin back. The note is still recalled when a prompt is close to it."""
    from afterword.recall.moments.pins import set_pinned

    outcome = set_pinned(open_memory(vectors=False), note, False)
    if as_json:
        print_json(outcome)
    else:
        say(f"“{outcome.title}” is not pinned now.")


@app.command()
def handover(
    session: Annotated[str, typer.Argument(metavar="[SESSION]", help="Another session than the last.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Print where this project's last session stood, to carry its work on in any host."""
    from afterword.home import Home
    from afterword.recall.moments.handover import last_handover

    found = last_handover(Home(), os.getcwd(), session)
    if as_json:
        print_json(found or {"session": None, "ended": None, "text": ""})
    else:
        say(
            found.text
            if found
            else "No session of this project is archived yet; `afterword sessions` lists others."
        )


@app.command()
def scratch(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="What to add, or - for stdin.", show_default=False),
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Empty the pad first.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Add to this project's working pad, or print it. It comes back after compaction, and expires."""

    from afterword.home import Home
    from afterword.recall.moments import scratch as pad
    from afterword.text.plain import decode, plural

    home, folder = Home(), os.getcwd()
    words = (
        decode(sys.stdin.buffer.read(4 * pad.MAX_CHARACTERS + 4)) if text == ["-"] else " ".join(text or [])
    )
    if text:
        pad.append(home, folder, words, replace=clear)
    elif clear:
        pad.clear(home, folder)
    jottings = pad.read(home, folder)
    if as_json:
        print_json({"jottings": jottings})
    elif text:
        say(f"Added. The pad holds {plural(len(jottings), 'jotting')}.")
    elif not jottings:
        say("The scratch pad is empty; `afterword scratch TEXT` adds to it.")
    else:
        for jotting in jottings:
            say(f"{when(jotting.time)}  {jotting.text}")


@app.command()
def guard(
    command: Annotated[str, typer.Argument(help="A command line, in quotes. It is not run.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """List the guards that hold in this folder, or those that would stop a command line."""
    from afterword.home.projects import scope_at
    from afterword.recall.moments.guard import guards_at

    recaller = open_memory(vectors=False)
    found = guards_at(recaller.index, scope_at(recaller.home, os.getcwd()), command or None)
    if as_json:
        print_json({"guards": [{"guard": g, "id": n.id, "path": n.path, "title": n.title} for g, n in found]})
    elif not found:
        say(
            "No note guards that."
            if command
            else "No guards here; `afterword remember --guard CMD` adds one."
        )
    else:
        for words, note in found:
            say(f"{words}\n  {note.title} ({note.path})")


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
    from afterword.home.errors import InputError
    from afterword.home.notices import faults
    from afterword.recall.moments.sentinel.rules import user_rules
    from afterword.text.plain import decode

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
    from afterword.home.errors import InputError

    command, exit_code, output = item.get("command") or "", item.get("exit_code"), item.get("output") or ""
    if not (isinstance(command, str) and isinstance(output, str) and isinstance(exit_code, int | None)):
        raise InputError(
            f"Item {number} needs text for command and output, and a number or null for exit_code."
        )
    return command, exit_code, output


def _verdict(recaller: "Recaller", command: str, exit_code: int | None, output: str) -> dict[str, Any]:
    from afterword.home.projects import scope_at
    from afterword.recall.moments.failure import explaining
    from afterword.recall.moments.sentinel import diagnose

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
