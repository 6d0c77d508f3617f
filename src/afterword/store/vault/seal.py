"""Telling a page as a dream wrote it from one that a person has edited, on any machine."""

from afterword.store.vault.header import read_fields, split_header
from afterword.text.plain import digest

SEAL = "seal"
"""The header field of a page that holds its `seal_of`."""
_SET_LATER = (SEAL, "id", "created", "updated", "stale", "muted")


def seal_of(text: str) -> str:
    """A short hash of a file, apart from its id, its dates and its flags."""
    fields = sorted(f"{key} {value}" for key, value in read_fields(text).items() if key not in _SET_LATER)
    return f"s{digest(*fields, *split_header(text)[1].split())[:7]}"  # the letter keeps it text in YAML


def is_sealed(text: str) -> bool:
    """Whether the file is still as a dream wrote it."""
    return bool(seal := read_fields(text).get(SEAL)) and seal == seal_of(text)
