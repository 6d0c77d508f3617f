"""Claude Code's transcripts, from version 1 on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, records, string, text_of, texts
from afterword.hosts.transcripts.tools import split_exit_code, tool_call, with_result
from afterword.hosts.transcripts.turn import Turn, clean
from afterword.text.machine import is_machine_turn

_REFUSAL = "The user doesn't want to proceed with this tool use."
_TASK_ID = re.compile(r"<task-id>(\w{1,100})</task-id>")


class ClaudeParser(Parser):
    """Reads `user` and `assistant` records. Injected notes are in records of other types."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.get("type") in ("user", "assistant") and "message" in entry

    def parse(self, entry: Record) -> Iterator[Turn]:
        kind = entry.get("type")
        attachment = record(entry.get("attachment"))
        if attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
            # What the person typed while the agent was working.
            if record(attachment.get("origin")).get("kind") in (None, "human"):
                yield from self._said(attachment.get("prompt"))
        elif kind in ("user", "assistant") and not self.is_repeat(string(entry, "uuid")):
            self._note_session(entry)
            content = record(entry.get("message")).get("content")
            if kind == "user":
                yield from self._user(entry, content)
            elif not entry.get("isApiErrorMessage"):
                yield from self._assistant(content)

    def subagent_file(self, agent_id: str) -> Path | None:
        name = f"agent-{agent_id}.jsonl"
        places = (self.path.with_suffix("") / "subagents" / name, self.path.parent / name)
        return next(filter(Path.is_file, places), None)

    def _note_session(self, entry: Record) -> None:
        cursor = self.cursor
        if not cursor.session_id:
            agent = string(entry, "agentId") if entry.get("isSidechain") else ""
            cursor.session_id = f"agent-{agent}" if agent else string(entry, "sessionId")
        cursor.cwd = string(entry, "cwd") or cursor.cwd
        # Editors drive Claude Code through its SDK too, but under an entry point of their own.
        cursor.headless = string(entry, "entrypoint").startswith("sdk") or bool(entry.get("isSidechain"))

    def _assistant(self, content: object) -> Iterator[Turn]:
        if text := text_of(content):
            yield Turn(role="assistant", text=text)
        for block in records(content):
            if block.get("type") == "tool_use":
                call = tool_call(string(block, "name"), block.get("input"))
                self.begin_call(string(block, "id"), self._with_tasks(call, record(block.get("input"))))
            elif block.get("type") in ("server_tool_use", "mcp_tool_use"):
                yield replace(tool_call(string(block, "name"), block.get("input")), origin="external")

    def _with_tasks(self, call: Turn, given: Record) -> Turn:
        """The task tools change one item a call, so the list is kept here."""
        tasks: list[list[str]] = self.cursor.host_state.setdefault("tasks", [])
        number = str(given.get("taskId"))[:9]
        if call.tool == "TaskCreate":
            tasks.append([clean(string(given, "subject"), 500), "pending"])
        elif call.tool == "TaskUpdate" and number.isdecimal() and 0 < int(number) <= len(tasks):
            task = tasks[int(number) - 1]
            task[:] = clean(string(given, "subject"), 500) or task[0], string(given, "status") or task[1]
        else:
            return call
        return replace(call, todos=tuple((text, state) for text, state in tasks if state != "deleted"))

    def _user(self, entry: Record, content: object) -> Iterator[Turn]:
        for block in records(content):
            if block.get("type") == "tool_result" and (call := self.end_call(string(block, "tool_use_id"))):
                yield from self._result(call, block, record(entry.get("toolUseResult")))
        text = text_of(content)
        task = _TASK_ID.search(text) if text.startswith("<task-notification>") else None
        if task and self.subagent_file(task[1]):
            yield replace(with_result(tool_call("Agent", None), text), command=task[1])
        elif not (
            entry.get("isMeta") or entry.get("isCompactSummary") or entry.get("promptSource") == "system"
        ):
            yield from self._said(content)

    def _said(self, content: object) -> Iterator[Turn]:
        if typed := [text for text in texts(content) if not is_machine_turn(text)]:
            yield from self.prompt("\n".join(typed))

    def _result(self, call: Turn, block: Record, details: Record) -> Iterator[Turn]:
        output, failed, code = text_of(block.get("content")), bool(block.get("is_error")), None
        if failed and output.startswith(_REFUSAL):
            yield with_result(call, "The user refused this call.", failed=True)
            if reason := output.partition("the user said:\n")[2]:
                yield Turn(role="user", text=reason, origin="agent" if self.cursor.headless else "user")
            return
        if call.action == "shell":
            output, code = split_exit_code(output) if failed else (output, 0)
        elif call.action == "subagent":
            call = replace(call, command=string(details, "agentId"))
        yield with_result(call, output, failed=failed, exit_code=code)


PARSER = ClaudeParser
