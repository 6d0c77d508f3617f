"""Files in other programs' folders that `setup` changes: backed up, shown as a diff, and given back."""

import difflib
import hashlib
import os
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import read_bytes, write_atomic
from afterword.hosts.client import Client
from afterword.hosts.commands import OUR_MARK
from afterword.text.plain import decode
from afterword.text.secrets import redact

SIZE_LIMIT = 100_000_000


@dataclass(frozen=True)
class HostFile(ABC):
    """One file, and how what is ours gets in and out of its bytes. None stands for no file."""

    client: Client
    path: Path
    holds: str
    """What we put there, in words."""

    @abstractmethod
    def with_ours(self, data: bytes | None) -> bytes | None:
        """`data` with exactly one current copy of what is ours."""

    @abstractmethod
    def without_ours(self, home: Home, data: bytes | None) -> bytes | None:
        """`data` without anything of ours."""

    @abstractmethod
    def has_ours(self, data: bytes | None) -> bool:
        """Whether anything of ours is in `data`."""

    def read(self) -> bytes | None:
        """The bytes on disk."""
        try:
            return read_bytes(self.path, SIZE_LIMIT)
        except FileNotFoundError:
            return None

    def is_read_only(self) -> bool:
        """Whether the file or its folder may not be written, as when Nix or an administrator manages it."""
        real = Path(os.path.realpath(self.path))
        folder = next(parent for parent in real.parents if parent.exists())
        return not os.access(folder, os.W_OK) or (real.exists() and not real.stat().st_mode & 0o222)

    def backup(self, home: Home, kind: str) -> Path:
        """Where a copy is kept: the `original` from before our entries, or the `previous` content."""
        place = hashlib.sha256(os.fsencode(self.path)).hexdigest()[:8]
        return home.root / "backups" / f"{self.client.name}-{place}-{kind}-{self.path.name.lstrip('.')}"

    def write(self, home: Home, before: bytes | None, after: bytes | None) -> None:
        """Back `before` up, then replace it."""
        backup = self.backup(home, "previous" if self.has_ours(before) else "original")
        if before is None:
            backup.unlink(missing_ok=True)
        else:
            write_atomic(backup, before, 0o600)
        if after is None:
            self.path.unlink()
        else:
            write_atomic(self.path, after)

    def diff(self, before: bytes | None, after: bytes | None) -> str:
        """A unified diff. Keys that stand near our entries are redacted."""
        old, new = (decode(data or b"").splitlines() for data in (before, after))
        source, target = (str(self.path) if data is not None else "/dev/null" for data in (before, after))
        return redact("\n".join(difflib.unified_diff(old, new, source, target, n=2, lineterm="")))


@dataclass(frozen=True)
class OwnFile(HostFile):
    """A file that is ours as a whole, such as a shim or a command. One without our mark is never touched."""

    text: str | None
    """None for a file that we may have written before, and no longer want."""

    def with_ours(self, data: bytes | None) -> bytes | None:
        if data is None or self.has_ours(data):
            return None if self.text is None else self.text.encode()
        if self.text is None:
            return data
        raise InputError(f"{self.path} is not Afterword's, so it was left alone; move it and try again.")

    def without_ours(self, home: Home, data: bytes | None) -> bytes | None:
        return None if self.has_ours(data) else data

    def has_ours(self, data: bytes | None) -> bool:
        return OUR_MARK.encode() in (data or b"")

    def write(self, home: Home, before: bytes | None, after: bytes | None) -> None:
        """Also remove the folders that this leaves empty: a skill's would keep its name taken."""
        super().write(home, before, after)
        with suppress(OSError):
            for folder in self.path.parents if after is None else ():
                if self.client.folder not in folder.parents:
                    break
                folder.rmdir()
