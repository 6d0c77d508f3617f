"""Copilot CLI's event logs."""

import re
from collections.abc import Iterator

from afterword.hosts.copilot import HEADLESS, without_exit_code
from afterword.hosts.transcripts.answers import typed_answers
from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, string
from afterword.hosts.transcripts.tools import aliased_call, with_result
from afterword.hosts.transcripts.turn import Turn

_HOUSEKEEPING = (
    "read_bash write_bash stop_bash list_bash list_agents write_agent sql session_store_sql report_intent "
    "task_complete update_todo"
)
_ALIASES = {
    "view": "read",
    "rg": "grep",
    "create": "write",
    "str_replace_editor": "edit",
    "read_agent": "taskoutput",
    "store_memory": "memory",
    **dict.fromkeys(_HOUSEKEEPING.split(), "toolsearch"),
}
_HOOK_GUIDANCE = re.compile(r'\n\nTool "[^"\n]*" succeeded\. Additional guidance from postToolUse hooks:\n')
_REFUSALS = ("The user rejected this tool call", "Denied by user via preToolUse hook prompt")
_FEEDBACK = re.compile(r"User feedback: |The user provided the following feedback: ")
_ANSWER = "User responded: "
_PROMPT = "prompt"


class CopilotParser(Parser):
    """Reads the main agent's events. A subagent's are in the same file, and count only towards its origin."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.get("type") == "session.start" and "sessionId" in record(entry.get("data"))

    def parse(self, entry: Record) -> Iterator[Turn]:
        kind, data, cursor = entry.get("type"), record(entry.get("data")), self.cursor
        if entry.get("agentId") or data.get("parentToolCallId"):
            if kind == "tool.execution_start" and _call(data).origin == "external":
                cursor.host_state["subagent_went_outside"] = True
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            cursor.session_id = cursor.session_id or string(data, "sessionId")
            cursor.cwd = string(record(data.get("context")) or data, "cwd") or cursor.cwd
        elif kind == "user.message" and data.get("source") in (None, "user"):
            yield from self.unanswered()
            # Held, because whether a person typed it shows only in the system prompt that follows.
            self.begin_call(_PROMPT, Turn(role="user", text=string(data, "content")))
        elif kind == "system.message":
            cursor.headless = HEADLESS in string(data, "content")[:500]
        elif kind in ("assistant.turn_start", "assistant.message", "session.shutdown"):
            if held := self.end_call(_PROMPT):
                yield from self.prompt(held.text)
            yield Turn(role="assistant", text=string(data, "content"))
        elif kind == "tool.execution_start":
            self.begin_call(string(data, "toolCallId"), _call(data))
        elif kind == "tool.execution_complete" and (call := self.end_call(string(data, "toolCallId"))):
            yield from self._result(call, data)

    def unanswered(self) -> Iterator[Turn]:
        if held := self.end_call(_PROMPT):
            yield from self.prompt(held.text)
        yield from super().unanswered()

    def stayed_local(self) -> bool:
        return not self.cursor.host_state.get("subagent_went_outside")

    def _result(self, call: Turn, data: Record) -> Iterator[Turn]:
        error = string(record(data.get("error")), "message")
        if error.startswith(_REFUSALS):
            yield from self.refusal(call, "".join(_FEEDBACK.split(error, maxsplit=1)[1:]))
            return
        output = error or _HOOK_GUIDANCE.split(string(record(data.get("result")), "content"))[0]
        output, code = without_exit_code(output) if call.action == "shell" else (output, None)
        yield with_result(call, output, failed=data.get("success") is False, exit_code=code)
        if call.action == "ask" and output.startswith(_ANSWER):
            yield from self.remark(typed_answers(call, [output.removeprefix(_ANSWER)]))


def _call(data: Record) -> Turn:
    return aliased_call(string(data, "toolName"), data.get("arguments"), _ALIASES)


PARSER = CopilotParser
