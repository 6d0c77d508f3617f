"""The operating guide: what an assistant is told about using the memory."""

from importlib.resources import files

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.files import read_text, write_atomic
from afterword.store.vault.header import split_header
from afterword.store.vault.mount import is_away
from afterword.text.plain import visible

FILE_NAME = "GUIDE.md"
MAX_BYTES = 50_000


def default_guide() -> str:
    """The guide as shipped. It fits the 2 KB that Claude Code keeps of a server's instructions."""
    return files("afterword.interfaces.mcp").joinpath("guide.md").read_text(encoding="utf-8")


def read_guide(home: Home) -> str:
    """The user's copy in the vault, or the shipped one if that is missing, empty or unreadable."""
    try:
        text = split_header(read_text(home.vault / FILE_NAME, MAX_BYTES))[1]
    except (OSError, AfterwordError):
        text = ""
    return visible(text) if text.strip() else default_guide()


def place_guide(home: Home) -> None:
    """Put a copy in the vault for the user to edit, unless there is one."""
    if not (home.vault / FILE_NAME).exists() and not is_away(home):
        write_atomic(home.vault / FILE_NAME, default_guide())
