"""Another program's settings file: read strictly, edited in place, backed up and given back."""

import copy
import difflib
import hashlib
import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.home.files import read_bytes, write_atomic
from afterword.hosts import json_edit, toml_edit
from afterword.hosts.client import Client, Settings
from afterword.text.secrets import redact

Changes = tuple[Callable[[Settings], None], ...]
SIZE_LIMIT = 100_000_000
_BOM = "\ufeff"


class ShapeError(ValueError):
    """The settings parse, but a key that we need holds something unexpected."""


@dataclass(frozen=True)
class SettingsFile:
    """A file, the dialect that its program accepts, and how our entries get in and out of its value."""

    client: Client
    path: Path
    holds: str
    """What we put there, in words."""
    add: Changes
    remove: Changes

    def read(self) -> bytes | None:
        """The bytes, or None if there is no file."""
        try:
            return read_bytes(self.path, SIZE_LIMIT)
        except FileNotFoundError:
            return None

    def parse(self, data: bytes | None) -> Settings:
        """The value. Raises `InputError` for what the program itself could not read."""
        try:
            text = (data or b"").decode().removeprefix(_BOM)
            if self.path.suffix == ".toml":
                return tomllib.loads(text)
            value = json_edit.loads(
                text if text.strip() else "{}",
                comments=self.client.json_comments,
                last_commas=self.client.json_last_commas,
            )
        except (ValueError, RecursionError) as error:
            raise self._refusal(error) from error
        if not isinstance(value, dict):
            raise self._refusal("it is not an object")
        return value

    def with_ours(self, data: bytes | None) -> bytes | None:
        """`data` with exactly one current copy of our entries."""
        return self._changed(data, self.add)

    def without_ours(self, home: Home, data: bytes | None) -> bytes | None:
        """`data` without our entries: the original bytes if nothing else has changed. None means no file."""
        stripped = self._changed(data, self.remove)
        if stripped == data:
            return data
        backup = self.backup(home, "original")
        if not backup.exists():
            empty = (stripped or b"").strip() in (b"", b"{}")
            return None if empty and not self.path.is_symlink() else stripped
        original = backup.read_bytes()
        return original if self._changed(self.with_ours(original), self.remove) == stripped else stripped

    def has_ours(self, data: bytes | None) -> bool:
        """Whether any entry of ours is in `data`."""
        return self._changed(data, self.remove) != data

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
        old, new = ((data or b"").decode().splitlines() for data in (before, after))
        source, target = (str(self.path) if data is not None else "/dev/null" for data in (before, after))
        return redact("\n".join(difflib.unified_diff(old, new, source, target, n=2, lineterm="")))

    def _changed(self, data: bytes | None, changes: Changes) -> bytes | None:
        old = self.parse(data)
        try:
            new = copy.deepcopy(old)
            for change in changes:
                change(new)
        except (ShapeError, RecursionError) as error:
            raise self._refusal(error) from error
        if new == old:
            return data
        text = (data or b"").decode()
        body = text.removeprefix(_BOM)
        if self.path.suffix == ".toml":
            body = toml_edit.rewrite(body, new)
        else:
            body = json_edit.rewrite(body if body.strip() else "{}\n", new)
        result = (_BOM * text.startswith(_BOM) + body).encode()
        if self.parse(result) != new:
            raise self._refusal("its layout is one that Afterword cannot edit safely")
        return result

    def _refusal(self, cause: object) -> InputError:
        return InputError(
            f"Cannot use {self.path} ({cause}), so it was left alone; correct it and try again."
        )
