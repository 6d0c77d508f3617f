"""Claude Code."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from afterword.home.projects import project_at
from afterword.hosts.claude.memory import project_of_memory, slug
from afterword.hosts.client import SERVER_NAME, Settings, folder_in
from afterword.hosts.commands import Command
from afterword.hosts.events import COMMON_EVENTS, Action, HookEvent
from afterword.hosts.host import AllowRules, Host, MemoryFolder, Payload, Switch, listed_rules
from afterword.hosts.reading import file_end, json_file, text_at, with_imports

_TOOL_ACTIONS: Mapping[str, Action] = {
    "Read": "read",
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), "edit"),
    **dict.fromkeys(("Agent", "Task"), "subagent"),
}
# A file tool gets one hook, after it: context from before would arrive no sooner.
_TOOL_MATCHERS = {
    "PreToolUse": "^(Agent|Task|mcp__.*)$",
    "PostToolUse": "^(?!Bash$).*",
    "PostToolUseFailure": "^(?!Bash$).*",
}


class Claude(Host):
    name = program = "claude"
    title = "Claude Code"
    variables = ("CLAUDE_CONFIG_DIR",)
    events = COMMON_EVENTS | {"PostToolUseFailure": "after_command"}
    shell_tool = "Bash"
    session_variable, agent_variable = "CLAUDE_CODE_SESSION_ID", "CLAUDECODE"
    tool_actions = _TOOL_ACTIONS
    tool_matchers = _TOOL_MATCHERS
    taken_commands = ("memory",)
    transcript_globs = ("projects/*/*.jsonl",)
    transcript_format = "claude-code"

    @property
    def folder(self) -> Path:
        return folder_in("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"

    @property
    def mcp_file(self) -> Path:
        return (folder_in("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"

    @property
    def skills_folder(self) -> Path:
        return self.folder / "skills"

    @property
    def hooks_off(self) -> Switch:
        return Switch(self.hooks_file, "disableAllHooks", True)

    def fill_server(self, entry: Settings, command: str) -> None:
        entry["type"] = "stdio"
        super().fill_server(entry, command)

    def allow_rules(self, tools: Sequence[str], vault: Path) -> AllowRules:
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", str(vault))  # as in .gitignore; `//` starts at the root
        rules = [*(f"mcp__{SERVER_NAME}__{tool}" for tool in tools), f"Read(/{pattern}/**)"]
        return listed_rules(self.hooks_file, rules)

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        """Not in `skills/`, which OpenCode reads too."""
        header = {"argument-hint": command.hint, "disable-model-invocation": True}
        return {self.command_file(name): command.markdown(f"/{name} $ARGUMENTS", header)}

    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        if payload["hook_event_name"] == "PostToolUse":
            streams = (text_at(payload.get("tool_response"), stream) for stream in ("stdout", "stderr"))
            return "\n".join(filter(None, streams)), 0
        error = text_at(payload, "error")
        match = re.match(r"Exit code (-?\d{1,9})\n?", error)
        return (error[match.end() :], int(match[1])) if match else (error, 1)

    def can_ask(self, event: HookEvent) -> bool:
        """Only with someone at it: headless, it turns the question into a refusal."""
        entrypoints = re.findall(rb'"entrypoint":"([^"]*)"', file_end(event.transcript, 1 << 18))
        return bool(entrypoints) and not entrypoints[-1].startswith(b"sdk-")

    def instructions(self, cwd: Path) -> list[str]:
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        local = (folder / name for folder in (cwd, *cwd.parents) for name in names)
        return [with_imports(path) for path in (self.folder / "CLAUDE.md", *local)]

    def memory_folder(self, cwd: str) -> Path | None:
        settings = json_file(self.hooks_file)
        is_off = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1"
        if not cwd or is_off or settings.get("autoMemoryEnabled") is False:
            return None
        project = project_at(cwd)
        default = self.folder / "projects" / slug(str(project.root) if project else cwd) / "memory"
        return _chosen_folder(settings) or default

    def memory_folders(self) -> tuple[list[MemoryFolder], list[Path]]:
        placed, unplaced = [], []
        chosen = _chosen_folder(json_file(self.hooks_file))
        if chosen and chosen.is_dir():
            placed.append(MemoryFolder(chosen, None))
        for memory in sorted((self.folder / "projects").glob("*/memory")):
            if not any(memory.glob("*.md")):
                continue
            if project := project_of_memory(memory):
                placed.append(MemoryFolder(memory, project))
            else:
                unplaced.append(memory)
        return placed, unplaced

    def project_of_memory(self, memory: Path) -> str | None:
        return project_of_memory(memory)


def _chosen_folder(settings: Settings) -> Path | None:
    chosen = settings.get("autoMemoryDirectory")
    return Path(os.path.expanduser(chosen)) if chosen and isinstance(chosen, str) else None
