"""pi's session files. A branch that the person left stays in the file, and counts as rewound."""

import re
from collections.abc import Iterator
from dataclasses import replace

from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, records, string, text_of, texts, utc
from afterword.hosts.transcripts.tools import aliased_call, with_result
from afterword.hosts.transcripts.turn import Turn
from afterword.text.machine import without_added_blocks

_ALIASES = {"find": "glob"}
_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})")
_SKILL = re.compile(r'\A<skill name="[^"]*" location="[^"]*">.*?\n</skill>\s*', re.DOTALL)


class PiParser(Parser):
    """Reads `message` records. What extensions add is in records of other types."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.get("type") == "session" and {"id", "cwd"} <= entry.keys()

    def parse(self, entry: Record) -> Iterator[Turn]:
        kind, cursor = entry.get("type"), self.cursor
        if "parentId" in entry:
            ids, role = (
                (string(entry, "id"), string(entry, "parentId")),
                record(entry.get("message")).get("role"),
            )
            self.follow_tree(*ids, is_prompt=role == "user", is_message=kind == "message")
        if kind == "session":
            cursor.session_id, cursor.cwd = string(entry, "id"), string(entry, "cwd")
            if string(entry, "parentSession"):
                cursor.host_state["forked"] = utc(string(entry, "timestamp"))
        elif kind == "custom" and entry.get("customType") == "afterword":
            cursor.headless = bool(record(entry.get("data")).get("headless"))
        elif kind == "message" and utc(string(entry, "timestamp")) >= cursor.host_state.get("forked", ""):
            # A fork begins with copies of its parent's records, which keep their times.
            yield from self._message(record(entry.get("message")))

    def _message(self, message: Record) -> Iterator[Turn]:
        role, content = message.get("role"), message.get("content")
        if role == "user":
            yield from self.prompt(_SKILL.sub("", text_of(content)))
        elif role == "assistant":
            yield Turn(role="assistant", text=text_of(content))
            for block in records(content):
                if block.get("type") == "toolCall":
                    call = aliased_call(string(block, "name"), _arguments(block), _ALIASES)
                    self.begin_call(string(block, "id"), call)
        elif role == "toolResult" and (called := self.end_call(string(message, "toolCallId"))):
            yield _finished(called, "\n".join(texts(content)), failed=bool(message.get("isError")))
        elif role == "bashExecution" and not message.get("excludeFromContext"):
            ran = replace(aliased_call("bash", {"command": string(message, "command")}, {}), tool="!")
            yield with_result(ran, string(message, "output"), exit_code=message.get("exitCode"))


def _arguments(block: Record) -> Record:
    given = record(block.get("arguments"))
    changes = [string(edit, "newText") for edit in records(given.get("edits"))]
    return given | {"new_string": "\n".join(changes)} if changes else given


def _finished(call: Turn, output: str, *, failed: bool) -> Turn:
    if call.action != "shell":
        return with_result(call, output, failed=failed)
    before, _, last_line = without_added_blocks(output).rstrip().rpartition("\n")
    if failed and (match := _EXIT_CODE.fullmatch(last_line)):
        return with_result(call, before, exit_code=int(match[1]))
    return with_result(call, output, failed=failed, exit_code=None if failed else 0)


PARSER = PiParser
