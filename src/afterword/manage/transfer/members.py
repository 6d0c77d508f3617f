"""A file, a folder or a zip as one flat list of files to read."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from afterword.home.errors import InputError, LimitError
from afterword.manage.transfer import zips
from afterword.manage.transfer.items import Report
from afterword.store.vault.note import MAX_NOTE_BYTES
from afterword.text.plain import decode, well_formed

DEEPEST_ZIP = 4
UNREADABLE = (OSError, LimitError, *zips.DAMAGE)
"""What reading one member may raise."""
_NOT_CONTENT = ("__MACOSX", "node_modules")
_MARKERS = (".claude-note", ".afterword-format")
"""Hidden names that say whose folder this is. They are listed, and never read."""


@dataclass(frozen=True)
class Member:
    """One file. `name` starts at what the user named, and runs through any zips."""

    name: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None
    """Where it is on the disk, unless it is in a zip."""

    @property
    def suffix(self) -> str:
        """The name's ending, in lower case."""
        return self.name.suffix.lower()

    def text(self, limit: int = MAX_NOTE_BYTES) -> str:
        """The whole file, in whatever encoding it was saved, with plain line ends."""
        if self.size > limit:
            raise LimitError(f"it is larger than the limit of {limit:,} bytes")
        with self.open() as file:
            return decode(file.read(self.size)).replace("\r\n", "\n").replace("\r", "\n")


def list_members(path: Path, report: Report, stack: ExitStack) -> list[Member]:
    """Every file at or below a path. They can be read until `stack` closes.

    Raises `RefusedError` for an unsafe zip at any depth, before anything is imported.
    """
    name = PurePosixPath(well_formed(path.name))
    if path.is_dir():
        return list(_Lister(report, stack).folder(path, name))
    if not path.is_file():
        problem = "is not a file or a folder" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}; name an export, a transcript or a folder.")
    member = _on_disk(path, name)
    with member.open() as file:
        if not zips.is_zip(file):
            return [member]
    return list(_Lister(report, stack).zip(member, zips.Allowance(member.size), 1))


def reason_for(error: Exception) -> str:
    """Why a member could not be read, as the end of a sentence."""
    if isinstance(error, OSError):
        return (error.strerror or str(error)).lower()
    return str(error) if isinstance(error, LimitError) else "its part of the zip file is damaged"


class _Lister:
    def __init__(self, report: Report, stack: ExitStack) -> None:
        self._report = report
        self._stack = stack

    def folder(self, root: Path, name: PurePosixPath) -> Iterator[Member]:
        for folder, folders, files in os.walk(root, onerror=self._unreadable):
            listed = [*files, *set(folders).intersection(_MARKERS)]
            folders[:] = sorted(child for child in folders if not _is_clutter(child))
            for path in (Path(folder, child) for child in sorted(listed)):
                if path.name in _MARKERS or (not _is_clutter(path.name) and os.path.isfile(path)):
                    member = _on_disk(path, name / well_formed(path.relative_to(root).as_posix()))
                    yield from self._expanded(member, zips.Allowance(member.size), 0)

    def zip(self, member: Member, allowance: zips.Allowance, depth: int) -> Iterator[Member]:
        if depth > DEEPEST_ZIP:
            raise zips.TooLargeError(f"{member.name} is more than {DEEPEST_ZIP} zips deep; unpack it first.")
        source = member.path or self._copy(member)
        opened = self._stack.enter_context(zips.open_zip(source, str(member.name), allowance))
        for entry in sorted(opened.infolist(), key=lambda entry: entry.filename):
            parts = PurePosixPath(_name_of(entry.filename, entry.flag_bits)).parts
            hidden = next((at for at, part in enumerate(parts) if _is_clutter(part)), None)
            if hidden is None and not entry.is_dir():
                inner = Member(member.name.joinpath(*parts), entry.file_size, partial(opened.open, entry))
                yield from self._expanded(inner, allowance, depth)
            elif hidden is not None and parts[hidden] in _MARKERS:
                yield Member(member.name.joinpath(*parts[: hidden + 1]), 0, partial(opened.open, entry))

    def _expanded(self, member: Member, allowance: zips.Allowance, depth: int) -> Iterator[Member]:
        if member.suffix != ".zip":
            yield member
            return
        try:
            yield from self.zip(member, allowance, depth + 1)
        except zips.RefusedError:
            raise
        except (InputError, PermissionError, *zips.DAMAGE):
            self._report.skip(str(member.name), "it is not a zip file that can be read")

    def _copy(self, member: Member) -> IO[bytes]:
        """Seeking inside a packed file would unpack it again from its start each time."""
        copy = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with member.open() as file:
            shutil.copyfileobj(file, copy)
        return copy

    def _unreadable(self, error: OSError) -> None:
        self._report.skip(well_formed(str(error.filename)), reason_for(error))


def _on_disk(path: Path, name: PurePosixPath) -> Member:
    return Member(name, path.stat().st_size, lambda: path.open("rb"), path)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _NOT_CONTENT


def _name_of(filename: str, flags: int) -> str:
    """macOS writes UTF-8 names without the flag that says so, and Windows writes backslashes."""
    is_flagged = flags & 0x800 or filename.isascii()
    return (filename if is_flagged else decode(filename.encode("cp437", "replace"))).replace("\\", "/")
