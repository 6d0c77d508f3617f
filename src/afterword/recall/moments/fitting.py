"""Fitting text into the few bytes that a host lets us inject."""

from collections.abc import Iterable

from afterword.store.vault.note import Note
from afterword.text.plain import one_line, visible


def size(text: str) -> int:
    """Length in UTF-8 bytes, which is how hosts count."""
    return len(text.encode(errors="replace"))


def clipped(text: str, limit: int) -> str:
    """The text as one line of at most `limit` bytes."""
    line = one_line(visible(text[: 8 * limit]), limit)
    return line if size(line) <= limit else line.encode()[: limit - 3].decode(errors="ignore") + "…"


def within(lines: Iterable[str], budget: int) -> list[str]:
    """The leading lines that fit into `budget` bytes, line ends included."""
    kept = []
    for line in lines:
        budget -= size(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return kept


def titles(notes: Iterable[Note]) -> str:
    """The notes' titles, for the one line that the person sees."""
    return "; ".join(one_line(visible(note.title), 60) for note in notes)
