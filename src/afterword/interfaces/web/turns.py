"""Archived turns as the pages show them and link to them."""

import json
import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from afterword.hosts.transcripts import Turn
from afterword.recall.moments.sentinel.output import readable_lines, telling_line
from afterword.store.recall_log import Entry
from afterword.text.plain import one_line

TURNS_A_PAGE = 200
_COMPARED = 120


@dataclass(frozen=True)
class Call:
    """A tool turn in words: one line for what it did, its whole input, and what went wrong."""

    summary: str
    arguments: list[tuple[str, str]]
    error: str


def turn_address(session: str, turn: int) -> str:
    """Where one turn of a session is shown."""
    return f"/sessions/{quote(session)}?page={(turn - 1) // TURNS_A_PAGE + 1}#turn-{turn}"


def call_of(turn: Turn, folder: str) -> Call:
    """A tool turn, with paths shown from the session's folder."""
    arguments = _arguments(turn)
    named = dict(arguments)
    subject = named.get("description") or named.get("pattern") or named.get("query") or named.get("subject")
    summary = subject or ", ".join(turn.files) or next(iter(named.values()), "")
    if turn.todos:
        summary = f"{sum(status == 'completed' for _, status in turn.todos)} of {len(turn.todos)} done"
    summary = one_line(summary.replace(folder + os.sep, "") if folder else summary, 160)
    error = (telling_line(readable_lines(turn.text)) or turn.text) if turn.failed else ""
    return Call(summary, [pair for pair in arguments if pair[1] != summary], one_line(error, 200))


def turn_of(entry: Entry, turns: Iterable[Turn]) -> int:
    """The turn at which a moment was logged: one with its text if there is any, and the nearest in time."""
    wanted = one_line(entry.query.strip().partition("\n")[0])[:_COMPARED]
    is_prompt = entry.moment == "prompt"

    def distance(turn: Turn) -> tuple[bool, float]:
        text = turn.text if is_prompt else " ".join([turn.tool, turn.command])
        has_text = bool(wanted) and (turn.role == "user") == is_prompt and wanted in " ".join(text.split())
        return not has_text, abs(
            datetime.fromisoformat(turn.time).timestamp() - entry.time
        ) if turn.time else math.inf

    return min(turns, key=distance, default=Turn(role="user", text="", number=1)).number


def _arguments(turn: Turn) -> list[tuple[str, str]]:
    try:
        given = json.loads(turn.command) if turn.action != "shell" else None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        return [("", turn.command)] if turn.command else []
    return [
        (name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1))
        for name, value in given.items()
    ]
