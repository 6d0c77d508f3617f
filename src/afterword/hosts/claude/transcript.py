"""Claude Code's transcripts, from version 1 on."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from afterword.hosts.transcripts.answers import refused, typed_answers
from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, records, string, text_of, texts
from afterword.hosts.transcripts.tools import split_exit_code, tool_call, with_result
from afterword.hosts.transcripts.turn import Turn, clean
from afterword.text.machine import is_from_another_agent, is_machine_turn

_REFUSALS = (
    "The user doesn't want to proceed with this tool use.",
    "The user doesn't want to take this action right now.",
    "Permission for this tool use was denied.",
)
_NO_REASON = "The user wants to clarify these questions."
_COMMAND = re.compile(r"<command-name>(/?[^<\s]{1,200})</command-name>")
_SETTING_COMMANDS = (
    "add-dir cd color config effort export fast ide mcp model permissions plugin rename resume theme"
)
_ANSWER = re.compile(r'"="(.{1,20000}?)"(?=, "|\. [A-Z]| notes: | selected preview:|\.?$)', re.DOTALL)
_FROM_AGENTS = ("peer", "channel", "coordinator")
_TASK_ID = re.compile(r"<task-id>(\w{1,100})</task-id>")


class ClaudeParser(Parser):
    """Reads `user` and `assistant` records. Injected notes are in records of other types."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.get("type") in ("user", "assistant") and "message" in entry

    def parse(self, entry: Record) -> Iterator[Turn]:
        if entry.get("type") in ("user", "assistant") and self.is_repeat(string(entry, "uuid")):
            return
        if "parentUuid" in entry and not entry.get("isSidechain"):
            is_message = entry.get("type") in ("user", "assistant") and not entry.get("isMeta")
            ids = string(entry, "uuid"), string(entry, "parentUuid")
            self.follow_tree(*ids, is_prompt=_is_prompt(entry), is_message=is_message)
        yield from self._turns(entry)

    def _turns(self, entry: Record) -> Iterator[Turn]:
        kind, attachment = entry.get("type"), record(entry.get("attachment"))
        if attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt":
            # What came in while the agent was working.
            yield from self._said(attachment, attachment.get("prompt"))
        elif kind in ("user", "assistant"):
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
        elif not entry.get("isCompactSummary"):
            yield from self._said(entry, content)

    def _said(self, entry: Record, content: object) -> Iterator[Turn]:
        text, sender = text_of(content), record(entry.get("origin")).get("kind")
        if sender in _FROM_AGENTS or is_from_another_agent(text):
            yield self.message_from_agent(text)
        elif entry.get("isMeta") or entry.get("promptSource") == "system" or sender not in (None, "human"):
            return
        elif typed := [text for text in texts(content) if not is_machine_turn(text)]:
            yield from self.prompt("\n".join(typed))
        elif text.lstrip().startswith("<command-") and (command := _COMMAND.search(text)):
            words = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
            if words.strip() and command[1].lstrip("/") not in _SETTING_COMMANDS.split():
                yield from self.prompt(words, command[1])

    def _result(self, call: Turn, block: Record, details: Record) -> Iterator[Turn]:
        output, failed, code = text_of(block.get("content")), bool(block.get("is_error")), None
        if failed and output.startswith(_REFUSALS):
            yield refused(call)
            reason = output.partition("he user said:\n")[2]
            yield from self.remark("" if reason.startswith(_NO_REASON) else reason)
            return
        if call.action == "shell":
            output, code = split_exit_code(output) if failed else (output, 0)
        elif call.action == "subagent":
            call = replace(call, command=string(details, "agentId"))
        yield with_result(call, output, failed=failed, exit_code=code)
        if call.action == "ask" and not failed:
            yield from self.remark(typed_answers(call, _answers(output, details)))


def _is_prompt(entry: Record) -> bool:
    """Whether a person sent this record, with words of their own or as a slash command."""
    if entry.get("type") != "user" or entry.get("isMeta") or entry.get("isCompactSummary"):
        return False
    content = record(entry.get("message")).get("content")
    is_result = any(block.get("type") == "tool_result" for block in records(content))
    text = text_of(content)
    return not is_result and (text.startswith("<command-message>") or not is_machine_turn(text))


def _answers(output: str, details: Record) -> list[object]:
    notes = (record(added).get("notes") for added in record(details.get("annotations")).values())
    return [
        *(record(details.get("answers")).values() or _ANSWER.findall(output)),
        *notes,
        details.get("response"),
    ]


PARSER = ClaudeParser
