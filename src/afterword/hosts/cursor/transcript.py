"""Cursor's agent transcripts. They have calls without results, and neither ids nor a working folder."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from pathlib import Path

from afterword.hosts.transcripts.parser import Parser
from afterword.hosts.transcripts.records import Record, record, records, string, text_of, utc
from afterword.hosts.transcripts.tools import aliased_call
from afterword.hosts.transcripts.turn import Turn

_ALIASES = {
    **dict.fromkeys(("StrReplace", "Delete", "EditNotebook"), "edit"),
    **dict.fromkeys(("ReadFile", "ReadLints", "SemanticSearch", "rg"), "read"),
    **dict.fromkeys(("AskQuestion", "SwitchMode", "CreatePlan", "Await"), "toolsearch"),
    "ApplyPatch": "apply_patch",
}
_STAMP = re.compile(r"<timestamp>\w+, ([^<(]{1,40}) \(UTC(?:([+-]\d\d?)(?::(\d\d))?)?\)</timestamp>")


class CursorParser(Parser):
    """Reads records of a role and a message."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        return "type" not in entry and "role" in entry and "content" in record(entry.get("message"))

    @staticmethod
    def time_of(entry: Record) -> str:
        """A prompt may open with the local time, to the minute."""
        if entry.get("role") == "user" and (match := _STAMP.search(_text(entry))):
            with suppress(ValueError):
                hours = match[2] or "+0"
                zone = timezone(timedelta(hours=int(hours), minutes=int(hours[0] + (match[3] or "0"))))
                moment = datetime.strptime(match[1], "%b %d, %Y, %I:%M %p").replace(tzinfo=zone)
                return utc(moment.isoformat())
        return ""

    def parse(self, entry: Record) -> Iterator[Turn]:
        if not self.cursor.session_id:
            self.cursor.session_id, self.cursor.cwd = self.path.stem, workspace_of(self.path)
            self.cursor.headless = self.path.parent.name == "subagents"
        text = _text(entry)
        if entry.get("role") == "user":
            _, found, query = text.rpartition("<user_query>")
            yield from self.prompt(query.partition("</user_query>")[0] if found else _STAMP.sub("", text))
        elif entry.get("role") == "assistant":
            yield Turn(role="assistant", text=text.replace("[REDACTED]", ""))  # it stands for thoughts
            blocks = records(record(entry.get("message")).get("content"))
            yield from (_call(block) for block in blocks if block.get("type") == "tool_use")


def workspace_of(transcript: Path) -> str:
    """The folder in which a session worked, or "" if no one folder on the disk makes its project's name."""
    holder = next((folder for folder in transcript.parents if folder.name == "agent-transcripts"), None)
    return _folder_named(holder.parent.name) if holder else ""


@lru_cache(maxsize=256)
def _folder_named(slug: str) -> str:
    found = list(_folders_like(_slug(slug), Path("/")))
    return str(found[0]) if len(found) == 1 else ""


def _folders_like(rest: str, folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for child in folder.iterdir():
            name = _slug(child.name)
            if name and f"{rest}-".startswith(f"{name}-") and child.is_dir():
                yield from [child] if name == rest else _folders_like(rest[len(name) + 1 :], child)


def _slug(name: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", name).strip("-")


def _text(entry: Record) -> str:
    return text_of(record(entry.get("message")).get("content"))


def _call(block: Record) -> Turn:
    name, given = string(block, "name"), block.get("input")
    if name == "CallMcpTool":
        call = record(given)
        name = f"mcp__{string(call, 'server').removeprefix('user-')}__{string(call, 'toolName')}"
        given = call.get("arguments")
    return aliased_call(name, given, _ALIASES)


PARSER = CursorParser
