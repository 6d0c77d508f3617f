"""What sync tools and git leave when two machines change one file. Such a file is kept out of recall."""

import re
from dataclasses import replace
from pathlib import Path

from afterword.home.errors import LimitError, UnwritableError
from afterword.home.files import read_text
from afterword.store.vault.copy_names import original_of
from afterword.store.vault.header import read_fields
from afterword.store.vault.note import MAX_NOTE_BYTES, Note
from afterword.store.vault.parse import parse_note
from afterword.store.vault.sections import closed
from afterword.text.patterns import lazy_pattern

UNMERGED = "it has git's conflict markers"
_MARKER = lazy_pattern(r"^(<{7}|={7}|>{7})(?: [^\n]*)?\r?$", re.MULTILINE)
_ANY_MARKER = lazy_pattern(r"([<|=>])\1{6}(?:\s|$)")
_FOLLOWS = {">": "<", "<": "|=", "|": "=", "=": ">"}


class UnmergedError(UnwritableError):
    """A file is one side of a conflict between two machines, or holds both."""


def has_markers(text: str) -> bool:
    """Whether git left both sides of a merge in the text. A conflict that a code block shows is not one."""
    if "<<<<<<<" not in text:
        return False
    markers = list(_MARKER.finditer(text))[:300]
    for opening, middle, closing in zip(markers, markers[1:], markers[2:], strict=False):
        if opening[1][0] + middle[1][0] + closing[1][0] == "<=>":
            before = text[: opening.start()]
            if _is_labelled_by_commit(closing[0]) or closed(before) == before:
                return True
    return False


def sides(text: str) -> tuple[str, str]:
    """The two texts that git could not merge."""
    kept: dict[str, list[str]] = {"<": [], "=": []}
    state = ">"
    for line in text.splitlines(keepends=True):
        if (marker := _ANY_MARKER.match(line)) and marker[0][0] in _FOLLOWS[state]:
            state = marker[0][0]
        else:
            for side, lines in kept.items():
                lines += [line] if state in (side, ">") else []
    return "".join(kept["<"]), "".join(kept["="])


def for_showing(text: str, path: Path, note_id: str) -> Note:
    """An unmerged file as its first side describes it, flagged, with all of the file as its text."""
    return replace(parse_note(sides(text)[0], path), id=note_id, body=text, history="", stale=UNMERGED)


def require_merged(path: Path, text: str) -> None:
    """Raise `UnmergedError` for a file with conflict markers, or a conflicted copy beside its original.

    A copy with an id of its own is another note, which two machines happened to give one name.
    """
    if has_markers(text):
        raise UnmergedError(f"{path} has git's conflict markers; keep one side in an editor.")
    if (original := original_of(path)) and original.is_file() and not _has_own_id(text, original):
        raise UnmergedError(
            f"{path} is a conflicted copy of {original.name}; move what you want into that, and delete it."
        )


def _is_labelled_by_commit(marker: str) -> bool:
    """`git pull` ends a conflict with the commit's whole hash, which an example would not."""
    return bool(re.match(r">{7} [0-9a-f]{40}", marker))


def _has_own_id(text: str, original: Path) -> bool:
    try:
        ids = [read_fields(each).get("id") for each in (text, read_text(original, MAX_NOTE_BYTES))]
    except (OSError, LimitError):
        return False
    return all(ids) and ids[0] != ids[1]
