"""What was forgotten, recorded in the vault so that other homes which share it forget too.

Each forgetting is a file of its own, which no sync tool has to merge. It holds ids and hashes, no text.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from afterword.home import Home
from afterword.home.errors import LimitError
from afterword.home.files import read_bytes, write_atomic
from afterword.store.vault.mount import require_present
from afterword.text.plain import digest

FOLDER = ".afterword-forgotten"
_LARGEST = 1_000_000


@dataclass(frozen=True)
class Record:
    """One forgetting."""

    notes: tuple[str, ...] = ()
    revisions: tuple[str, ...] = ()
    """Of the notes whose id came from their path, which differs from home to home."""
    sessions: tuple[str, ...] = ()
    """The hashes of their keys."""


def add(home: Home, record: Record) -> None:
    """Store a record. The same one twice is one file."""
    if record != Record():
        require_present(home)
        text = json.dumps(asdict(record)) + "\n"
        write_atomic(home.vault / FOLDER / f"{digest(text)}.json", text)


def records(home: Home) -> Iterator[Record]:
    """Every record that can be read. One that a sync tool is still writing is read next time."""
    for path in sorted((home.vault / FOLDER).glob("*.json")):
        try:
            stored = json.loads(read_bytes(path, _LARGEST))
            yield Record(*(tuple(map(str, stored[name][:])) for name in ("notes", "revisions", "sessions")))
        except (OSError, LimitError, ValueError, KeyError, TypeError, RecursionError):
            continue
