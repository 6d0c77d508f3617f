"""GitHub Copilot CLI. Events are registered by their PascalCase names, which bring the common payloads."""

import json
from pathlib import Path

from afterword.hosts.client import Settings, folder_in
from afterword.hosts.commands import Command
from afterword.hosts.events import COMMON_EVENTS, Action, HookEvent
from afterword.hosts.host import Host, Payload, Switch
from afterword.hosts.reading import file_start, text_at, up_to_repository
from afterword.text.patterns import lazy_pattern

HEADLESS = "You are running in non-interactive mode"
"""The one sign of a run with nobody at it, near the start of the system prompt."""
_TOOL_ACTIONS: dict[str, Action] = {"Read": "read", "Edit": "edit", "Write": "edit", "Agent": "subagent"}
_EXIT_CODE = lazy_pattern(r"<(?:shellId: \S{1,100} completed|exited) with exit code (-?\d{1,9})>")
_INVOKED_SKILL = lazy_pattern(r"The user explicitly invoked the [^\n]*\n\n<skill-context[^\n]*\n[^\n]*\n\n")


class Copilot(Host):
    name = program = "copilot"
    title = "Copilot CLI"
    variables = ("COPILOT_HOME",)
    json_comments = True
    events = COMMON_EVENTS | {"PostToolUseFailure": "after_command"}
    shell_tool = "Bash"
    tool_actions = _TOOL_ACTIONS
    session_variable = "COPILOT_AGENT_SESSION_ID"
    compacts_silently = True
    flat_hooks = True
    taken_commands = ("memory",)
    transcript_globs = ("session-state/*/events.jsonl",)

    @property
    def folder(self) -> Path:
        return folder_in("COPILOT_HOME") or Path.home() / ".copilot"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks" / "afterword.json"

    @property
    def mcp_file(self) -> Path:
        return self.folder / "mcp-config.json"

    @property
    def hooks_off(self) -> Switch:
        return Switch(self.folder / "settings.json", "disableAllHooks", True)

    def fill_server(self, entry: Settings, command: str) -> None:
        entry["type"] = "local"
        super().fill_server(entry, command)
        entry.setdefault("tools", ["*"])

    def matcher(self, event: str) -> str:
        return ""

    def command_file(self, name: str) -> Path:
        return self.folder / "skills" / name / "SKILL.md"

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        return {self.command_file(name): command.skill(name, f"/{name} $ARGUMENTS")}

    def normalised(self, payload: Payload) -> Payload:
        """A subagent's events carry its own id as the session's, and its start has another shape."""
        session = text_at(payload, "parent_agent_id") or text_at(payload, "session_id")
        common = {"transcript_path": str(self.folder / "session-state" / session / "events.jsonl"), **payload}
        if "agentName" in payload:
            common.setdefault("hook_event_name", "SubagentStart")
        if isinstance(patch := payload.get("tool_input"), str):
            common["tool_input"] = {"input": patch}
        source = "startup" if payload.get("source") == "new" else payload.get("source")
        return common | {"session_id": session, "source": source}

    def is_session(self, payload: Payload) -> bool:
        """A subagent's task comes as a prompt, and its end as a turn's."""
        return not (
            payload.get("agent_id") and payload.get("hook_event_name") in ("UserPromptSubmit", "Stop")
        )

    def typed(self, prompt: str) -> str:
        """Of a skill the hook sees only the text, and ours begin with the line that was typed."""
        opening = _INVOKED_SKILL.match(prompt)
        if opening is None:
            return prompt
        line, found, _ = prompt[opening.end() :].partition("<afterword-command>")
        return line.strip().removesuffix("$ARGUMENTS") if found else ""

    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        if error := text_at(payload, "error"):
            return error, 1
        return without_exit_code(text_at(payload.get("tool_result"), "text_result_for_llm"))

    def can_ask(self, event: HookEvent) -> bool:
        start = file_start(Path(event.transcript))
        return '"system.message"' in start and HEADLESS not in start

    def context_output(self, event: HookEvent, context: str) -> Settings:
        return {"additionalContext": context}

    def decision_output(self, event: HookEvent, decision: str, reason: str) -> Settings:
        return {"permissionDecision": decision, "permissionDecisionReason": reason}

    def printed(self, output: Settings) -> str:
        """It shows the person a line only as a progress report, which comes before the reply."""
        message = output.pop("systemMessage", "")
        lines = [{"type": "progress", "message": message}] if message else []
        return "\n".join(map(json.dumps, [*lines, output]))

    def summary_in(self, line: bytes) -> bytes | None:
        is_summary = line.startswith(b'{"type":"session.compaction_complete"') and b'"success":true' in line
        return line if is_summary else None

    def instructions(self, cwd: Path) -> list[str]:
        root = up_to_repository(cwd)[-1]
        files = (root / ".github" / "copilot-instructions.md", root / "AGENTS.md", cwd / "AGENTS.md")
        return [file_start(path) for path in (self.folder / "copilot-instructions.md", *files)]


def without_exit_code(output: str) -> tuple[str, int | None]:
    """Take off the line in which it reports a command's exit code."""
    before, _, last_line = output.rstrip().rpartition("\n")
    match = _EXIT_CODE.fullmatch(last_line)
    return (before, int(match[1])) if match else (output, None)
