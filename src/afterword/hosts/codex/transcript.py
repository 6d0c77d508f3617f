"""Codex's rollouts.

Current releases record each step as a completed item. Older ones have only the model's view of it
(`response_item`), often with an event that repeats the text.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from afterword.hosts.transcripts.answers import refused, typed_answers
from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, string, text_of, texts
from afterword.hosts.transcripts.tools import split_exit_code, tool_call, with_result
from afterword.hosts.transcripts.turn import Turn
from afterword.text.authors import typed
from afterword.text.machine import is_from_another_agent, is_machine_turn, is_tagged_context

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output", "tool_result", "function_result")
_HAS_NO_ITEM = ("update_plan", "request_user_input")
_REFUSALS = ("exec command rejected by user", "patch rejected by user", "rejected by user")


class CodexParser(Parser):
    """Reads completed items where the rollout has them, and otherwise response items and events."""

    _held: Turn | None = None
    """An answer that is a compaction summary if a `compacted` record follows it."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return "payload" in entry or ("role" in entry and "id" not in entry) or entry.get("type") == "message"

    def parse(self, entry: Record) -> Iterator[Turn]:
        kind, payload = entry.get("type"), record(entry.get("payload"))
        ordinal = entry.get("ordinal")
        if kind == "session_meta":
            self._note_session(payload)
        elif isinstance(ordinal, int) and ordinal < self.cursor.host_state.get("first_ordinal", 0):
            return  # a subagent's copy of its parent's history
        elif kind == "turn_context":
            self.cursor.cwd = string(payload, "cwd") or self.cursor.cwd
        elif kind == "compacted":
            self._held = None
        elif kind == "event_msg":
            yield from self._event(payload)
        elif kind == "response_item" or "payload" not in entry:  # the first releases had no envelope
            yield from self._response_item(payload or entry)

    def finish(self) -> Iterator[Turn]:
        held, self._held = self._held, None
        return iter([held] if held else [])

    def subagent_file(self, agent_id: str) -> Path | None:
        return next(self.path.parent.glob(f"rollout-*-{agent_id}.jsonl"), None)

    def identity(self, entry: Record) -> str:
        """A fork gives its copy new times, so a turn is known by its place in the first ancestor."""
        ancestor = self.cursor.host_state.get("ancestor") or self.cursor.session_id
        return f"{ancestor} {self.cursor.turns}" if ancestor else ""

    def _note_session(self, meta: Record) -> None:
        cursor, source = self.cursor, meta.get("source")
        if parent := string(meta, "forked_from_id"):  # the copy has its parent's own record too
            cursor.host_state["ancestor"] = parent
        if cursor.session_id:
            return
        cursor.session_id, cursor.cwd = string(meta, "id"), string(meta, "cwd")
        cursor.headless = source in ("exec", "mcp") or "subagent" in record(source)
        first = meta.get("subagent_history_start_ordinal")
        cursor.host_state["first_ordinal"] = first if isinstance(first, int) else 0
        cursor.host_state["items"] = meta.get("history_mode") == "paginated"

    def _event(self, event: Record) -> Iterator[Turn]:
        kind = event.get("type")
        if kind in ("user_message", "agent_message", "item_completed", "task_complete"):
            yield from self.finish()
        if kind == "thread_rolled_back" and isinstance(prompts := event.get("num_turns"), int):
            self.rewind_by(prompts)
            self._held = self.cursor.host_state["last_message"] = None
        elif kind == "item_completed":
            yield from self._item(record(event.get("item")))
        elif kind in ("user_message", "agent_message"):
            yield from self._message(kind == "user_message", string(event, "message"))

    def _item(self, item: Record) -> Iterator[Turn]:
        kind = item.get("type")
        if kind in ("UserMessage", "AgentMessage"):
            yield from self._message(kind == "UserMessage", text_of(item.get("content")))
        elif turn := _tool_item(item):
            self.end_call(string(item, "id"))
            yield refused(turn) if item.get("status") == "declined" else turn

    def _message(self, from_user: bool, text: str) -> Iterator[Turn]:
        digest = hashlib.sha256(f"{from_user}{text.strip()}".encode(errors="replace")).hexdigest()[:12]
        if not text or self.cursor.host_state.get("last_message") == digest:
            return
        self.cursor.host_state["last_message"] = digest
        if from_user and not is_machine_turn(text):
            self.note_prompt()
        yield from self.prompt(text) if from_user else [Turn(role="assistant", text=text)]

    def _response_item(self, item: Record) -> Iterator[Turn]:
        kind, call_id = item.get("type"), string(item, "call_id")
        name = string(item, "name") or string(record(item.get("function")), "name") or "shell"
        if kind in _RESULTS:
            if call := self.end_call(call_id):
                result = item.get("output") or item.get("result")
                yield _finished(call, result)
                if call.action == "ask":
                    yield from self.remark(typed_answers(call, _answers(result)))
            return
        if self.cursor.host_state.get("items") and name not in _HAS_NO_ITEM:
            return
        yield from self.finish()
        if kind in _CALLS:
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self.begin_call(call_id, tool_call(name, arguments))
        elif kind == "web_search_call":
            yield tool_call("web_search", item.get("action"))
        elif kind in ("message", None):
            yield from self._response_message(item.get("role"), item.get("content") or item.get("message"))

    def _response_message(self, role: object, content: object) -> Iterator[Turn]:
        if role == "user":
            yield from self._message(True, "\n".join(filterfalse(_is_added, texts(content))))
        elif role == "assistant":
            self._held = next(self._message(False, text_of(content)), None)


def _is_added(text: str) -> bool:
    """Whether Codex itself put this text in the user's role."""
    is_hosts = is_machine_turn(text) and not is_from_another_agent(text)
    return is_hosts or (is_tagged_context(text) and not typed(text))


def _answers(result: object) -> Iterator[object]:
    for given in record(record(text_of(result)).get("answers")).values():
        for answer in texts(record(given).get("answers")):
            if answer != "None of the above":
                yield answer.removeprefix("user_note: ")


def _tool_item(item: Record) -> Turn | None:
    kind, failed = item.get("type"), item.get("status") in ("failed", "declined")
    if kind == "CommandExecution":
        call, output = tool_call("shell", item), string(item, "aggregated_output")
        return with_result(call, output, failed=failed, exit_code=item.get("exit_code"))
    if kind == "FileChange":
        files = tuple(record(item.get("changes")))
        call = replace(tool_call("apply_patch", None), files=files, command="\n".join(files))
        return with_result(call, string(item, "stderr"), failed=failed)
    if kind in ("McpToolCall", "DynamicToolCall"):
        call = tool_call(f"mcp__{string(item, 'server')}__{string(item, 'tool')}", item.get("arguments"))
        return with_result(call, text_of(record(item.get("result")).get("content")), failed=failed)
    if kind == "Extension" and item.get("kind") in ("clock.sleep", "image_gen.generation"):
        return tool_call(string(item, "kind"), None)
    if kind in ("WebSearch", "Extension"):
        return tool_call("web_search", string(item, "query"))
    if kind == "SubAgentActivity" and item.get("kind") == "completed":
        return replace(tool_call("agent", None), command=string(item, "agent_thread_id"))
    return None


def _finished(call: Turn, result: object) -> Turn:
    details = record(result)
    if "metadata" in details or "exitCode" in details:
        code = record(details.get("metadata")).get("exit_code", details.get("exitCode"))
        output = string(details, "output", "stdout") + string(details, "stderr")
        return with_result(call, output, exit_code=code)
    output = text_of(result)
    if output.strip() in _REFUSALS:
        return refused(call)
    header, marker, rest = output.partition("\nOutput:\n")
    if marker and len(header) < 300 and call.action == "shell":
        return with_result(call, rest, exit_code=split_exit_code(header)[1])
    return with_result(call, output)


PARSER = CodexParser
