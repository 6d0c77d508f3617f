"""Another program's settings file: read strictly, edited in place, backed up and given back."""

import copy
import tomllib
from collections.abc import Callable
from dataclasses import dataclass

from afterword.home import Home
from afterword.home.errors import InputError
from afterword.hosts import json_edit, toml_edit
from afterword.hosts.client import Settings, ShapeError
from afterword.hosts.host_file import HostFile

Changes = tuple[Callable[[Settings], None], ...]
_BOM = "\ufeff"


@dataclass(frozen=True)
class SettingsFile(HostFile):
    """A file, the dialect that its program accepts, and how our entries get in and out of its value."""

    add: Changes
    remove: Changes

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
        # The last changes, such as allow rules, may have been declined.
        wired = (self._changed(original, self.add[:count]) for count in range(len(self.add), 0, -1))
        return original if any(self._changed(each, self.remove) == stripped for each in wired) else stripped

    def has_ours(self, data: bytes | None) -> bool:
        """Whether any entry of ours is in `data`."""
        return self._changed(data, self.remove) != data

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
