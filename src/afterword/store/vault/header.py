"""The YAML header of a note.

Scalars are read as text, so `no`, `1.0` and `2026-05-26` stay what was typed. An edit rewrites only the
lines of the keys that it changes.
"""

import io
import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import lru_cache
from typing import Any

import yaml

from afterword.text.patterns import lazy_pattern

MAX_HEADER_CHARACTERS = 500_000
MAX_DEPTH = 20
MAX_VALUES = 50_000
"""Counted with aliases expanded."""

_OPENING = lazy_pattern(r"\s{0,20}---[ \t]*\r?\n")
_CLOSING = lazy_pattern(r"^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_KEY = lazy_pattern(r"""^["']?(\w[\w .-]{0,80}?)["']?[ \t]*:(?=\s|$)""", re.MULTILINE)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Unreadable(Exception):
    pass


def split_header(text: str) -> tuple[str | None, str]:
    """The text between the `---` lines, or None if there is no header, and the rest."""
    span = _header_span(text)
    return (text[span[0] : span[1]], text[span[2] :]) if span else (None, text)


def read_fields(text: str) -> dict[str, Any]:
    """The header's fields. From a broken header, each field that can be read by itself."""
    header, _ = split_header(text)
    if not header or len(header) > MAX_HEADER_CHARACTERS:
        return {}
    try:
        return _load(header)
    except _Unreadable:
        return dict(_salvage(header))


def set_fields(text: str, fields: Mapping[str, Any]) -> str:
    """Set these fields and remove those given as None, adding a header if there is none."""
    newline = line_end(text)
    span = _header_span(text)
    if span is None:
        return set_fields(f"---{newline}---{newline}{text}", fields)
    header = text[span[0] : span[1]]
    if header.lstrip().startswith("{"):
        header = "".join(_dump(key, value, "") for key, value in read_fields(text).items())
        header = header.replace("\n", newline)
    for key, value in fields.items():
        places = [(start, end) for name, start, end in _entries(header) if name == key]
        start, end = places[-1] if places else (len(header), len(header))
        entry = "" if value is None else _dump(key, value, header[start:end].replace("\r\n", "\n"))
        header = header[:start] + entry.replace("\n", newline) + header[end:]
        for start, end in reversed(places[:-1]):
            header = header[:start] + header[end:]
    return text[: span[0]] + header + text[span[1] :]


def line_end(text: str) -> str:
    """The line end that the text uses."""
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def _header_span(text: str) -> tuple[int, int, int] | None:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return None
    header = text[opening.end() : closing.start()]
    has_prose = any(line.strip() and not line.startswith(("#", "{")) for line in header.split("\n"))
    if has_prose and not _KEY.search(header):
        return None  # two horizontal rules
    return opening.end(), closing.start(), closing.end()


def _entries(header: str) -> Iterator[tuple[str, int, int]]:
    """Each top-level key with the span of its lines, less the comments and blank lines after them."""
    keys = list(_KEY.finditer(header))
    for key, following in zip(keys, [*(key.start() for key in keys[1:]), len(header)], strict=False):
        lines = header[key.start() : following].splitlines(keepends=True)
        while not lines[-1].strip() or lines[-1].startswith("#"):
            lines.pop()
        yield key[1], key.start(), key.start() + sum(map(len, lines))


def _salvage(header: str) -> Iterator[tuple[str, Any]]:
    for key, start, end in _entries(header):
        try:
            yield from _load(header[start:end]).items()
        except _Unreadable:  # most often an unquoted colon: take the line as it stands
            yield key, header[start:end].partition(":")[2].strip().partition("\n")[0].strip()[:1000]


def _load(source: str) -> dict[str, Any]:
    try:
        events = yaml.parse(source, _LOADER)
        first = next((event for event in events if isinstance(event, yaml.NodeEvent)), None)
        value = _Builder(events).build(first, 0) if first else {}
    except (yaml.YAMLError, UnicodeError) as error:
        raise _Unreadable from error
    if not isinstance(value, dict):
        raise _Unreadable
    return value


class _Builder:
    """Builds values from parser events, since the library's own composer has no bound on depth or aliases."""

    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._count = 0

    def build(self, event: yaml.Event, depth: int) -> Any:
        if not isinstance(event, yaml.NodeEvent) or depth > MAX_DEPTH or self._count > MAX_VALUES:
            raise _Unreadable
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _Unreadable
            value, size = self._anchors[event.anchor]
            self._count += size
            return value
        before, self._count = self._count, self._count + 1
        value = self._value(event, depth)
        self._anchors[event.anchor] = (value, self._count - before)
        return value

    def _value(self, event: yaml.NodeEvent, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            return None if not event.style and event.value in ("", "~", "null") else event.value
        items = []
        while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
            items.append(self.build(child, depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return items
        return {str(key): value for key, value in zip(items[::2], items[1::2], strict=True)}


def _dump(key: str, value: Any, old: str) -> str:
    """One entry as YAML, with the comments of the `old` entry. Lists of words go on one line."""
    if isinstance(value, list) and all(type(item) is str for item in value):
        new = _usual_entry(key, tuple(value))
    else:
        new = _usual_entry(key, value) if type(value) in (str, date) else _entry(key, value)
    return _with_comments(key, new, old) if "#" in old else new


def _entry(key: str, value: Any) -> str:
    flow = None if isinstance(value, list | tuple | dict) else False
    return yaml.dump(
        {key: value},
        Dumper=_Dumper,
        default_flow_style=flow,
        allow_unicode=True,
        sort_keys=False,
        width=10**9,
    )


_usual_entry = lru_cache(maxsize=64)(_entry)  # the library is slow, and most entries are the last note's


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)  # lists are indented, as Obsidian writes them


def _with_comments(key: str, new: str, old: str) -> str:
    from ruamel.yaml import YAML  # slow to import, and few entries have comments
    from ruamel.yaml.error import YAMLError

    editor = YAML()
    editor.width = 10**9
    editor.preserve_quotes = True
    editor.indent(mapping=2, sequence=4, offset=2)
    try:
        _load(old)  # within our limits
        entry = editor.load(old)
        entry[key] = editor.load(new)[key]
    except (YAMLError, ValueError, KeyError, _Unreadable):
        return new
    output = io.StringIO()
    editor.dump(entry, output)
    return output.getvalue()
