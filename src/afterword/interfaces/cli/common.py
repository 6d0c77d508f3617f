"""What all commands share: options, output and questions."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from typing import Annotated, Any

import typer

from afterword.home.errors import InputError
from afterword.text.periods import start_of
from afterword.text.plain import decode, one_line, visible

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON.")]
YesFlag = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
NoteArgument = Annotated[str, typer.Argument(metavar="NOTE", help="A note's id, path or file name.")]
ProjectOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="As if run in this project: its name, the end of that, or a clone."),
]
SinceOption = Annotated[
    str | None, typer.Option(metavar="WHEN", help="36h, 7d, 2w, today, yesterday, all, or a date.")
]


def since_time(period: str) -> float:
    """The time that a `--since` stands for."""
    if (start := start_of(period)) is None:
        message = f"{one_line(period, 40)!r} is not a period; give one such as 7d, 36h or 2026-05-26."
        raise typer.BadParameter(message, param_hint="--since")
    return start


def when(seconds: float) -> str:
    """A local date and time."""
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def say(text: str = "") -> None:
    """Print a line of plain text. Terminal codes in a note never reach the terminal."""
    print(visible(text), flush=True)


def warn(text: str) -> None:
    """Print a line of plain text to stderr."""
    print(visible(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Print one line of JSON. Dataclasses become objects and paths become text."""
    print(json.dumps(value, default=_plain), flush=True)


def _plain(value: Any) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return sorted(value) if isinstance(value, set | frozenset) else str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Cells are text, never markup."""
    from rich.cells import cell_len

    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        say("  ".join(cells).rstrip())


def on_terminal() -> bool:
    """Whether a person is typing, as opposed to an agent or a script."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def require_person(action: str) -> None:
    """Refuse what only a person may do, such as approving, when there is no terminal."""
    if not on_terminal():
        raise InputError(f"{action} is for a person to do; run this in a terminal, or use `afterword ui`.")


def confirm(question: str, *, yes: bool) -> None:
    """Ask, and stop unless the answer is yes."""
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask {question!r}; pass --yes to go ahead.")
    typer.confirm(question, abort=True, err=True)


def batch_lines() -> Iterator[dict[str, Any]]:
    """The JSON objects on stdin, one a line."""
    for number, line in enumerate(sys.stdin.buffer, 1):
        if not line.strip():
            continue
        try:
            item = json.loads(decode(line))
        except (ValueError, RecursionError):
            item = None
        if not isinstance(item, dict):
            raise InputError(f"Line {number} of the input is not a JSON object; send one object a line.")
        yield item


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar with an estimate on stderr. Call the yielded function with (done, total)."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not console.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
