"""The entry point: runs a command, and turns errors into one line on stderr."""

import io
import os
import sqlite3
import sys
from typing import Annotated

import typer

from afterword.home.errors import AfterwordError
from afterword.interfaces.cli.common import say, warn
from afterword.interfaces.cli.table import Commands

app = typer.Typer(
    name="afterword",
    cls=Commands,
    no_args_is_help=True,
    epilog="`afterword help COMMAND` shows a command's options.",
    rich_markup_mode=None,  # importing Rich would triple the time that --help takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"afterword {version('afterword')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Long-term memory for AI agents. Start with `afterword demo`, then `afterword setup`."""


def main() -> None:
    """Run the command line."""
    # In an ASCII locale, no file could be named for a note with an accent in its title.
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a narrow locale must not lose the whole output
    try:
        app()
    except Exception as error:
        message = _explain(error)
        if message is None or os.environ.get("AFTERWORD_DEBUG"):
            raise
        warn(message)
        sys.exit(1)


def _explain(error: Exception) -> str | None:
    if isinstance(error, AfterwordError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'Failed'}: {error.strerror or error}; fix that and try again."
    if isinstance(error, sqlite3.DatabaseError):
        return f"A database could not be used ({error}); run `afterword doctor`."
    return None
