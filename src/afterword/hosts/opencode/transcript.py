"""OpenCode's sessions, from its database or from the JSON of `opencode export`."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from afterword.hosts.opencode import database
from afterword.hosts.transcripts.answers import typed_answers
from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, records, string, texts, utc
from afterword.hosts.transcripts.tools import aliased_call, with_result
from afterword.hosts.transcripts.turn import Turn

_ALIASES = {"list": "ls", "patch": "apply_patch", "question": "ask_user", "invalid": "toolsearch"}
_REFUSAL = "The user rejected permission to use this specific tool call"
_HEADLESS = "afterword: headless"
"""What our plugin adds to a prompt that nobody typed."""
_LATEST_TIME = 1e14


class OpenCodeParser(Parser):
    """Reads a record for the session, then one for each message with all its parts."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return "messages" in entry and string(record(entry.get("info")), "id").startswith("ses_")

    @staticmethod
    def sessions_in(file: Path) -> list[Path]:
        return [file / name for name in database.session_ids(file)]

    def stored_records(self, *, final: bool) -> Iterator[Record]:
        file, session, state = self.path.parent, self.path.name, self.cursor.host_state
        if not self.cursor.session_id:
            yield database.session_record(file, session)
        elif database.session_record(file, session):  # deleting a whole session takes nothing back
            self.rewind(*database.deleted(file, [name for names, _ in self.cursor.prompts for name in names]))
        created, name = state.get("after", (0, ""))
        for place, message in database.messages(file, session, (created, name), unfinished=final):
            state["after"] = list(place)
            yield message

    @staticmethod
    def time_of(entry: Record) -> str:
        created = _created(entry)
        return utc(datetime.fromtimestamp(created / 1000, UTC).isoformat()) if created else ""

    def parse(self, entry: Record) -> Iterator[Turn]:
        info, parts = record(entry.get("info")), records(entry.get("parts"))
        if self.recognises(entry):
            self._note_session(info, _created(entry))
        elif _created(entry) < self.cursor.host_state.get("created", 0):
            return  # a fork begins with copies of its parent's messages, which keep their times
        elif info.get("role") == "user":
            is_marked = any(part.get("ignored") and part.get("text") == _HEADLESS for part in parts)
            self.cursor.headless = is_marked or self.cursor.host_state.get("began_headless", False)
            if text := "\n".join(filter(None, map(_own_text, parts))):
                self.note_prompt(string(info, "id"))
                yield from self.prompt(text)
        elif not info.get("summary"):
            for part in parts:
                yield from self._part(part)

    def subagent_file(self, agent_id: str) -> Path | None:
        file = self.path.parent
        return file / agent_id if file.is_file() and database.session_record(file, agent_id) else None

    def _note_session(self, info: Record, created: float) -> None:
        cursor = self.cursor
        cursor.session_id, cursor.cwd = string(info, "id"), string(info, "directory")
        cursor.host_state["created"] = created
        # `opencode run` forbids questions in a session that it begins.
        rules = [(rule.get("permission"), rule.get("action")) for rule in records(info.get("permission"))]
        cursor.headless = bool(info.get("parentID")) or ("question", "deny") in rules
        cursor.host_state["began_headless"] = cursor.headless

    def _part(self, part: Record) -> Iterator[Turn]:
        if text := _own_text(part):
            yield Turn(role="assistant", text=text)
        if part.get("type") != "tool":
            return
        state = record(part.get("state"))
        call = aliased_call(string(part, "tool"), state.get("input"), _ALIASES)
        details, output = record(state.get("metadata")), string(state, "output", "error")
        failed = state.get("status") == "error"
        if failed and output.startswith(_REFUSAL):
            yield from self.refusal(call, output.partition("with the following feedback: ")[2])
            return
        if call.action == "subagent":
            call = replace(call, command=string(details, "sessionId"))
        yield with_result(call, output, failed=failed, exit_code=details.get("exit"))
        if call.action == "ask" and isinstance(answers := details.get("answers"), list):
            yield from self.remark(typed_answers(call, (text for picks in answers for text in texts(picks))))


def _own_text(part: Record) -> str:
    """Synthetic text is what OpenCode or a plugin added, such as an attached file or our notes."""
    is_added = part.get("synthetic") or part.get("ignored")
    return string(part, "text") if part.get("type") == "text" and not is_added else ""


def _created(entry: Record) -> float:
    created = record(record(entry.get("info")).get("time")).get("created")
    return created if isinstance(created, int | float) and 0 < created < _LATEST_TIME else 0


PARSER = OpenCodeParser
