"""The six commands, with the replies that the model was trained to expect."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from afterword.home import Home
from afterword.home.errors import AfterwordError
from afterword.home.projects import Scope, scope_at
from afterword.interfaces.memory_tool.notes import FileNotes
from afterword.interfaces.memory_tool.paths import ROOT, MemoryToolError, Parts, parse_path, shown
from afterword.recall.opening import open_store

VIEW_CHARACTERS = 16_000
_SNIPPET_LINES = 2
_T = TypeVar("_T")


class MemoryFiles:
    """Runs the memory tool's commands against a home's vault. Safe across threads and processes.

    Inside a repository the files belong to that project, unless `everywhere` is true. It needs no SDK:
    put `definition` among a request's tools, and pass each call's input to `run`.
    """

    definition: Mapping[str, str] = {"type": "memory_20250818", "name": "memory"}

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        everywhere: bool = False,
    ) -> None:
        place = Home(home)
        self._files = FileNotes(
            open_store(place), Scope() if everywhere else scope_at(place, cwd or os.getcwd())
        )

    def run(self, command: Mapping[str, Any]) -> str:
        """The reply to a command. Raises `MemoryToolError` with the reply to one that fails."""
        edits: dict[str, Callable[[Mapping[str, Any]], str]] = {
            "create": self._create,
            "str_replace": self._str_replace,
            "insert": self._insert,
            "delete": self._delete,
            "rename": self._rename,
        }
        name = _argument(command, "command", str)
        if name != "view" and name not in edits:
            raise MemoryToolError(f"Error: Unknown command {name!r}. Use view, {', '.join(edits)}.")
        try:
            if name == "view":
                return self._view(command)
            with self._files.editing():
                return edits[name](command)
        except MemoryToolError:
            raise
        except (AfterwordError, OSError) as error:
            raise MemoryToolError(f"Error: {error}") from error

    def _view(self, command: Mapping[str, Any]) -> str:
        path, parts = _path(command)
        if (text := self._files.read(parts)) is not None:
            return _file_view(path, _lines(text), command.get("view_range"))
        files = self._files.files(parts)
        if parts and not files:
            raise MemoryToolError(f"The path {path} does not exist. Please provide a valid path.")
        sizes = {parts: 0}
        for file, content in sorted(files.items()):
            if not any(name.startswith(".") or name == "node_modules" for name in file[len(parts) :]):
                for depth in range(len(parts), min(len(file), len(parts) + 2) + 1):
                    sizes[file[:depth]] = sizes.get(file[:depth], 0) + len(content.encode())
        lines = (
            f"{_size(size)}\t{shown(item)}{'' if item in files or item == parts else '/'}"
            for item, size in sizes.items()
        )
        heading = (
            f"Here're the files and directories up to 2 levels deep in {path}, "
            "excluding hidden items and node_modules:"
        )
        return "\n".join([heading, *lines])

    def _create(self, command: Mapping[str, Any]) -> str:
        path, parts = _path(command)
        text = _argument(command, "file_text", str)
        return f"File created successfully at: {path}{_if_altered(text, self._files.write(parts, text))}"

    def _str_replace(self, command: Mapping[str, Any]) -> str:
        path, parts = _path(command)
        old, new = _argument(command, "old_str", str), _argument(command, "new_str", str, "")
        text = self._files.read(parts)
        if text is None:
            raise MemoryToolError(f"Error: The path {path} does not exist. Please provide a valid path.")
        starts = [at for at in range(len(text) + 1) if text.startswith(old, at)]
        if not starts:
            raise MemoryToolError(
                f"No replacement was performed, old_str `{old}` did not appear verbatim in {path}."
            )
        numbers = list(dict.fromkeys(text.count("\n", 0, at) + 1 for at in starts[:1000]))
        if len(starts) > 1:
            raise MemoryToolError(
                f"No replacement was performed. Multiple occurrences of old_str `{old}` in lines: "
                f"{', '.join(map(str, numbers))}. Please ensure it is unique"
            )
        edited = text.replace(old, new, 1)
        stored = self._files.write(parts, edited)
        first, last = max(numbers[0] - _SNIPPET_LINES, 1), numbers[0] + new.count("\n") + _SNIPPET_LINES
        snippet = "\n".join(_numbered(_lines(stored)[first - 1 : last], first))
        return f"The memory file has been edited.\n{snippet}{_if_altered(edited, stored)}"

    def _insert(self, command: Mapping[str, Any]) -> str:
        path, parts = _path(command)
        after, new = _argument(command, "insert_line", int), _argument(command, "insert_text", str)
        text = self._files.read(parts)
        if text is None:
            raise MemoryToolError(f"Error: The path {path} does not exist")
        lines = _lines(text)
        if not 0 <= after <= len(lines):
            raise MemoryToolError(
                f"Error: Invalid `insert_line` parameter: {after}. "
                f"It should be within the range of lines of the file: [0, {len(lines)}]"
            )
        edited = "\n".join([*lines[:after], new.removesuffix("\n"), *lines[after:]]) + "\n"
        return f"The file {path} has been edited.{_if_altered(edited, self._files.write(parts, edited))}"

    def _delete(self, command: Mapping[str, Any]) -> str:
        path, parts = _path(command)
        for file in self._existing(path, parts, "deleted"):
            self._files.remove(file)
        return f"Successfully deleted {path}"

    def _rename(self, command: Mapping[str, Any]) -> str:
        (old_path, old), (new_path, new) = _path(command, "old_path"), _path(command, "new_path")
        files = self._existing(old_path, old, "renamed")
        if not new or self._files.read(new) is not None or self._files.files(new):
            raise MemoryToolError(f"Error: The destination {new_path} already exists")
        if new[: len(old)] == old:
            raise MemoryToolError(f"Error: {old_path} cannot be moved into itself")
        moves = {file: parse_path(shown(new + file[len(old) :])) for file in files}
        for target in moves.values():
            self._files.require_room(target)
        for file, target in moves.items():  # in this order, a crash leaves two copies and never none
            self._files.write(target, files[file])
            self._files.remove(file)
        return f"Successfully renamed {old_path} to {new_path}"

    def _existing(self, path: str, parts: Parts, verb: str) -> dict[Parts, str]:
        if not parts:
            raise MemoryToolError(f"Error: The {ROOT} directory itself cannot be {verb}")
        text = self._files.read(parts)
        if files := self._files.files(parts) if text is None else {parts: text}:
            return files
        raise MemoryToolError(f"Error: The path {path} does not exist")


def _argument(command: Mapping[str, Any], name: str, kind: type[_T], default: _T | None = None) -> _T:
    """One argument of a command, with its type checked, which the SDK does not do."""
    value = command.get(name) if isinstance(command, Mapping) else None
    value = default if value is None else value
    if not isinstance(value, kind) or isinstance(value, bool):
        raise MemoryToolError(
            f"Error: `{name}` is required, as {'a whole number' if kind is int else 'text'}."
        )
    return value


def _path(command: Mapping[str, Any], name: str = "path") -> tuple[str, Parts]:
    path = _argument(command, name, str)
    return path, parse_path(path)


def _file_view(path: str, lines: list[str], wanted: Any) -> str:
    first, last = 1, len(lines)
    if wanted is not None:
        is_pair = isinstance(wanted, list | tuple) and [type(end) for end in wanted] == [int, int]
        if not is_pair or not 1 <= wanted[0] <= max(last, 1) or (wanted[1] < wanted[0] and wanted[1] != -1):
            raise MemoryToolError(
                f"Error: Invalid `view_range` parameter: {wanted}. "
                f"It should be [first, last] within the range of lines of the file: [1, {last}]"
            )
        first, last = wanted[0], last if wanted[1] == -1 else min(wanted[1], last)
    view, room = [f"Here's the content of {path} with line numbers:"], VIEW_CHARACTERS
    for number, line in enumerate(_numbered(lines[first - 1 : last], first), first):
        room -= len(line) + 1
        if room < 0 and number > first:  # a single long line is shown whole, as no range could reach its end
            view.append(f"[Cut here. See the rest with view_range [{number}, {last}].]")
            break
        view.append(line)
    return "\n".join(view)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _numbered(lines: Sequence[str], first: int) -> list[str]:
    return [f"{number:6}\t{line}" for number, line in enumerate(lines, first)]


def _size(size: int) -> str:
    if size < 1024:
        return f"{size}B"
    return f"{size / 1024:.1f}K" if size < 1024**2 else f"{size / 1024**2:.1f}M"


def _if_altered(given: str, stored: str) -> str:
    return "" if given == stored else "\nSecrets and invisible characters were removed before saving."
