"""Telling from its content whose JSON a file holds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from afterword.hosts.transcripts.records import Record
from afterword.manage.transfer.formats import chatgpt, claude_ai, mem0, note_lines
from afterword.manage.transfer.items import Item, Skipped
from afterword.manage.transfer.json_stream import Unreadable

_LOOK_AHEAD = 50
_WRAPPERS = ("results", "conversations", "memories", "data")


@dataclass(frozen=True)
class _Reader:
    noun: str
    recognises: Callable[[Record], bool]
    read: Callable[[Record], Iterator[Item]]


_READERS = (
    _Reader("conversation", claude_ai.is_conversation, claude_ai.read_conversation),
    _Reader("conversation", chatgpt.recognises, chatgpt.read),
    _Reader("memory", claude_ai.is_memory, claude_ai.read_memory),
    _Reader("manifest", claude_ai.is_manifest, claude_ai.read_manifest),
    _Reader("note", note_lines.recognises, note_lines.read),
    _Reader("memory", mem0.recognises, mem0.read),
)


class JsonFile:
    """Reads the first objects to choose a reader. After that, whatever does not fit is a bad item."""

    def __init__(self, name: str, objects: Iterable[Record | Unreadable]) -> None:
        self._name = name
        self._objects = chain.from_iterable(map(_unwrapped, objects))
        self._passed: list[Record | Unreadable] = []
        self._reader: _Reader | None = None
        for found in islice(self._objects, _LOOK_AHEAD):
            self._reader = _reader_of(found)
            self._passed.append(found if self._reader or isinstance(found, Unreadable) else {})
            if self._reader:
                break

    @property
    def is_recognised(self) -> bool:
        """Whether it is in one of the formats that are read here."""
        return self._reader is not None

    @property
    def damage(self) -> str:
        """Why an unrecognised file could not be looked at, if that is how it was."""
        reasons = [found.reason for found in self._passed if isinstance(found, Unreadable)]
        return reasons[0] if reasons and len(reasons) == len(self._passed) else ""

    def items(self) -> Iterator[Item]:
        """What the file holds. Only one object is in memory at a time."""
        if self._reader is None:
            return
        passed, self._passed = self._passed, []
        for number, found in enumerate(chain(passed, self._objects), 1):
            reader = _reader_of(found) or self._reader
            place = f"{self._name}, {reader.noun} {number:,}"
            if isinstance(found, Unreadable):
                yield Skipped(place, found.reason)
            elif not reader.recognises(found):
                yield Skipped(place, f"it lacks the fields of a {reader.noun}")
            else:
                for item in reader.read(found):
                    yield _placed(item, place) if isinstance(item, Skipped) else item


def _placed(item: Skipped, place: str) -> Skipped:
    return Skipped(f"{place} ({item.what})" if item.what else place, item.reason)


def _reader_of(found: Record | Unreadable) -> _Reader | None:
    fitting = (reader for reader in _READERS if isinstance(found, dict) and reader.recognises(found))
    return next(fitting, None)


def _unwrapped(found: Record | Unreadable) -> Iterable[Record | Unreadable]:
    """The items of a page of results, or else the object itself."""
    if isinstance(found, dict) and not _reader_of(found):
        for key in _WRAPPERS:
            if isinstance(found.get(key), list):
                return [item if isinstance(item, dict) else {} for item in found[key]]
    return [found]
