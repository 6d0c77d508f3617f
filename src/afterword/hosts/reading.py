"""Reading what a host wrote. Whatever is missing or malformed reads as empty."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from afterword.text.plain import decode, well_formed

_FILE_LIMIT = 200_000


def text_at(source: object, key: str) -> str:
    """The text under a key of a payload."""
    value = source.get(key) if isinstance(source, Mapping) else None
    return well_formed(value) if isinstance(value, str) else ""


def file_start(path: Path) -> str:
    """The text of a file, up to a size that no instruction file needs."""
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return decode(file.read(_FILE_LIMIT))
    except OSError:
        return ""


def with_imports(path: Path) -> str:
    """An instruction file, and the files beside it that it imports with a line such as `@AGENTS.md`."""
    text = file_start(path)
    names = re.findall(r"^@(?:\./)?([\w.-]+\.md)\s*$", text, re.MULTILINE)[:10]
    return "\n".join([text, *(file_start(path.parent / name) for name in names)])


def file_end(path: str, size: int) -> bytes:
    """The last `size` bytes of a file."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # opening a pipe must not wait
    except (OSError, ValueError):
        return b""
    try:
        return os.pread(descriptor, size, max(0, os.fstat(descriptor).st_size - size))
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def transcript_file(transcript: str | Path) -> Path | None:
    """The file that holds a transcript, if it is there. A session in a database is named `FILE.db/ID`."""
    path = Path(transcript)
    if os.path.isfile(path):
        return path
    return path.parent if path.parent.suffix == ".db" and os.path.isfile(path.parent) else None


def json_file(path: Path) -> dict[str, Any]:
    """The object in a small JSON file."""
    try:
        value = json.loads(file_start(path))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def up_to_repository(cwd: Path) -> list[Path]:
    """`cwd` and the folders above it in its repository. Outside a repository, `cwd` alone."""
    folders = [cwd, *cwd.parents]
    for depth, folder in enumerate(folders):
        if os.path.exists(folder / ".git"):
            return folders[: depth + 1]
    return folders[:1]
