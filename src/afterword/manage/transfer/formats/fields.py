"""Values that several vendors' JSON has in common."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from afterword.hosts.transcripts.records import Record, utc

_NUMBER = re.compile(r"\d{9,13}(?:\.\d+)?")
_MILLISECONDS = 1e11


def identifier(source: Record, *keys: str) -> str:
    """The first of these keys that holds text or a whole number, as text."""
    values = (source.get(key) for key in keys)
    return next((text for value in values if type(value) in (str, int) and (text := str(value).strip())), "")


def moment(value: Any) -> str:
    """Unix seconds, Unix milliseconds or ISO 8601 as a turn's time. Empty for anything else."""
    if isinstance(value, str) and not _NUMBER.fullmatch(value.strip()):
        return utc(value.strip())
    try:
        seconds = float(value)
        seconds /= 1000 if seconds > _MILLISECONDS else 1
        return utc(datetime.fromtimestamp(seconds, UTC).isoformat()) if seconds > 1 else ""
    except (TypeError, ValueError, OverflowError, OSError):
        return ""


def is_set(value: Any) -> bool:
    """A flag, which a spreadsheet or a script may have turned into text."""
    return str(value).strip().lower() in ("true", "1", "yes")


def branch(parents: Mapping[str, str], time_of: Callable[[str], str], leaf: str = "") -> list[str]:
    """The ids from the root down to `leaf`, or to the newest leaf. Edits and retries are left out."""
    if leaf not in parents:
        inner = set(parents.values())
        leaves = [node for node in parents if node not in inner] or list(parents)
        leaf = max(reversed(leaves), key=time_of, default="")
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
