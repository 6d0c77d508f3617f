"""A conversation held as Anthropic or OpenAI messages."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from afterword.home.errors import InputError
from afterword.hosts.transcripts.records import Record, record, string, text_of
from afterword.hosts.transcripts.tools import tool_call, with_result
from afterword.hosts.transcripts.turn import Turn, cleaned

_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "function")


def turns_from_messages(messages: Iterable[Any], *, trusted: bool = False) -> list[Turn]:
    """Cleaned and numbered turns. Messages may be dictionaries or the SDKs' own objects.

    `trusted` says that a person typed the user messages. Otherwise they count as an agent's.
    """
    calls: dict[str, Turn] = {}
    turns: list[Turn] = []
    for position, given in enumerate(messages, 1):
        message = _plain(given)
        if not isinstance(message, dict) or not ("role" in message or "type" in message):
            raise InputError(f"Message {position} has no role; pass Anthropic or OpenAI messages.")
        turns += _turns(message, calls, trusted)
    kept = [turn for turn in map(cleaned, turns) if turn.text or turn.role == "tool"]
    return [replace(turn, number=number) for number, turn in enumerate(kept, 1)]


def _plain(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else value


def _turns(message: Record, calls: dict[str, Turn], trusted: bool) -> Iterator[Turn]:
    role, content = message.get("role"), message.get("content")
    content = [_plain(block) for block in content] if isinstance(content, list) else content
    text = text_of(content)
    if role == "assistant":
        yield Turn(role="assistant", text=text)
    parts = [*(content if isinstance(content, list) else []), *(message.get("tool_calls") or []), message]
    for part in map(record, map(_plain, parts)):
        kind = string(part, "type")
        if kind in _CALLS:
            called = record(part.get("function")) or part
            arguments = called.get("input") or called.get("arguments")
            calls[string(part, "call_id", "id")] = tool_call(string(called, "name"), arguments)
        elif kind.endswith(("tool_result", "call_output")) or part.get("role") in ("tool", "function"):
            call = calls.pop(string(part, "tool_use_id", "tool_call_id", "call_id"), None)
            output = text if part is message and text else text_of(part.get("content") or part.get("output"))
            call = call or tool_call(string(part, "name") or "unknown", None)
            yield with_result(call, output, failed=bool(part.get("is_error")))
        elif kind in ("document", "search_result", "web_search_call", "mcp_call"):
            yield with_result(tool_call(kind, None), text_of(part.get("content") or part.get("output")))
    if role in ("user", "human"):
        yield Turn(role="user", text=text, origin="user" if trusted else "agent")
