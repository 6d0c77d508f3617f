"""Tool calls and results in the three shapes of history: Anthropic's, and OpenAI's chat and Responses."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from afterword.home.errors import InputError
from afterword.hosts.transcripts.records import record, records, string, text_of
from afterword.models.llm import estimate_tokens

Message = dict[str, Any]

_PER_MESSAGE = 4
_PER_IMAGE = 1_600
_ENCODED_PER_TOKEN = 50
"""A rough rate for PDF and audio data, whose cost only the provider knows."""


@dataclass(frozen=True)
class Call:
    """A request for a tool."""

    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Result:
    """A tool's answer, which stands in `holder[field]`."""

    call_id: str
    holder: Message
    field: str

    @property
    def text(self) -> str:
        """The result's text, without any images."""
        return text_of(self.holder.get(self.field))


def copied(messages: Iterable[Any]) -> list[Message]:
    """Plain dictionaries that share nothing with the caller's, which may be the SDKs' own objects."""
    plain = [_plain(message) for message in messages]
    for position, message in enumerate(plain, 1):
        if not isinstance(message, dict) or not (string(message, "role") or string(message, "type")):
            raise InputError(f"Message {position} has no role; pass Anthropic or OpenAI messages.")
    return plain


def calls_in(message: Message) -> Iterator[Call]:
    """The calls that a message makes."""
    legacy = [message["function_call"]] if isinstance(message.get("function_call"), dict) else []
    blocks = [
        block for block in records(message.get("content")) if string(block, "type").endswith("tool_use")
    ]
    items = [message] if string(message, "type").endswith("_call") and "call_id" in message else []
    for part in (*blocks, *records(message.get("tool_calls")), *legacy, *items):
        called = record(part.get("function")) or record(part.get("custom")) or part
        given = called.get("input") or called.get("arguments")
        arguments = record(given) or ({"input": given} if isinstance(given, str) and given != "{}" else {})
        yield Call(string(part, "call_id", "id", "name"), string(called, "name", "type"), arguments)


def results_in(message: Message) -> Iterator[Result]:
    """The results of the caller's own tools. A server's are signed or encrypted, and cannot be changed."""
    if message.get("role") in ("tool", "function"):
        yield Result(string(message, "tool_call_id", "name"), message, "content")
    elif message.get("type") in ("function_call_output", "custom_tool_call_output"):
        yield Result(string(message, "call_id"), message, "output")
    for block in records(message.get("content")):
        if block.get("type") == "tool_result":
            yield Result(string(block, "tool_use_id"), block, "content")


def is_instruction(message: Message) -> bool:
    """Whether this is a system prompt, which is always kept, unless it was meant for one turn only."""
    return message.get("role") in ("system", "developer") and message.get("clear_at") != "next_user_message"


def without_thinking(messages: Iterable[Message]) -> list[Message]:
    """Drop thinking blocks: Anthropic refuses one once anything before it has changed."""
    kept = []
    for message in messages:
        content = message.get("content")
        if not isinstance(content, list) or not any(map(_is_thinking, content)):
            kept.append(message)
        elif rest := [block for block in content if not _is_thinking(block)]:
            kept.append({**message, "content": rest})
    return kept


def cut_points(messages: Sequence[Message]) -> list[int]:
    """The places before which all may be dropped: none parts a call from its result or its reasoning."""
    asked: dict[str, int] = {}
    answered_by = list(range(len(messages)))
    for place, message in enumerate(messages):
        asked |= {call.id: place for call in calls_in(message)}
        for call_id in _answered(message):
            answered_by[asked.get(call_id, place)] = place
    points, reach = [], 0
    for place in range(1, len(messages)):
        reach = max(reach, answered_by[place - 1])
        continues_reply = _is_from_model(messages[place - 1]) and _is_from_model(messages[place])
        if reach < place and not continues_reply and not any(results_in(messages[place])):
            points.append(place)
    return points


def estimate(message: Message) -> int:
    """A message's tokens, at 3.5 bytes each and a flat rate for an image."""
    media: list[int] = []
    text = json.dumps(_without_media(message, media.append), ensure_ascii=False, default=str)
    return estimate_tokens(text) + sum(media) + _PER_MESSAGE


def _answered(message: Message) -> list[str]:
    ids = [string(part, "tool_use_id") for part in records(message.get("content"))]
    ids += [string(message, "call_id")] if string(message, "type").endswith("_output") else []
    return [*filter(None, ids), *(result.call_id for result in results_in(message))]


def _is_thinking(block: Any) -> bool:
    return isinstance(block, dict) and (
        block.get("type") == "redacted_thinking" or (block.get("type") == "thinking" and "signature" in block)
    )


def _is_from_model(message: Message) -> bool:
    if "role" in message:
        return bool(message["role"] == "assistant")
    return not string(message, "type").endswith("_output")


def _plain(value: Any) -> Any:
    if hasattr(value, "model_dump"):  # the APIs refuse some of the nulls that the SDKs' objects hold
        excluded = getattr(value, "__api_exclude__", None)
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=excluded)
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _without_media(value: Any, charge: Callable[[int], None]) -> Any:
    if isinstance(value, list):
        return [_without_media(item, charge) for item in value]
    if not isinstance(value, dict):
        return value
    kind = string(value, "type")
    if kind in ("image", "image_url", "input_image", "computer_screenshot"):
        charge(_PER_IMAGE)
        return None
    if kind in ("base64", "file", "input_file", "input_audio") and not value.keys() & {"content", "path"}:
        charge(max(len(str(value)) // _ENCODED_PER_TOKEN, _PER_IMAGE))
        return None
    return {key: _without_media(item, charge) for key, item in value.items()}
