"""`map`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import write_atomic
from afterword.interfaces.cli.common import JsonFlag, print_json, progress, say, warn
from afterword.interfaces.web.export import export_map
from afterword.recall.opening import open_store
from afterword.text.plain import plural

app = typer.Typer()


@app.command("map")
def write_map(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")],
    titles: Annotated[bool, typer.Option("--titles", help="Include titles. Needs --audience.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Include titles and text. Needs --audience.")] = False,
    audience: Annotated[
        str | None, typer.Option(metavar="GROUP", help="Only the notes shared with this group; `me` for all.")
    ] = None,
    hold: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Hold back notes that mention this. Repeatable.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write the map as one HTML file: dots and region names, unless you ask for more."""
    out = out.expanduser().absolute()
    if not out.parent.is_dir() or (out.exists() and not out.is_file()):
        raise InputError(f"{out} cannot be written; give --out a file's name in a folder that exists.")
    store = open_store(Home())
    index = store.index
    if index.home.is_writable():
        with progress("Indexing") as advance:
            store.refresh(progress=advance)
    with _steps() as report:
        made = export_map(
            index,
            report,
            detail="text" if text else "titles" if titles else "dots",
            audience=audience,
            keywords=hold or (),
        )
    write_atomic(out, made.html)
    if as_json:
        return print_json({"path": out} | {key: value for key, value in vars(made).items() if key != "html"})
    if made.held_back and (titles or text):
        say(f"Held back {plural(len(made.held_back), 'note')}:")
        for held in made.held_back:
            say(f"  {held.id}  {held.path}: {held.reason}")
    elif made.held_back:
        say(f"The screen kept {plural(len(made.held_back), 'note')} out of the names; --json lists them.")
    for line in made.advice:
        say(line)
    content = ", with their text," if text else ", with their titles," if titles else ""
    say(f"Wrote {out}: {plural(made.dots, 'dot')}{content} and {plural(len(made.regions), 'region name')}.")
    if made.regions:
        say("Region names are words from your notes, so look at the file before you pass it on.")
    elif not made.dots:
        say("The map is empty: no note passed the screen." if made.held_back else "There are no notes yet.")
    return None


@contextmanager
def _steps() -> Iterator[Callable[[str, float], None]]:
    """A bar for each step of the work. With no terminal, a line now and then."""
    bars: dict[str, Callable[[int, int], None]] = {}
    next_line = time.monotonic() + 3

    def report(step: str, done: float) -> None:
        nonlocal next_line
        if step not in bars:
            current.close()
            bars.clear()
            bars[step] = current.enter_context(progress(step))
        bars[step](round(100 * done), 100)
        if time.monotonic() > next_line and not sys.stderr.isatty():
            warn(f"{step}: {done:.0%}")
            next_line = time.monotonic() + 10

    with ExitStack() as current:
        yield report
