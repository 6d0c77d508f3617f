"""`Host`: all that Afterword needs to know of one agent.

What a host can do is data on its class, and where hosts agree the default is here. A hook that answers
without the service imports every host, so their classes import little.
"""

from __future__ import annotations

import json
import os
import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from afterword.hosts.allow_rules import AllowRules
from afterword.hosts.client import Client, Settings
from afterword.hosts.commands import Command
from afterword.hosts.events import Action, HookEvent, Moment
from afterword.hosts.reading import file_start, text_at
from afterword.text.patterns import lazy_pattern

if TYPE_CHECKING:
    from afterword.hosts.transcripts.parser import Parser

Payload = Mapping[str, Any]
HOOK_SECONDS = 5
_UNSET = ("", "0", "false")
_PATCHED_FILE = lazy_pattern(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
_INDEX_LINES, _INDEX_CHARACTERS = 200, 25_000


def patched_files(patch: str) -> tuple[str, ...]:
    """The files that a patch in the `apply_patch` format changes."""
    return tuple(_PATCHED_FILE.findall(patch))


class Switch(NamedTuple):
    """A setting, by its dotted name, and one value of it."""

    file: Path
    key: str
    value: object


class Obstacle(NamedTuple):
    """Something that keeps our hooks from running, as a sentence with the fix."""

    sentence: str
    is_certain: bool = True
    """False if the host will ask the person first."""


class MemoryFolder(NamedTuple):
    """A folder of a host's own notes."""

    path: Path
    project: str | None
    """None for a folder that the user has chosen for all projects."""


class Host(Client):
    """An agent that runs our hooks. Its package holds its class, and its parser in `transcript.py`."""

    # Events and payloads

    events: Mapping[str, Moment]
    """The events that `setup` registers, in the host's spelling, and the moment that each one is."""
    speaks_at: tuple[Moment, ...] = (
        "start",
        "prompt",
        "before_command",
        "after_command",
        "before_tool",
        "after_tool",
        "subagent",
        "turn_end",
    )
    """The moments at which it takes a reply. At `turn_end` that can only be a send-back."""
    shell_tool: str
    tool_actions: Mapping[str, Action] = {}
    """Its tools that read or edit a file, or start a subagent."""
    tool_matchers: Mapping[str, str] = {}
    """For a tool event, the matcher of a second entry, which covers tools other than the shell."""
    takes_context_before_call = True
    """Whether the model hears a "before" reply that denies nothing."""
    context_limit: int | None = 9_800
    """Bytes. From 10,000, hosts cut the text or swap it for a preview."""
    session_variable = ""
    """The environment variable that holds the session's id in the commands that its agent runs."""
    agent_variable = ""
    """One that is set in those commands, and says only that an agent runs them."""
    compacts_silently = False
    """Whether a compaction shows only in the transcript, where `summary_in` finds it."""
    shows_messages = True
    """Whether a reply can show the person a line."""

    def has_sent(self, payload: Payload) -> bool:
        """Whether a payload that reached another host's hook is in truth from this one, and so a repeat."""
        return False

    def normalised(self, payload: Payload) -> Payload:
        """The payload with the fields that most hosts agree on, where it spells them otherwise."""
        return payload

    def is_session(self, payload: Payload) -> bool:
        """Whether the payload comes from a session that memory should serve."""
        return True

    def typed(self, prompt: str) -> str:
        """A prompt without what the host put around it."""
        return prompt

    @abstractmethod
    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        """The output of a finished command, and its exit code if that can be known."""

    def session_folder(self, payload: Payload) -> str:
        """The folder in which the session works. A payload's `cwd` may be that of one call."""
        return text_at(payload, "cwd")

    def tool_files(self, arguments: Payload) -> tuple[str, ...]:
        """The files that a tool which reads or edits is called on."""
        named = (text_at(arguments, key) for key in ("file_path", "notebook_path", "filePath", "path"))
        if path := next(filter(None, named), ""):
            return (path,)
        patch = "".join(text_at(arguments, key) for key in ("command", "input", "patchText"))
        return patched_files(patch)

    def tool_error(self, payload: Payload) -> str:
        """What a finished call of another tool than the shell failed with. Empty if it worked."""
        return text_at(payload, "error")

    def last_words(self, payload: Payload) -> str:
        """The agent's last message, at a turn's end."""
        return text_at(payload, "last_assistant_message")

    def starts_subagent(self, event: HookEvent) -> bool:
        """Whether this call stands in for the `subagent` event, in a host that has none."""
        return False

    def launched_task(self, event: HookEvent) -> str:
        """The name that a launching call gives its task."""
        return text_at(event.arguments, "description")

    def own_task(self, event: HookEvent) -> str:
        """That name at an event of the subagent, or "" if the host does not tell."""
        return ""

    def can_ask(self, event: HookEvent) -> bool:
        """Whether a question about this command would be put to a person."""
        return False

    def context_output(self, event: HookEvent, context: str) -> Settings:
        """The reply that gives the model some text."""
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}

    def decision_output(self, event: HookEvent, decision: str, reason: str) -> Settings:
        """The reply that denies a call, or asks about it."""
        verdict = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **verdict}}

    def send_back_output(self, event: HookEvent, reason: str) -> Settings:
        """The reply that makes the agent go on at a turn's end."""
        return {"decision": "block", "reason": reason}

    def message_output(self, message: str) -> Settings:
        """What a reply gains to show the person one line."""
        return {"systemMessage": message}

    def printed(self, output: Settings) -> str:
        """A reply as the hook prints it."""
        return json.dumps(output)

    # Settings

    flat_hooks = False
    """Whether its file is `version: 1` with plain entries, not groups of entries under a matcher."""
    needs_hooks = True
    """Whether our MCP server without our hooks is a fault. Not where an earlier release set that up."""
    trust_step = ""
    """What a person must do before the host runs our hooks, if anything."""
    removal_remark = ""
    """What to know when our hooks were taken out of a file that holds others."""

    @property
    def hooks_file(self) -> Path:
        """The file in which it looks for the user's hooks."""
        return self.folder / "settings.json"

    @property
    def skills_folder(self) -> Path:
        """Where it looks for the user's skills. Most hosts share one folder."""
        return Path.home() / ".agents" / "skills"

    @property
    def hooks_off(self) -> Switch | None:
        """The setting that switches all hooks off."""
        return None

    def obstacles(self, cwd: Path) -> Iterable[Obstacle]:
        """What else, in any of its settings, keeps our hooks from running in a folder."""
        return ()

    def hook_entry(self, event: str, command: str) -> Settings:
        """Our hook for an event, as its settings spell it."""
        return {"type": "command", "command": command, "timeout": HOOK_SECONDS}

    def matcher(self, event: str) -> str:
        """The matcher of an event's first entry. Empty if the event is not about a tool."""
        return self.shell_tool if self.events[event] in ("before_command", "after_command") else ""

    def hooks(self) -> list[tuple[str, str]]:
        """Each (event, matcher) that `setup` registers. A released pair never changes: trust rests on it."""
        return [*((event, self.matcher(event)) for event in self.events), *self.tool_matchers.items()]

    def untrusted_events(self) -> list[str] | None:
        """The events on which it would skip our hook until `trust_step`. None if it cannot be asked."""
        return []

    def allow_rules(self, vault: Path) -> AllowRules | None:
        """The rules in its settings that let it use our read-only tools, and read the vault, unasked."""
        return None

    def allow_files(self) -> dict[Path, str]:
        """The same, where it takes such rules as a file of their own."""
        return {}

    # Commands

    command_sign = "/"
    taken_commands: tuple[str, ...] = ()
    """The names of our commands that it uses itself."""

    def command_file(self, name: str) -> Path:
        """Where it looks for the user's command of this name."""
        return self.folder / "commands" / f"{name}.md"

    @abstractmethod
    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        """The files that install a command under this name."""

    # As the writing model

    provider_variables: tuple[str, ...] = ()
    """The environment variables that send its requests to another provider or account."""

    def model_variables(self) -> set[str]:
        """The variables that it signs in or chooses a provider with, and does not get from its own files."""
        return set(self.provider_variables)

    def provider_choices(self) -> set[str]:
        """Those of them that are set here, and choose a provider."""
        chosen = {name for name in self.provider_variables if os.environ.get(name, "").lower() not in _UNSET}
        return chosen and chosen & self.model_variables()

    # Transcripts

    transcript_globs: tuple[str, ...]
    """Where it keeps sessions, under `folder`."""
    transcript_format = ""
    """What an import's report calls its transcripts, if not by its name."""

    @property
    def parser(self) -> type[Parser]:
        """Its transcript parser, loaded on first use because most hooks read no transcript."""
        parser: type[Parser] = import_module(f"{type(self).__module__}.transcript").PARSER
        return parser

    def past_transcripts(self) -> Iterable[Path]:
        """The transcripts that it keeps for this user."""
        return (path for pattern in self.transcript_globs for path in self.folder.glob(pattern))

    def summary_in(self, line: bytes) -> bytes | None:
        """The compaction summary in a line of a transcript, where it `compacts_silently`."""
        return None

    # Its own memory

    @abstractmethod
    def instructions(self, cwd: Path) -> list[str]:
        """The instruction files that it loads when it starts in `cwd`.

        Where that is unsure, a file is left out: repeating a preference costs a line of the brief, and
        leaving it out loses it.
        """

    def memory_folder(self, cwd: str) -> Path | None:
        """Its own memory folder for `cwd`, whose index it loads. None if it has none or it is off."""
        return None

    def loaded_text(self, cwd: str) -> str:
        """The instructions and the memory index that it loads when it starts in `cwd`."""
        if not os.path.isabs(cwd):
            return ""
        texts = self.instructions(Path(cwd))
        if memory := self.memory_folder(cwd):
            lines = file_start(memory / "MEMORY.md").splitlines()[:_INDEX_LINES]
            texts.append("\n".join(lines)[:_INDEX_CHARACTERS])
        return "\n".join(filter(None, texts))

    def memory_folders(self) -> tuple[list[MemoryFolder], list[Path]]:
        """Its memory folders to index: those with a known scope, then those of no repository."""
        return [], []

    def project_of_memory(self, memory: Path) -> str | None:
        """The project of a folder that stands where it keeps its memory, if that can be found."""
        return None
