"""Changing a JSON file's value while its comments, layout and untouched members keep their bytes."""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING}|[{{\[]\s*,)|,(?=\s*[}}\]])")  # `{,}` stays an error
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def loads(text: str, *, comments: bool = False, last_commas: bool = False) -> Any:
    """Parse JSON, allowing only the extensions named. Raises `ValueError`."""
    text = _blank(_COMMENT, text) if comments else text
    return json.loads(_blank(_LAST_COMMA, text) if last_commas else text)


def rewrite(text: str, value: Any) -> str:
    """`text`, which must parse, changed as little as possible so that it holds `value`."""
    return _Editor(text).document(value)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    # Spaces keep every offset, so positions in the result are positions in the original.
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


@dataclass(frozen=True)
class _Member:
    """A member of an object or an item of a list, by its offsets in the text."""

    key: str | None
    value: Any
    lead: int
    """Just after the bracket or comma before it."""
    start: int
    value_start: int
    value_end: int
    end: int
    """Its comma, or `value_end` if it has none."""


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._bare = _blank(_COMMENT, text)
        self._strict = _blank(_LAST_COMMA, self._bare)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._step = indented[1] if indented else "  "

    def document(self, value: Any) -> str:
        start = self._skip(0)
        old, end = _DECODER.raw_decode(self._strict, start)
        return self._text[:start] + self._value(start, end, old, value, "") + self._text[end:]

    def _skip(self, position: int) -> int:
        match = _SPACE.match(self._bare, position)
        assert match
        return match.end()

    def _value(self, start: int, end: int, old: Any, new: Any, indent: str) -> str:
        if old == new:
            return self._text[start:end]
        if type(old) is type(new) and isinstance(new, dict | list):
            return self._container(start, end, new, indent)
        return self._dump(new, indent)

    def _dump(self, value: Any, indent: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", self._newline + indent)

    def _members(self, start: int, end: int) -> list[_Member]:
        members = []
        lead = start + 1
        while (first := self._skip(lead)) < end - 1:
            key, value_start = None, first
            if self._text[start] == "{":
                key, key_end = _DECODER.raw_decode(self._strict, first)
                value_start = self._skip(self._skip(key_end) + 1)
            value, value_end = _DECODER.raw_decode(self._strict, value_start)
            after = self._skip(value_end)
            comma = self._bare[after] == ","
            members.append(
                _Member(key, value, lead, first, value_start, value_end, after if comma else value_end)
            )
            lead = after + comma
        return members

    def _container(self, start: int, end: int, new: dict[str, Any] | list[Any], indent: str) -> str:
        text, members = self._text, self._members(start, end)
        inner = indent + self._step
        closing = text[members[-1].end if members else start + 1 : end - 1]
        last_comma = closing.startswith(",")
        closing = closing.removeprefix(",")
        kept, added = _match_members(members, new) if isinstance(new, dict) else _match_items(members, new)
        parts, comments = [], ""
        for position, member in enumerate(members):
            lead = self._after(comments, text[member.lead : member.start])
            if position not in kept:
                comments = lead.rstrip()  # they may be about the member before
                continue
            comments = ""
            value = self._value(member.value_start, member.value_end, member.value, kept[position], inner)
            parts.append(
                lead + text[member.start : member.value_start] + value + text[member.value_end : member.end]
            )
        closing = self._after(comments, closing)
        for label, value in added:
            parts.append(closing.rstrip() + self._newline + inner + label + self._dump(value, inner))
            closing = closing[len(closing.rstrip()) :] if members else self._newline + indent
        if not parts and not closing.strip():
            closing = ""
        return text[start] + ",".join(parts) + "," * (last_comma and bool(parts)) + closing + text[end - 1]

    def _after(self, comments: str, gap: str) -> str:
        # A line comment would swallow whatever followed it on its line.
        return comments + self._newline * (bool(comments) and not gap.startswith(("\r", "\n"))) + gap


_Matching = tuple[dict[int, Any], list[tuple[str, Any]]]
"""The new value of each member that stays, by position; then the label and value of each one to append."""


def _match_members(members: list[_Member], new: dict[str, Any]) -> _Matching:
    kept = {position: new[member.key] for position, member in enumerate(members) if member.key in new}
    present = {member.key for member in members}
    return kept, [(f"{json.dumps(key)}: ", value) for key, value in new.items() if key not in present]


def _match_items(members: list[_Member], new: list[Any]) -> _Matching:
    kept: dict[int, Any] = {}
    for position, member in enumerate(members):
        left = len(new) - len(kept)
        if left and (member.value == new[len(kept)] or len(members) - position <= left):
            kept[position] = new[len(kept)]
    return kept, [("", value) for value in new[len(kept) :]]
