"""Redaction of credentials. It runs before any text is stored, logged or sent to a model.

A credential gives itself away by its shape, by the name that it is given, or by where it stands. Each finder
takes linear time, since whole tool outputs pass through.
"""

from typing import Any

from afterword.text.secrets import commands, key_blocks, named, places, shapes
from afterword.text.secrets.values import REDACTED, Span

__all__ = ["REDACTED", "has_secret", "redact", "redact_json", "secrets_in"]

_FINDERS = (key_blocks.find, shapes.find, named.find, commands.find, places.find)
_PASSES = 4


def redact(text: str) -> str:
    """Replace credentials with `[redacted]`. Prose that merely mentions a password is left alone."""
    # A replacement can bring a name next to its value, and the result must count as clean.
    for _ in range(_PASSES):
        if (hidden := _hide(text)) == text:
            break
        text = hidden
    return text


def has_secret(text: str) -> bool:
    """Whether `redact` would change the text."""
    return _hide(text) != text


def secrets_in(text: str) -> set[str]:
    """The credentials themselves."""
    return {text[start:end] for start, end in _spans(text)}


def redact_json(value: Any) -> Any:
    """Redact every string in a JSON-like value, reading each key as the name of its value."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list | tuple):
        return [redact_json(item) for item in value]
    if isinstance(value, dict):
        label = value.get("name") or value.get("key")
        return {
            redact_json(key): _redact_named(label if key == "value" else key, item)
            for key, item in value.items()
        }
    return value


def _redact_named(name: object, value: Any) -> Any:
    if not (isinstance(name, str) and isinstance(value, str)):
        return redact_json(value)
    if name.lower() in ("cookie", "set-cookie", "authorization"):
        return redact(f"{name}: {value}").removeprefix(f"{name}: ")
    return REDACTED if named.is_secret_of(name, value) else redact(value)


def _spans(text: str) -> list[Span]:
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length
    return sorted(span for find in _FINDERS for span in find(text, lower))


def _hide(text: str) -> str:
    parts, done = [], 0
    for start, end in _spans(text):
        if start >= done:
            parts += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*parts, text[done:]])
