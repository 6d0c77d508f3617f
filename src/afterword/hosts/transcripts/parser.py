"""What the hosts' parsers share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from afterword.hosts.commands import REMEMBER, command_in
from afterword.hosts.registry import HOSTS
from afterword.hosts.transcripts.answers import refused
from afterword.hosts.transcripts.records import Record, string, utc
from afterword.hosts.transcripts.turn import Turn, cleaned
from afterword.text.machine import is_from_another_agent, is_machine_turn, without_added_blocks

_REMEMBERED = 200
_SHORTEST_ID = 8
_LONGEST_CHAIN = 4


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
    prompts: list[tuple[list[str], int]] = field(default_factory=list)
    """For each of the latest prompts, the ids by which a rewind may name it, and the turns before it."""
    rewound: list[tuple[int, int]] = field(default_factory=list)
    """The first and last turn of each of the latest stretches that the person took back."""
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

    @staticmethod
    def time_of(entry: Record) -> str:
        """When a record was written, as `utc` spells it. Empty if it does not say."""
        return utc(string(entry, "timestamp", "created_at"))

    @staticmethod
    def sessions_in(file: Path) -> list[Path]:
        """The transcripts in a file, if that is this host's database of sessions."""
        return []

    def stored_records(self, *, final: bool) -> Iterator[Record]:
        """The records after the cursor, for one of `sessions_in`."""
        return iter(())

    def finish(self) -> Iterator[Turn]:
        """Turns that were held back to see the next record."""
        return iter(())

    def prompt(self, text: str, command: str = "") -> Iterator[Turn]:
        """A user's message, after any calls that it interrupted. What a host wrote itself is left out."""
        if ours := command_in(HOSTS[self.cursor.host], f"{command} {without_added_blocks(text)}"):
            yield from self.unanswered()
            if ours[0] == "remember":  # what follows the other commands names notes, and teaches nothing
                yield from self.remark(ours[1], REMEMBER)
        elif is_from_another_agent(text):
            yield self.message_from_agent(text)
        elif not is_machine_turn(text):
            yield from self.unanswered()
            yield from self.remark(text, command)

    def remark(self, text: str, command: str = "") -> Iterator[Turn]:
        """What the user said while other calls may still be running, such as an answer."""
        if text:
            yield Turn(
                role="user", text=text, command=command, origin="agent" if self.cursor.headless else "user"
            )

    def refusal(self, call: Turn, reason: str) -> Iterator[Turn]:
        """A call that the person turned down, then the reason that they typed, if any."""
        yield refused(call)
        yield from self.remark(reason)

    @staticmethod
    def message_from_agent(text: str) -> Turn:
        """Nothing is known of what the sender has read, so its words come from outside."""
        return Turn(
            role="tool", tool="message from another agent", action="other", text=text, origin="external"
        )

    def note_prompt(self, *ids: str) -> None:
        """Record that a prompt begins here, for `rewind`."""
        self.cursor.prompts = [*self.cursor.prompts[1 - _REMEMBERED :], (list(ids), self.cursor.turns)]

    def rewind(self, *ids: str) -> None:
        """Take back the prompt that was noted under one of these ids, if one was, and all after it."""
        for position, (known, _) in enumerate(self.cursor.prompts):
            if set(known).intersection(ids):
                return self.rewind_by(len(self.cursor.prompts) - position)
        return None

    def rewind_by(self, prompts: int) -> None:
        """Take back the last few prompts, and all that followed them."""
        cursor = self.cursor
        if prompts > 0 and (gone := cursor.prompts[-prompts:]):
            cursor.rewound = [*cursor.rewound[-_REMEMBERED:], (gone[0][1] + 1, cursor.turns)]
            cursor.prompts, cursor.calls = cursor.prompts[:-prompts], {}

    def follow_tree(self, own: str, parent: str, *, is_prompt: bool, is_message: bool) -> None:
        """For records that name their parent. After a rewind, a prompt hangs where an earlier prompt did.

        `chain` has the ids since the last message, since bookkeeping records may stand in between.
        """
        state = self.cursor.host_state
        chain: list[str] = state.get("chain", [])
        chain = chain if chain[-1:] == [parent] else [parent] * bool(parent)
        if is_prompt:
            # Some exports give no record a parent, and then none says anything of a rewind.
            if parent or state.get("has_parent"):
                self.rewind(*(chain or ["start"]))
            self.note_prompt(*(chain or ["start"]))
        state["chain"] = [own] if is_message else [*chain[:1], *chain[1:][2 - _LONGEST_CHAIN :], own]
        state["has_parent"] = bool(parent)

    def identity(self, entry: Record) -> str:
        """What a fork's copy of this record keeps, and no other record has; empty if nothing is."""
        name, time = string(entry, "uuid", "id"), string(entry, "timestamp")
        return f"{name} {time}" if len(name) >= _SHORTEST_ID and time else ""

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

    def stayed_local(self) -> bool:
        """Whether this transcript itself shows that no subagent has read anything external."""
        return False

    def subagent_file(self, agent_id: str) -> Path | None:
        """The transcript of a subagent of this session, if it can be found."""
        return None
