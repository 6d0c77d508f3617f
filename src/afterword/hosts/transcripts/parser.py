"""What the hosts' parsers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from afterword.hosts.transcripts.records import Record
from afterword.hosts.transcripts.turn import Turn, cleaned

_REMEMBERED = 200


@dataclass
class Cursor:
    """Where reading stopped, and all that is needed to go on from there. It can be stored as JSON."""

    host: str = ""
    offset: int = 0
    fingerprint: str = ""
    """A hash of the bytes before `offset`, to notice a file that was rewritten."""
    turns: int = 0
    time: str = ""
    session_id: str = ""
    cwd: str = ""
    headless: bool = False
    calls: dict[str, Record] = field(default_factory=dict)
    """Tool calls that wait for their result."""
    seen: list[str] = field(default_factory=list)
    """Ids of the latest records, since hosts write some of them twice."""
    host_state: dict[str, Any] = field(default_factory=dict)


class Parser(ABC):
    """Turns one host's records into turns. Records of a kind that it does not know are skipped."""

    def __init__(self, path: Path, cursor: Cursor) -> None:
        self.path = path
        self.cursor = cursor

    @staticmethod
    @abstractmethod
    def recognises(entry: Record) -> bool:
        """Whether this record shows that a transcript is this host's."""

    @abstractmethod
    def parse(self, entry: Record) -> Iterator[Turn]:
        """The turns that this record completes."""

    def finish(self) -> Iterator[Turn]:
        """Turns that were held back to see the next record."""
        return iter(())

    def prompt(self, text: str) -> Iterator[Turn]:
        """A user's message, after any calls that it interrupted."""
        yield from self.unanswered()
        yield Turn(role="user", text=text, origin="agent" if self.cursor.headless else "user")

    def unanswered(self) -> Iterator[Turn]:
        """The calls that never got a result."""
        calls, self.cursor.calls = self.cursor.calls, {}
        return map(Turn.from_json, calls.values())

    def begin_call(self, call_id: str, call: Turn) -> None:
        """Keep a call until its result comes. It is cleaned first, because the cursor is stored."""
        self.cursor.calls[call_id] = cleaned(call).to_json()
        if len(self.cursor.calls) > _REMEMBERED:
            del self.cursor.calls[next(iter(self.cursor.calls))]

    def end_call(self, call_id: str) -> Turn | None:
        """The call that a result belongs to."""
        call = self.cursor.calls.pop(call_id, None)
        return Turn.from_json(call) if call else None

    def is_repeat(self, record_id: str) -> bool:
        """Whether this id came by a moment ago."""
        if record_id in self.cursor.seen:
            return True
        if record_id:
            self.cursor.seen = [*self.cursor.seen[-_REMEMBERED:], record_id]
        return False

    def subagent_file(self, agent_id: str) -> Path | None:
        """The transcript of a subagent of this session, if it can be found."""
        return None
