"""Which project each of Claude Code's own memory folders belongs to."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from afterword.home.projects import project_at
from afterword.hosts.reading import file_start

_SLUG_LIMIT = 200


def project_of_memory(memory: Path) -> str | None:
    """The project of a memory folder that stands where Claude Code puts them, if it can be found."""
    return _project_of(memory.parent) if memory.parent.parent.name == "projects" else None


def known_folders(claude: Path) -> Iterator[str]:
    """A folder in which it has worked, for each of its projects."""
    for folder in sorted((claude / "projects").glob("*")):
        yield from islice(_working_folders(folder), 1)


def slug(path: str) -> str:
    """Claude Code's folder name for a path. It works on UTF-16 units, as JavaScript does."""
    data = path.encode("utf-16-le", "surrogatepass")
    units = [data[at] | data[at + 1] << 8 for at in range(0, len(data), 2)]
    name = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    if len(name) <= _SLUG_LIMIT:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) & 0xFFFFFFFF
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:_SLUG_LIMIT]}-{digits}"


def _project_of(folder: Path) -> str | None:
    """A slug cannot be reversed, so look for the path that makes it: in transcripts, then on the disk."""
    for candidates in (_working_folders(folder), _paths_like(folder.name[:_SLUG_LIMIT], Path("/"))):
        projects = filter(None, map(project_at, candidates))
        names = {project.name for project in projects if slug(str(project.root)) == folder.name}
        if len(names) == 1:
            return names.pop()
    return None


def _working_folders(folder: Path) -> Iterator[str]:
    for transcript in islice(folder.glob("*.jsonl"), 5):
        if match := re.search(
            r'"cwd": ?("(?:[^"\\\n]|\\["\\/]|\\u[0-9a-fA-F]{4})*")', file_start(transcript)
        ):
            yield json.loads(match[1], strict=False)


def _paths_like(start: str, folder: Path) -> Iterator[Path]:
    try:
        children = [child for child in folder.iterdir() if not child.is_symlink()]
    except OSError:
        return
    for child in children:
        name = slug(str(child))[:_SLUG_LIMIT]
        if name == start:
            yield child
        if f"{start}-".startswith(f"{name}-"):
            yield from _paths_like(start, child)
