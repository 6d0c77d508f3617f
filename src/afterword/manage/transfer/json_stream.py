"""The objects of a JSON file of any size, one at a time.

A streaming parser stops at the first bad byte, and holds a string of any length. This only finds where each
object ends, so that one which is malformed or huge costs nothing but itself.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

from afterword.text.plain import decode

OBJECT_LIMIT = 32_000_000
"""Bytes."""
_CHUNK = 1 << 18
_IN_STRING = rb'[^"\\]*(?:\\.[^"\\]*)*'
_REST_OF_STRING = re.compile(_IN_STRING, re.DOTALL)
_UP_TO_BRACE = re.compile(rb'[^"{}]*(?:"' + _IN_STRING + rb'"[^"{}]*)*', re.DOTALL)
_PREAMBLE = re.compile(rb"(?:\s*(?:```|//|#)[^\n]*\n){0,5}\s*")
_STRAY_VALUE = re.compile(rb'"' + _IN_STRING + rb'"|[-\w.]+', re.DOTALL)
_GAP_LIMIT = 10_000
_DEEPEST = 100_000
_OPEN, _QUOTE = b'{"'


@dataclass(frozen=True)
class Unreadable:
    """Stands in for an object that could not be read."""

    reason: str


def objects(file: IO[bytes], on_read: Callable[[int], None]) -> Iterator[dict[str, Any] | Unreadable]:
    """The outermost objects: the items of an array, the lines of JSON Lines, or the one document.

    A value between them that is no object comes as an empty one, so that it can be counted.
    Yields nothing for a file that does not start as JSON does. `on_read` is told each number of bytes read.
    """
    chunks = _utf8_chunks(file, on_read)
    first = next((chunk for chunk in chunks if chunk.strip()), b"")
    first = _PREAMBLE.sub(b"", first, count=1)  # a code fence or a comment, if it was copied from somewhere
    if first.startswith((b"[", b"{")):
        splitter = _Splitter()
        for chunk in chain([first], chunks):
            yield from splitter.feed(chunk)
            if splitter.depth > _DEEPEST:
                break
        yield from splitter.strays()
        if splitter.is_inside:
            yield Unreadable("the file is cut off or damaged from here on")


class _Splitter:
    def __init__(self) -> None:
        self.depth = 0
        self._in_string = False
        self._backslash = b""
        """Held back from the end of a chunk, until the character that it escapes has come."""
        self._held = bytearray()
        self._gap = bytearray()
        """What has stood outside any object since the last one."""

    @property
    def is_inside(self) -> bool:
        return self.depth > 0 or self._in_string

    def feed(self, chunk: bytes) -> Iterator[dict[str, Any] | Unreadable]:
        data, self._backslash = self._backslash + chunk, b""
        start = position = 0
        while position < len(data):
            match = (_REST_OF_STRING if self._in_string else _UP_TO_BRACE).match(data, position)
            position = match.end() if match else position
            if position == len(data):
                break
            if data[position] == _QUOTE:
                self._in_string = not self._in_string
            elif self._in_string:
                data, self._backslash = data[:position], data[position:]
            elif data[position] == _OPEN:
                if not self.depth:
                    self._hold(data[start:position])
                    yield from self.strays()
                    start = position
                self.depth += 1
            elif self.depth:
                if self.depth == 1:
                    self._hold(data[start : position + 1])
                    yield self._take()
                    start = position + 1
                self.depth -= 1
            position += 1
        self._hold(data[start:])

    def strays(self) -> list[dict[str, Any]]:
        gap, self._gap = self._gap, bytearray()
        return [{} for _ in _STRAY_VALUE.finditer(gap)]

    def _hold(self, data: bytes) -> None:
        if not self.depth:
            self._gap += data[: max(_GAP_LIMIT - len(self._gap), 0)]
        elif len(self._held) <= OBJECT_LIMIT:
            self._held += data

    def _take(self) -> dict[str, Any] | Unreadable:
        data, self._held = bytes(self._held), bytearray()
        if len(data) > OBJECT_LIMIT:
            return Unreadable(f"it is larger than the limit of {OBJECT_LIMIT:,} bytes")
        try:
            found: dict[str, Any] = json.loads(decode(data), strict=False)
        except RecursionError:
            return Unreadable("it is nested too deeply")
        except ValueError as error:
            return Unreadable(f"it is not valid JSON ({getattr(error, 'msg', 'a number is too long')})")
        return found


def _utf8_chunks(file: IO[bytes], on_read: Callable[[int], None]) -> Iterator[bytes]:
    data = file.read(_CHUNK)
    encoding = json.detect_encoding(data)
    wide = None if encoding.startswith("utf-8") else codecs.getincrementaldecoder(encoding)("replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    while data:
        on_read(len(data))
        yield wide.decode(data).encode() if wide else data
        data = file.read(_CHUNK)
