"""A tool call in the terms that triggers and checks use, from a hook's event or from the archive."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any

from afterword.hosts.events import HookEvent
from afterword.hosts.host import patched_files
from afterword.recall.moments.actions.paths import from_root, root_of
from afterword.recall.moments.shell import Command, commands

if TYPE_CHECKING:
    from afterword.hosts.transcripts import Turn

_READERS = frozenset({"cat", "head", "tail", "sed", "nl", "less", "more", "bat"})
_MOST_FILES = 20
_LONGEST_PATH = 1_000


@dataclass(frozen=True, kw_only=True)
class Call:
    """Everything is worked out on first use, since most calls concern no note."""

    tool: str
    action: str
    command: str = ""
    files: tuple[str, ...] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    cwd: str
    workdir: str = ""

    @classmethod
    def of(cls, event: HookEvent) -> "Call":
        """The call that a hook reports."""
        return cls(
            tool=event.tool,
            action=event.action,
            command=event.command,
            files=event.files,
            arguments=event.arguments,
            cwd=event.cwd,
            workdir=event.workdir,
        )

    @classmethod
    def of_turn(cls, turn: "Turn", cwd: str) -> "Call":
        """The call in a turn of a past session."""
        arguments = {}
        if turn.action not in ("shell", "edit") and turn.command.startswith("{"):
            with suppress(ValueError):  # a long one was cut
                arguments = json.loads(turn.command)
        return cls(
            tool=turn.tool,
            action=turn.action,
            command=turn.command if turn.action == "shell" else "",
            files=turn.files,
            arguments=arguments,
            cwd=cwd or turn.cwd,
            workdir=turn.cwd,
        )

    @cached_property
    def commands(self) -> list[Command]:
        """The commands of a shell line."""
        return commands(self.command) if self.command else []

    @cached_property
    def root(self) -> str:
        """Where the paths in notes start."""
        return root_of(self.cwd.replace("\0", ""))

    @cached_property
    def touched(self) -> list[tuple[str, str]]:
        """Each file as ("read" or "edit", its path from the root)."""
        found = [(self.action, self.absolute(file)) for file in self.files if self.action in ("read", "edit")]
        found += self._touched_by_commands()
        return [(how, from_root(path, self.root)) for how, path in dict.fromkeys(found[:_MOST_FILES])]

    def absolute(self, path: str, folder: str = "") -> str:
        """Where a path in this call leads."""
        whole = os.path.join(folder or self.workdir or self.cwd, path[:_LONGEST_PATH].replace("\0", ""))
        return os.path.normpath(os.path.expanduser(path) if path.startswith("~/") else whole).replace(
            "\0", ""
        )

    def uses(self, glob: str) -> bool:
        """Whether the glob names the tool. Hosts differ in how many underscores an MCP tool's name has."""
        return fnmatchcase(self.tool.lower().replace("__", "_"), glob.lower().replace("__", "_"))

    def in_folders(self) -> Iterator[tuple[Command, str]]:
        """The first commands of the line, each with the folder that the `cd`s before it lead to."""
        folder = ""
        for command in self.commands[:_MOST_FILES]:
            if command.core[0] == "cd":
                folder = self.absolute(command.core[-1], folder)
            else:
                yield command, folder

    def _touched_by_commands(self) -> Iterator[tuple[str, str]]:
        for command, folder in self.in_folders():
            program, *words = command.core
            if program == "apply_patch":
                yield from (("edit", self.absolute(file, folder)) for file in patched_files(self.command))
            elif program in _READERS:
                in_place = program == "sed" and any(word.startswith(("-i", "--in-place")) for word in words)
                paths = (self.absolute(word, folder) for word in words[:_MOST_FILES])
                yield from (("edit" if in_place else "read", path) for path in paths if os.path.isfile(path))
