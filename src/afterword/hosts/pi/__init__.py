"""pi. It has no subagents, and asks no permission for any tool."""

from pathlib import Path

from afterword.hosts.client import Settings, folder_in
from afterword.hosts.commands import Command
from afterword.hosts.events import COMMON_EVENTS, Action, HookEvent
from afterword.hosts.reading import file_start
from afterword.hosts.shim import ShimHost

_TOOL_ACTIONS: dict[str, Action] = {"read": "read", "edit": "edit", "write": "edit"}
_INSTRUCTION_FILES = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")


class Pi(ShimHost):
    name = title = "pi"  # no `program`: other programs have that name
    variables = ("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR")
    events = {name: moment for name, moment in COMMON_EVENTS.items() if moment != "subagent"}  # noqa: RUF012
    tool_actions = _TOOL_ACTIONS
    session_variable, agent_variable = "PI_SESSION_ID", "PI_CODING_AGENT"
    transcript_globs = ("sessions/*/*.jsonl",)

    @property
    def folder(self) -> Path:
        return folder_in("PI_CODING_AGENT_DIR") or Path.home() / ".pi" / "agent"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "extensions" / "afterword.js"

    def fill_server(self, entry: Settings, command: str) -> None:
        super().fill_server(entry, command)
        entry.setdefault("exposure", "direct")  # by default only the model's scripts reach a tool

    def command_file(self, name: str) -> Path:
        return self.folder / "prompts" / f"{name}.md"

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        """None: the shim registers them, since a template would take the quotes out of what is typed."""
        return {}

    def can_ask(self, event: HookEvent) -> bool:
        return event.attended

    def past_transcripts(self) -> list[Path]:
        moved = folder_in("PI_CODING_AGENT_SESSION_DIR")
        return [*super().past_transcripts(), *(moved.glob("*.jsonl") if moved else ())]

    def instructions(self, cwd: Path) -> list[str]:
        return [
            next(filter(None, (file_start(folder / name) for name in _INSTRUCTION_FILES)), "")
            for folder in (self.folder, cwd, *cwd.parents)
        ]
