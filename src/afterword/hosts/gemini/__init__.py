"""Gemini CLI. It is never asked a question: headless it would wait for ever, and no payload reveals that."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from afterword.hosts.allow_rules import READING_COMMANDS, READING_TOOLS
from afterword.hosts.client import SERVER_NAME, Settings, folder_in
from afterword.hosts.commands import MARK_LINE, Command
from afterword.hosts.events import Action, HookEvent, Moment
from afterword.hosts.host import HOOK_SECONDS, Host, Obstacle, Payload
from afterword.hosts.reading import file_start, json_file, text_at, up_to_repository

# No PreCompress: it fires before every model request, whether or not anything is compressed.
_EVENTS: Mapping[str, Moment] = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_command",
    "AfterTool": "after_command",
    "AfterAgent": "turn_end",
    "SessionEnd": "end",
}
_TOOL_ACTIONS: Mapping[str, Action] = {
    "read_file": "read",
    "replace": "edit",
    "write_file": "edit",
    "invoke_agent": "subagent",
}
_TOOL_MATCHERS = {"BeforeTool": "^(invoke_agent|mcp_.*)$", "AfterTool": "^(?!run_shell_command$).*"}
_HOOK_NAME = "afterword"
_SIGN_IN = (
    *("GEMINI_API_KEY", "GEMINI_DEFAULT_AUTH_TYPE", "GEMINI_CLI_CUSTOM_HEADERS", "GOOGLE_API_KEY"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_", "GOOGLE_GENAI_", "GOOGLE_GEMINI_", "GOOGLE_VERTEX_"),
)
_FOOTER = r"(?:\n(?:Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)*\Z"


class Gemini(Host):
    name = program = "gemini"
    title = "Gemini CLI"
    variables = ("GEMINI_CLI_HOME",)
    json_comments = True
    events = _EVENTS
    shell_tool = "run_shell_command"
    tool_actions = _TOOL_ACTIONS
    tool_matchers = _TOOL_MATCHERS
    takes_context_before_call = False
    context_limit = None  # the hand-over shares a reply with notes
    compacts_silently = True
    agent_variable = "GEMINI_CLI"
    taken_commands = ("memory",)
    provider_variables = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI")
    transcript_globs = ("tmp/*/chats/session-*.json*",)

    @property
    def folder(self) -> Path:
        return (folder_in("GEMINI_CLI_HOME") or Path.home()) / ".gemini"

    @property
    def mcp_file(self) -> Path:
        return self.hooks_file

    @property
    def _runtime_folders(self) -> tuple[Path, Path]:
        """Where it keeps sessions and memory: the second under the macOS sandbox."""
        return self.folder, self.folder.parent / ".cache" / ".gemini"

    def obstacles(self, cwd: Path) -> Iterable[Obstacle]:
        from afterword.hosts.gemini.settings import obstacles  # no hook should wait for the JSON editor

        return obstacles(self.folder, cwd, _HOOK_NAME)

    def model_variables(self) -> set[str]:
        own = file_start(self.folder / ".env") or file_start(Path.home() / ".env")
        names = {name for name in os.environ if name.startswith(_SIGN_IN)}
        return names - set(re.findall(r"(?m)^\s*(?:export )?(\w+) ?=", own))

    def past_transcripts(self) -> Iterable[Path]:
        return (path for folder in self._runtime_folders for path in folder.glob(self.transcript_globs[0]))

    def hook_entry(self, event: str, command: str) -> Settings:
        # It counts milliseconds, and shows the name where it would show the command.
        return super().hook_entry(event, command) | {"timeout": HOOK_SECONDS * 1000, "name": _HOOK_NAME}

    def allow_files(self) -> dict[Path, str]:
        """No rule for the vault: it opens a folder outside the project only for writing too."""
        matches = [
            *(f'mcpName = "{SERVER_NAME}"\ntoolName = "{tool}"' for tool in READING_TOOLS),
            *(
                f'toolName = "{self.shell_tool}"\ncommandPrefix = "afterword {name}"'
                for name in READING_COMMANDS
            ),
        ]
        rules = (f'[[rule]]\n{match}\ndecision = "allow"\npriority = 10\n' for match in matches)
        return {self.folder / "policies" / "afterword.toml": "\n".join([f"# {MARK_LINE}", *rules])}

    def command_file(self, name: str) -> Path:
        return self.folder / "commands" / f"{name}.toml"

    def command_texts(self, name: str, command: Command) -> dict[Path, str]:
        description, prompt = map(json.dumps, (command.description, command.text(f"/{name} {{{{args}}}}")))
        return {self.command_file(name): f"# {MARK_LINE}\ndescription = {description}\nprompt = {prompt}\n"}

    def typed(self, prompt: str) -> str:
        """Headless, it puts the start hook's context, our own brief, in front of the prompt."""
        return prompt.rpartition("</hook_context>")[2] if prompt.startswith("<hook_context>") else prompt

    def command_result(self, payload: Payload) -> tuple[str, int | None]:
        text = text_at(payload.get("tool_response"), "llmContent")
        text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        body, ending = text[:-400], text[-400:]
        footer = re.search(_FOOTER, ending)
        assert footer  # the pattern also matches an empty footer
        output = (body + ending[: footer.start()]).removeprefix("Output: ")
        if match := re.search(r"^Exit Code: (-?\d{1,9})$", footer[0], re.MULTILINE):
            return output, int(match[1])
        return output, 0 if footer[0] and "\nSignal: " not in footer[0] else None

    def tool_error(self, payload: Payload) -> str:
        response = payload.get("tool_response")
        return text_at(response.get("error"), "message") if isinstance(response, Mapping) else ""

    def last_words(self, payload: Payload) -> str:
        return text_at(payload, "prompt_response")

    def starts_subagent(self, event: HookEvent) -> bool:
        return event.action == "subagent" and bool(event.prompt)

    def context_output(self, event: HookEvent, context: str) -> Settings:
        if event.moment == "after_tool" and event.failed:
            # Of a failed tool the model hears only the error, which a denial replaces.
            return self.decision_output(event, "deny", f"{event.output}\n\n{context}")
        if event.moment != "subagent":
            return super().context_output(event, context)
        # The reply replaces all of the call's arguments.
        arguments = {**event.arguments, "prompt": f"{event.prompt}\n\n{context}"}
        return {"hookSpecificOutput": {"hookEventName": event.name, "tool_input": arguments}}

    def send_back_output(self, event: HookEvent, reason: str) -> Settings:
        return {"decision": "deny", "reason": reason}

    def decision_output(self, event: HookEvent, decision: str, reason: str) -> Settings:
        return {"decision": decision, "reason": reason}

    def summary_in(self, line: bytes) -> bytes | None:
        if line.startswith(b'{"$set":') and (start := line.find(b"<state_snapshot>")) >= 0:
            return line[start:].partition(b"</state_snapshot>")[0]
        return None

    def instructions(self, cwd: Path) -> list[str]:
        return [file_start(folder / "GEMINI.md") for folder in (self.folder, *up_to_repository(cwd))]

    def memory_folder(self, cwd: str) -> Path | None:
        for folder in self._runtime_folders:
            names = json_file(folder / "projects.json").get("projects")
            if isinstance(names, dict) and isinstance(name := names.get(cwd), str):
                return folder / "tmp" / name / "memory"
        return None
