"""The commands that a person types inside an agent: their text, their names, and reading one in a prompt.

The prompt hook carries a command out. Its text only tells the model so, and what to do if no hook ran.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from afterword.hosts.reading import file_start
from afterword.text.patterns import lazy_pattern

if TYPE_CHECKING:
    from afterword.hosts.host import Host

OUR_MARK = "Written by `afterword setup`"
"""A file that says this is ours, to replace and to remove."""
MARK_LINE = f"{OUR_MARK}, which replaces it. To keep your own changes, delete this line."
REMEMBER = "/remember"
"""`Turn.command` for words that were typed after it, under whatever name."""
OTHER_NAME = "afterword-{}"
"""For a command whose name is taken."""


class Command(NamedTuple):
    """One command. `by_tools` is what the model should do where no hook has answered."""

    name: str
    description: str
    hint: str
    by_tools: str

    def text(self, typed: str = "") -> str:
        """What the model is sent. `typed` is the person's line, for hosts whose hook sees only this text."""
        return (
            f"{typed}\n\n<afterword-command>\n"
            "This is a command for Afterword, the user's long-term memory. If an `afterword-memory` block "
            "with this message answers it, pass that on briefly and call no tool. "
            f"Otherwise {self.by_tools}\n</afterword-command>"
        ).lstrip()

    def markdown(self, typed: str = "", header: Mapping[str, object] | None = None) -> str:
        """The command as a Markdown file with a header, which most hosts take."""
        fields = {"description": self.description, **(header or {})}
        lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        return f"---\n{lines}# {MARK_LINE}\n---\n{self.text(typed)}\n"

    def skill(self, name: str, typed: str = "") -> str:
        """The command as a skill that only a person can call."""
        return self.markdown(
            typed, {"name": name, "argument-hint": self.hint, "disable-model-invocation": True}
        )


COMMANDS = {
    command.name: command
    for command in (
        Command(
            "remember",
            "Save something to long-term memory, in your words",
            "what to keep",
            "save the user's words, unchanged, with the afterword `remember` tool.",
        ),
        Command(
            "recall",
            "Look something up in long-term memory",
            "subject",
            "look the subject up with the afterword `search` tool, and say what the notes hold.",
        ),
        Command(
            "forget",
            "Stop recalling a note",
            "its id or title",
            "find the note with the afterword `search` tool, and once the user agrees, call `forget` on it.",
        ),
        Command(
            "memory",
            "Show what memory has learned, and what it gave this session",
            "",
            "read the resource afterword://index, and sum it up.",
        ),
    )
}
_TYPED = lazy_pattern(rf"\s*([/$])((?:{OTHER_NAME.format('')})?({'|'.join(COMMANDS)}))(?:\s+|\Z)")
_QUOTED = lazy_pattern(r'"([^"]*)"')


def name_in(host: Host, command: str) -> str:
    """A command's name in a host: its own, unless the host or the person already has one of that name."""
    file = host.command_file(command)
    is_theirs = os.path.lexists(file) and OUR_MARK not in file_start(file)
    if is_theirs or command in host.taken_commands or os.path.lexists(host.skills_folder / command):
        return OTHER_NAME.format(command)
    return command


def spelled(host: Host, command: str) -> str:
    """A command as it is typed in a host."""
    return host.command_sign + name_in(host, command)


def command_in(host: Host, prompt: str) -> tuple[str, str] | None:
    """The command of ours that a prompt is, and the words after it."""
    match = _TYPED.match(prompt)
    if not match or match[1] not in ("/", host.command_sign):
        return None
    if match[2] == match[3] != name_in(host, match[3]):
        return None
    words = prompt[match.end() :].strip()
    return match[3], quoted[1] if (quoted := _QUOTED.fullmatch(words)) else words
