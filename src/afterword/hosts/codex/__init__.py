"""Codex. It rejects a reply that asks about a command, so it can only be told to deny one."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from afterword.hosts.client import Settings, folder_in
from afterword.hosts.commands import MARK_LINE, Command
from afterword.hosts.events import COMMON_EVENTS, Action, HookEvent
from afterword.hosts.host import Host, Payload, Switch
from afterword.hosts.reading import file_end, file_start, text_at, up_to_repository
from afterword.text.plain import well_formed

_END_SECONDS = 3  # its maximum
_INSTRUCTION_BYTES = 32 * 1024
# It reads files with shell commands.
_TOOL_ACTIONS: Mapping[str, Action] = {
    "apply_patch": "edit",
    "spawn_agent": "subagent",
    "collaborationspawn_agent": "subagent",  # a namespace is joined on with nothing between
}
_TOOL_MATCHERS = {"PreToolUse": "^(.*spawn_agent|mcp__.*)$", "PostToolUse": "^(apply_patch|mcp__.*)$"}
_FOLDER = re.compile(rb'"type":"(?:session_meta|turn_context)","payload":\{[^\n]*?"cwd":("(?:[^"\\]|\\.)*")')


class Codex(Host):
    name = program = "codex"
    title = "Codex"
    variables = ("CODEX_HOME",)
    servers_key = "mcp_servers"
    events = COMMON_EVENTS
    shell_tool = "Bash"
    session_variable = "CODEX_THREAD_ID"
    tool_actions = _TOOL_ACTIONS
    tool_matchers = _TOOL_MATCHERS
    command_sign = "$"
    transcript_globs = ("sessions/*/*/*/rollout-*.jsonl", "archived_sessions/**/rollout-*.jsonl")
    trust_step = (
        'Codex runs no hook until you trust it: start `codex`, and at "Hooks need review" trust '
        "the afterword-hook entries (or type /hooks)."
    )
    removal_remark = (
        "Codex trusts hooks by position, so it will ask again about any that you added after ours."
    )

    @property
    def folder(self) -> Path:
        return folder_in("CODEX_HOME") or Path.home() / ".codex"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"

    @property
    def mcp_file(self) -> Path:
        return self.folder / "config.toml"

    @property
    def hooks_off(self) -> Switch:
        return Switch(self.mcp_file, "features.hooks", False)

    def fill_server(self, entry: Settings, command: str) -> None:
        super().fill_server(entry, command)
        # It passes on few variables, and these say where the models are.
        entry.setdefault("env_vars", ["XDG_CACHE_HOME", "HF_HOME"])

    def hook_entry(self, event: str, command: str) -> Settings:
        entry = super().hook_entry(event, command)
        return entry | {"timeout": _END_SECONDS} if self.events[event] == "end" else entry

    def command_file(self, name: str) -> Path:
        return self.folder / "skills" / name / "SKILL.md"

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        """A skill, with the policy that keeps it out of the list that the model is shown."""
        file, policy = (
            self.command_file(name),
            f"# {MARK_LINE}\npolicy:\n  allow_implicit_invocation: false\n",
        )
        return {file.parent / "agents" / "openai.yaml": policy, file: command.skill(name)}

    def model_variables(self) -> set[str]:
        """Each provider in its config names its own."""
        import tomllib

        names = {"CODEX_API_KEY", "OPENAI_BASE_URL"}
        with suppress(tomllib.TOMLDecodeError, AttributeError):
            for provider in tomllib.loads(file_start(self.mcp_file)).get("model_providers", {}).values():
                names |= {str(provider.get("env_key", "")), *provider.get("env_http_headers", {}).values()}
        return names - {""}

    def untrusted_events(self) -> list[str] | None:
        from afterword.hosts.codex.trust import untrusted_events  # no hook should wait for `subprocess`

        return untrusted_events()

    def is_session(self, payload: Payload) -> bool:
        """An ephemeral run has no transcript, and neither has Codex's own memory agent."""
        return bool(text_at(payload, "transcript_path"))

    def session_folder(self, payload: Payload) -> str:
        """A tool event's `cwd` is the call's `workdir`. The transcript has the session's own folder."""
        if "tool_name" in payload:
            transcript = text_at(payload, "transcript_path")
            # Each turn records its folder; a long turn leaves only the one in which the session began.
            found = _FOLDER.findall(file_end(transcript, 1 << 18))
            with suppress(ValueError, IndexError):
                found = found or _FOLDER.findall(file_start(Path(transcript)).encode())[:1]
                return well_formed(json.loads(found[-1]))
        return text_at(payload, "cwd")

    def launched_task(self, event: HookEvent) -> str:
        return text_at(event.arguments, "task_name")

    def own_task(self, event: HookEvent) -> str:
        first_line = file_start(Path(event.transcript)).partition("\n")[0]
        found = re.search(r'"agent_path":"[^"]*/([^"/]+)"', first_line)
        return found[1] if found else ""

    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        # The payload has no exit code. The transcript's record of the call does, after a copy of the output.
        output = text_at(payload, "tool_response")
        call = f'"type":"CommandExecution","id":"{text_at(payload, "tool_use_id")}"'.encode()
        for window in (1 << 16, 1 << 22):
            _, found, rest = file_end(text_at(payload, "transcript_path"), window).rpartition(call)
            if found:
                match = re.search(rb'"exit_code":(-?\d{1,9})', rest.partition(b"\n")[0])
                return output, int(match[1]) if match else None
        return output, None

    def instructions(self, cwd: Path) -> list[str]:
        project = "\n".join(map(_agents_file, reversed(up_to_repository(cwd))))
        return [_agents_file(self.folder), project.encode()[:_INSTRUCTION_BYTES].decode(errors="ignore")]


def _agents_file(folder: Path) -> str:
    return file_start(folder / "AGENTS.override.md") or file_start(folder / "AGENTS.md")
