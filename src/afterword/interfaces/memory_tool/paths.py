"""The paths that a model may use."""

import re
import unicodedata
from urllib.parse import unquote

from afterword.home.errors import InputError

ROOT = "/memories"
MOST_SEGMENTS = 20
MOST_BYTES = 1_024
MOST_BYTES_IN_A_NAME = 240
Parts = tuple[str, ...]


class MemoryToolError(InputError):
    """A command failed. Its message goes back to the model, with `is_error` set."""


def parse_path(path: str) -> Parts:
    """The segments below the root. One trailing slash is allowed, since models write directories so."""
    if path != ROOT and not path.startswith(f"{ROOT}/"):
        raise MemoryToolError(f"Error: The path {path!r} is outside {ROOT}. Paths must start with {ROOT}/.")
    parts = tuple(unicodedata.normalize("NFC", path).removesuffix("/").split("/")[2:])
    if any(unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") for character in path):
        problem = "has a control or invisible character"
    elif any(map(_leads_elsewhere, parts)):
        problem = "has an empty, `.` or `..` segment or a backslash, plain or percent-encoded"
    elif len(parts) > MOST_SEGMENTS or len(path.encode()) > MOST_BYTES:
        problem = f"is longer than {MOST_SEGMENTS} segments or {MOST_BYTES:,} bytes"
    elif any(len(part.encode()) > MOST_BYTES_IN_A_NAME for part in parts):
        problem = f"has a name longer than {MOST_BYTES_IN_A_NAME} bytes"
    else:
        return parts
    raise MemoryToolError(f"Error: The path {path[:200]!r} {problem}. Use a plain path below {ROOT}.")


def shown(parts: Parts) -> str:
    """The reverse of `parse_path`."""
    return "/".join([ROOT, *parts])


def _leads_elsewhere(part: str) -> bool:
    while (decoded := unquote(part)) != part:
        part = decoded
    return part in ("", ".", "..") or bool(re.search(r"[/\\\0]", part))
