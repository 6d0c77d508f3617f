"""Cursor, the editor and its CLI. It needs an account, so this follows its documentation and is untried."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from afterword.hosts.allow_rules import READING_COMMANDS, READING_TOOLS, AllowRules, listed_rules
from afterword.hosts.client import SERVER_NAME, Settings
from afterword.hosts.commands import MARK_LINE, Command
from afterword.hosts.events import Action, HookEvent, Moment
from afterword.hosts.host import HOOK_SECONDS, Host, Payload
from afterword.hosts.reading import file_start, text_at

_EVENTS: Mapping[str, Moment] = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "beforeShellExecution": "before_command",  # `preToolUse` cannot ask
    "preToolUse": "before_command",
    "postToolUse": "after_command",
    "postToolUseFailure": "after_command",
    "preCompact": "before_compaction",
    "stop": "turn_end",
    "sessionEnd": "end",
}
_TOOL_ACTIONS: dict[str, Action] = {"Read": "read", "Write": "edit", "StrReplace": "edit", "Task": "subagent"}


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    program = "cursor-agent"
    events = _EVENTS
    shell_tool = "Shell"
    tool_actions = _TOOL_ACTIONS
    takes_context_before_call = False
    shows_messages = False
    agent_variable = "CURSOR_AGENT"
    flat_hooks = True
    needs_hooks = False
    transcript_globs = ("projects/*/agent-transcripts/*.jsonl", "projects/*/agent-transcripts/*/*.jsonl")

    @property
    def folder(self) -> Path:
        return Path.home() / ".cursor"

    @property
    def hooks_file(self) -> Path:
        return self.folder / "hooks.json"

    def hook_entry(self, event: str, command: str) -> Settings:
        return {"command": command, "timeout": HOOK_SECONDS}

    def matcher(self, event: str) -> str:
        return "^MCP:" if event == "preToolUse" else ""

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        return {
            self.command_file(name): f"{command.description}.\n\n{command.text()}\n<!-- {MARK_LINE} -->\n"
        }

    def allow_rules(self, vault: Path) -> AllowRules | None:
        """For its CLI, once that has been run. Rules for the editor would replace those set in it."""
        tools = (f"Mcp({SERVER_NAME}:{tool})" for tool in READING_TOOLS)
        commands = (f"Shell(afterword:{command}*)" for command in READING_COMMANDS)
        file = self.folder / "cli-config.json"
        return listed_rules(file, [*tools, *commands, f"Read({vault}/**)"]) if file.exists() else None

    def has_sent(self, payload: Payload) -> bool:
        """It can also run the hooks in Claude Code's settings, with its own payloads."""
        return "cursor_version" in payload

    def normalised(self, payload: Payload) -> Payload:
        name = text_at(payload, "hook_event_name")
        common = {
            **payload,
            "session_id": text_at(payload, "conversation_id") or text_at(payload, "session_id"),
            "source": "startup",
            "error": text_at(payload, "error_message"),
            "is_interrupt": payload.get("is_interrupt") or payload.get("failure_type") == "permission_denied",
            "stop_hook_active": bool(payload.get("loop_count")) or payload.get("status") != "completed",
        }
        if name == "beforeShellExecution":
            return common | {"tool_name": self.shell_tool, "tool_input": {"command": payload.get("command")}}
        return common | {"tool_input": _parsed(payload.get("tool_input"))}

    def is_session(self, payload: Payload) -> bool:
        """A command has been answered already, at `beforeShellExecution`."""
        return (payload.get("hook_event_name"), payload.get("tool_name")) != ("preToolUse", self.shell_tool)

    def session_folder(self, payload: Payload) -> str:
        """Of several roots, the one in which the call runs, or else the first."""
        given, folder = payload.get("workspace_roots"), text_at(payload, "cwd")
        roots = [root for root in given if isinstance(root, str)] if isinstance(given, list) else []
        holding = (root for root in roots if f"{folder}/".startswith(f"{root}/"))
        return text_at({"root": next(holding, roots[0] if roots else folder)}, "root")

    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        if error := text_at(payload, "error"):
            return error, 1
        result = _parsed(payload.get("tool_output"))
        output = "\n".join(filter(None, (text_at(result, key) for key in ("stdout", "stderr", "output"))))
        code = result.get("exitCode")
        return output if result else text_at(payload, "tool_output"), code if type(code) is int else None

    def can_ask(self, event: HookEvent) -> bool:
        return event.name == "beforeShellExecution"

    def context_output(self, event: HookEvent, context: str) -> Settings:
        """Before a call it takes a verdict or nothing: any other reply may block the call."""
        if event.moment in ("before_command", "before_tool"):
            return {}
        return {"additional_context": context} | ({"continue": True} if event.moment == "prompt" else {})

    def decision_output(self, event: HookEvent, decision: str, reason: str) -> Settings:
        for_person = reason if decision == "ask" else "A note in Afterword stopped this call."
        return {"permission": decision, "agent_message": reason, "user_message": for_person}

    def send_back_output(self, event: HookEvent, reason: str) -> Settings:
        return {"followup_message": reason}

    def message_output(self, message: str) -> Settings:
        return {}

    def past_transcripts(self) -> list[Path]:
        """Those whose folder can be found. The notes of another would apply in every project."""
        from afterword.hosts.cursor.transcript import workspace_of  # no hook should wait for the parsers

        return [path for path in super().past_transcripts() if workspace_of(path)]

    def instructions(self, cwd: Path) -> list[str]:
        return [file_start(cwd / "AGENTS.md")]


def _parsed(value: object) -> Settings:
    """An object, which it may send as JSON text."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}
