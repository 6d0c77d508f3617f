"""A session's file: gzip members of JSON lines, a header and then one line for each turn."""

import gzip
import hashlib
import json
import mmap
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from afterword.home import Home
from afterword.home.errors import NewerFormatError
from afterword.hosts.transcripts.turn import Turn

FORMAT = 1
Line = dict[str, Any]
_LINES_IN_MEMBER = 128
_MEMBER_START = b"\x1f\x8b\x08\x00"
_LONGEST_LINE = 8_000_000
"""Above any turn that we write, so that a damaged file cannot expand to fill the memory."""


def path_of(home: Home, key: str) -> Path:
    """Where a session is kept. Any key gives a safe name that no other key gives."""
    host, _, name = key.partition("/")
    return home.archive / _safe(host) / f"{_safe(name)}.jsonl.gz"


def read_lines(path: Path, start: int = 0) -> Iterator[Line]:
    """The header and the turns, as far as the file is whole. `start` is the offset of a gzip member."""
    with (
        suppress(FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error, ValueError),
        path.open("rb") as packed,
    ):
        packed.seek(start)
        with gzip.open(packed) as file:
            for line in map(json.loads, iter(partial(file.readline, _LONGEST_LINE), b"")):
                if line.get("format", FORMAT) > FORMAT:
                    raise NewerFormatError(path)
                yield line


def read_turns(path: Path, after: int = 0) -> Iterator[Turn]:
    """The turns that have not been erased. Most of those up to `after` are skipped unread."""
    start = _member_before(path, after + 1) if after > _LINES_IN_MEMBER else 0
    return (Turn.from_json(line) for line in read_lines(path, start) if "role" in line)


def append(path: Path, lines: Iterable[Line]) -> None:
    """Add lines, and return once they are on the disk."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab") as file:
        left = iter(lines)
        for first in left:
            with gzip.GzipFile("", "wb", 6, file) as packed:
                for line in chain([first], islice(left, _LINES_IN_MEMBER - 1)):
                    packed.write(json.dumps(line, ensure_ascii=False).encode(errors="replace") + b"\n")
        file.flush()
        os.fsync(file.fileno())


def rewrite(path: Path, lines: Iterable[Line]) -> None:
    """Replace the file in one step. `lines` may be read from it."""
    _temporary(path).unlink(missing_ok=True)
    append(_temporary(path), lines)
    os.replace(_temporary(path), path)


def remove(path: Path) -> None:
    """Delete the file, and any half-written copy that a crash left."""
    _temporary(path).unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def size_of(path: Path) -> int:
    """The file's size, or 0."""
    return path.stat().st_size if path.exists() else 0


def _member_before(path: Path, number: int) -> int:
    """The offset of the last member that starts at or before a turn, found from the file's end."""
    if next(read_lines(path), None) is None:  # which also refuses a newer format
        return 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = len(data)
        # The mark can stand inside a member by chance, and then nothing can be read from there.
        while (start := data.rfind(_MEMBER_START, 0, start)) > 0:
            if next(read_lines(path, start), {}).get("number", number + 1) <= number:
                return start
    return 0


def _temporary(path: Path) -> Path:
    return path.with_suffix(".tmp")


def _safe(name: str) -> str:
    if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", name):
        return name
    return "_" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:32]
