"""Forgiving access to JSON whose shape a host may change at any release."""

import json
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]
_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text", "inputText", None)


def record(value: Any) -> Record:
    """The value as an object, parsed if it is JSON text, and empty if it is anything else."""
    if isinstance(value, str | bytes):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def records(value: Any) -> list[Record]:
    """The objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(source: Record, *keys: str) -> str:
    """The first of these keys that holds text."""
    return next((value for key in keys if isinstance(value := source.get(key), str) and value), "")


def texts(content: Any) -> list[str]:
    """The text of a string, a content block or a list of either. Images and thoughts have none."""
    blocks = content if isinstance(content, list) else [content]
    found = (
        string(block, "text")
        if isinstance(block, dict) and block.get("type") in _TEXT_BLOCKS and not block.get("thought")
        else block
        for block in blocks
    )
    return [text for text in found if isinstance(text, str) and text]


def text_of(content: Any) -> str:
    """`texts`, joined."""
    return "\n".join(texts(content))


def utc(stamp: str) -> str:
    """An ISO 8601 time in one spelling, so that times compare as text. Empty if it is not a time."""
    try:
        moment = datetime.fromisoformat(stamp)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return ""
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
