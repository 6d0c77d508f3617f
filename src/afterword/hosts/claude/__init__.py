"""Claude Code."""

import os
import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

from afterword.home.projects import project_at
from afterword.hosts.allow_rules import READING_COMMANDS, READING_TOOLS, AllowRules, listed_rules
from afterword.hosts.claude import settings
from afterword.hosts.claude.memory import known_folders, project_of_memory, slug
from afterword.hosts.client import SERVER_NAME, Settings, folder_in
from afterword.hosts.commands import Command
from afterword.hosts.events import COMMON_EVENTS, Action, HookEvent
from afterword.hosts.host import Host, MemoryFolder, Obstacle, Payload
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
_SIGN_IN = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_CLIENT_")
_AWS, _GOOGLE = ("AWS_",), ("GOOGLE_", "GCLOUD_", "CLOUD_ML_", "VERTEX_")
_CLOUDS = {
    f"CLAUDE_CODE_USE_{cloud}": (f"CLAUDE_CODE_SKIP_{cloud}_AUTH", *starts)
    for cloud, starts in {
        "BEDROCK": _AWS,
        "MANTLE": _AWS,
        "ANTHROPIC_AWS": _AWS,
        "VERTEX": _GOOGLE,
        "ANTHROPIC_GOOGLE_CLOUD": _GOOGLE,
        "FOUNDRY": ("AZURE_",),
        "GATEWAY": (),
    }.items()
}
"""Each switch to another provider, and how the variables start that it then reads."""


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
    provider_variables = ("ANTHROPIC_BASE_URL", *_CLOUDS)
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

    def obstacles(self, cwd: Path) -> Iterator[Obstacle]:
        managed = settings.managed_files(self.folder)
        for files in (settings.files_at(self.folder, str(cwd)), settings.files_at(self.folder, "")):
            is_off, where = settings.setting(files, "disableAllHooks")
            if is_off is True:
                yield Obstacle(f"disableAllHooks in {where} switches all hooks off; remove that setting.")
                break
        only_managed, where = settings.setting(managed, "allowManagedHooksOnly")
        if only_managed is True:
            yield Obstacle(f"allowManagedHooksOnly in {where} keeps our hooks off; ask your administrator.")

    def model_variables(self) -> set[str]:
        tables = (json_file(path).get("env") for path in settings.files_at(self.folder, ""))
        own = {name for table in tables if isinstance(table, dict) for name in table}
        clouds = (start for switch, start in _CLOUDS.items() if switch in os.environ or switch in own)
        starts = (*_SIGN_IN, *self.provider_variables, *chain.from_iterable(clouds))
        is_default = os.environ.get("ANTHROPIC_BASE_URL", "").rstrip("/") == "https://api.anthropic.com"
        own |= {"ANTHROPIC_BASE_URL"} if is_default else set()
        return {name for name in os.environ if name.startswith(starts)} - own

    def fill_server(self, entry: Settings, command: str) -> None:
        entry["type"] = "stdio"
        super().fill_server(entry, command)

    def allow_rules(self, vault: Path) -> AllowRules:
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", str(vault))  # as in .gitignore; `//` starts at the root
        tools = (f"mcp__{SERVER_NAME}__{tool}" for tool in READING_TOOLS)
        commands = (f"Bash(afterword {command}:*)" for command in READING_COMMANDS)
        return listed_rules(self.hooks_file, [*tools, *commands, f"Read(/{pattern}/**)"])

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

    def own_task(self, event: HookEvent) -> str:
        # It writes this file only after the subagent's start has been announced.
        folder = event.transcript.removesuffix(".jsonl")
        return text_at(json_file(Path(f"{folder}/subagents/agent-{event.subagent}.meta.json")), "description")

    def can_ask(self, event: HookEvent) -> bool:
        """Only with someone at it: headless, it turns the question into a refusal."""
        entrypoints = re.findall(rb'"entrypoint":"([^"]*)"', file_end(event.transcript, 1 << 18))
        return bool(entrypoints) and not entrypoints[-1].startswith(b"sdk-")

    def instructions(self, cwd: Path) -> list[str]:
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        local = (folder / name for folder in (cwd, *cwd.parents) for name in names)
        return [with_imports(path) for path in (self.folder / "CLAUDE.md", *local)]

    def memory_folder(self, cwd: str) -> Path | None:
        files = settings.files_at(self.folder, cwd)
        is_off = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1"
        if not cwd or is_off or settings.setting(files, "autoMemoryEnabled")[0] is False:
            return None
        project = project_at(cwd)
        default = self.folder / "projects" / slug(str(project.root) if project else cwd) / "memory"
        return _chosen_folder(files) or default

    def memory_folders(self) -> tuple[list[MemoryFolder], list[Path]]:
        everywhere = _chosen_folder(settings.files_at(self.folder, ""))
        chosen: dict[Path | None, str | None] = {everywhere: None}
        for cwd in (os.getcwd(), *known_folders(self.folder)):
            if project := project_at(cwd):
                chosen.setdefault(_chosen_folder(settings.files_at(self.folder, cwd)), project.name)
        placed = [MemoryFolder(path, name) for path, name in chosen.items() if path and path.is_dir()]
        unplaced = []
        for memory in sorted((self.folder / "projects").glob("*/memory")):
            if not any(memory.glob("*.md")):
                continue
            if name := project_of_memory(memory):
                placed.append(MemoryFolder(memory, name))
            else:
                unplaced.append(memory)
        return placed, unplaced

    def project_of_memory(self, memory: Path) -> str | None:
        return project_of_memory(memory)


def _chosen_folder(files: list[Path]) -> Path | None:
    chosen, _ = settings.setting(files, "autoMemoryDirectory")
    return Path(os.path.expanduser(chosen)) if chosen and isinstance(chosen, str) else None
