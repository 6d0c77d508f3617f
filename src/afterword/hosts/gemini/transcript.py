"""Gemini CLI's chat logs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from afterword.hosts.transcripts.answers import refused, typed_answers
from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, records, string, text_of, texts
from afterword.hosts.transcripts.tools import split_exit_code, tool_call, with_result
from afterword.hosts.transcripts.turn import Turn
from afterword.text.machine import without_added_blocks

_WRAPPING = re.compile(
    r"^(?:</?untrusted_context>|Process Group PGID: .*|(?:Error|Signal|Background PIDs): \(none\))$\n?", re.M
)
_DENIED = "[Operation Cancelled] Reason: User denied"
_ATTACHED_FILES = "--- Content from referenced files ---"


class GeminiParser(Parser):
    """Reads an update log, in which a message is written again each time that it gains a part."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return "projectHash" in entry or entry.get("type") == "gemini"

    def parse(self, entry: Record) -> Iterator[Turn]:
        if "sessionId" in entry and not self.cursor.session_id:
            self.cursor.session_id = string(entry, "sessionId")
            self.cursor.headless = entry.get("kind") == "subagent"
            self.cursor.cwd = self._project_root()
        if rewound := string(entry, "$rewindTo"):
            self.rewind(rewound)
        elif entry.get("type") == "user":
            yield from self._user(entry)
        elif entry.get("type") == "gemini":
            text = text_of(entry.get("content"))
            if text and not self.is_repeat(string(entry, "id")):
                yield Turn(role="assistant", text=text)
            for call in records(entry.get("toolCalls")):
                if call.get("result") and not self.is_repeat(string(call, "id")):
                    yield from self._result(_tool_turn(call))

    def subagent_file(self, agent_id: str) -> Path | None:
        return next(self.path.parent.glob(f"*/{agent_id}.json*"), None)

    def _user(self, entry: Record) -> Iterator[Turn]:
        parts = texts(entry.get("displayContent") or entry.get("content"))
        if not parts or self.is_repeat(string(entry, "id")):
            return
        # The one sign of a headless run: the start hook's text is put in front of the prompt.
        if parts[0].startswith("<hook_context>") and parts[0].rpartition("</hook_context>")[2].strip():
            self.cursor.headless = True
        self.note_prompt(string(entry, "id"))
        yield from self.prompt("\n".join(parts).partition(_ATTACHED_FILES)[0])

    def _result(self, call: Turn) -> Iterator[Turn]:
        if call.failed and call.text.startswith(_DENIED):
            yield refused(call)
        elif call.tool == "exit_plan_mode" and call.text.startswith("Plan rejected."):
            yield refused(call)
            feedback = call.text.partition("User feedback: ")[2]
            yield from self.remark(feedback.rpartition("\n\nThe plan is stored at:")[0])
        else:
            yield call
            if call.action == "ask":
                answers = record(record(without_added_blocks(call.text)).get("answers"))
                yield from self.remark(typed_answers(call, answers.values()))

    def _project_root(self) -> str:
        with suppress(OSError):
            return (self.path.parent.parent / ".project_root").read_text("utf-8", "replace").strip()
        return ""


def _tool_turn(call: Record) -> Turn:
    turn = tool_call(string(call, "name"), call.get("args"))
    responses = [
        record(record(part.get("functionResponse")).get("response")) for part in records(call["result"])
    ]
    output = _WRAPPING.sub("", "\n".join(string(response, "output", "error") for response in responses))
    failed, code = call.get("status") in ("error", "cancelled"), None
    if turn.action == "shell" and not failed:
        output, code = split_exit_code(output.removeprefix("Output: "))
        code = code or 0
    elif turn.action == "subagent" or "agentId" in call:
        turn = replace(turn, action="subagent", command=string(call, "agentId"))
    return with_result(turn, output, failed=failed, exit_code=code)


PARSER = GeminiParser
