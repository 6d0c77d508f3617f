"""Opening zip files that came from elsewhere."""

import re
import stat
import zipfile
import zlib
from pathlib import Path
from typing import IO

from afterword.home.errors import InputError, LimitError
from afterword.text.plain import one_line

ALWAYS_ALLOWED = 2_000_000_000
MOST_EXPANSION = 100
"""A zip may expand to `ALWAYS_ALLOWED` bytes, or to this many times its size if that is more."""
MOST_ENTRIES = 500_000
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
"""What `zipfile` raises for bytes that are not as they should be."""
_LEADS_OUT = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(?:^|[/\\])\.\.(?:[/\\]|$)")
_ENCRYPTED = 1


class RefusedError(InputError):
    """A zip is unsafe to read, so nothing of it is imported."""


class TooLargeError(RefusedError, LimitError):
    """A zip expands past the limit."""


class Allowance:
    """What one zip and those inside it may still expand to."""

    def __init__(self, packed: int) -> None:
        self._limit = max(ALWAYS_ALLOWED, MOST_EXPANSION * packed)
        self._bytes = self._entries = 0

    def spend(self, name: str, entries: list[zipfile.ZipInfo]) -> None:
        """Count the declared sizes, beyond which `zipfile` never reads."""
        self._bytes += sum(entry.file_size for entry in entries)
        self._entries += len(entries)
        for used, limit, unit in (
            (self._bytes, self._limit, "bytes"),
            (self._entries, MOST_ENTRIES, "files"),
        ):
            if used > limit:
                raise TooLargeError(
                    f"{name} expands past the limit of {limit:,} {unit}; "
                    "if you trust it, unpack it and import the folder."
                )


def is_zip(file: IO[bytes]) -> bool:
    """Whether the file starts as a zip does, even if its end is missing."""
    start = file.read(4)
    file.seek(0)
    return start in (b"PK\3\4", b"PK\5\6")


def open_zip(file: Path | IO[bytes], name: str, allowance: Allowance) -> zipfile.ZipFile:
    """Open a zip, having checked every name and size in it."""
    try:
        opened = zipfile.ZipFile(file)
    except DAMAGE as error:
        raise InputError(f"{name} is a damaged or incomplete zip file; download it again.") from error
    try:
        allowance.spend(name, opened.infolist())
        for entry in opened.infolist():
            _check(name, entry)
    except InputError:
        opened.close()
        raise
    return opened


def _check(name: str, entry: zipfile.ZipInfo) -> None:
    if _LEADS_OUT.search(entry.filename) or stat.S_ISLNK(entry.external_attr >> 16):
        raise RefusedError(
            f"{name} holds {one_line(entry.filename, 100)!r}, a link or a path that leads outside it, "
            "so nothing was imported; get the export again from its source."
        )
    # zipfile expands the other methods a whole block at a time, with no bound on memory.
    if entry.flag_bits & _ENCRYPTED or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} is encrypted or packed in an unusual way; unpack it and import the folder.")
