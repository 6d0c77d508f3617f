"""A run of one session's turns, and the questions that every kind of incident asks of it."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.recall.moments.sentinel import Diagnosis, diagnose
from afterword.store.archive.own_words import own_words
from afterword.text.patterns import lazy_pattern

REACH = 24
"""How many turns may lie between an incident and what came of it."""
_BLOCKED = lazy_pattern(
    r"(?i)PreToolUse|\bhook\b.{0,80}(?:block|den[iy])|execution (?:blocked|denied)"
    r"|blocked by (?:policy|a hook)"
    r"|permission to use [\s\S]{0,250} denied"
)
_NEVER_RAN = lazy_pattern(
    r"(?i)sibling tool call|request interrupted|^\W*(?:tool_use_error>)?cancell?ed|requires approval"
    r"|permissions? to use"
)


@dataclass(frozen=True)
class Stretch:
    """Turns in order. `root` is the top of the checkout, and `start` the folder that the session began in."""

    home: Home
    session: str
    turns: Sequence[Turn]
    root: str
    start: str
    _diagnoses: dict[int, Diagnosis] = field(default_factory=dict)
    _typed: dict[int, str] = field(default_factory=dict)

    def typed(self, position: int) -> str:
        """The person's own words in a turn, if it is theirs."""
        if position not in self._typed:
            self._typed[position] = own_words(self.home, self.turns[position], self.session).strip()
        return self._typed[position]

    def calls_before(self, position: int) -> list[Turn]:
        """The agent's last calls before a turn."""
        return [turn for turn in self.turns[max(position - REACH, 0) : position] if turn.role == "tool"]

    def calls_after(self, position: int) -> Iterator[Turn]:
        """The agent's calls after a turn, until the person speaks again."""
        until_spoken = takewhile(
            lambda turn: turn.role != "user", self.turns[position + 1 : position + 1 + REACH]
        )
        return (turn for turn in until_spoken if turn.role == "tool")

    def folder_at(self, position: int) -> str:
        """Where a call started. A turn's own `cwd` is where it ended."""
        return self.turns[max(position - 1, 0)].cwd or self.start

    def relative(self, path: str, folder: str) -> str:
        """A path as seen from the root, or "" if it lies outside."""
        full = os.path.normpath(os.path.join(folder, path))
        return full[len(self.root) + 1 :] if self.root and full.startswith(f"{self.root}/") else ""

    def shortened(self, text: str) -> str:
        """The text with the checkout's place taken out of its paths, since that differs between worktrees."""
        return text.replace(f"{self.root}/", "") if self.root else text

    def diagnosis(self, turn: Turn) -> Diagnosis:
        """What the sentinel makes of a shell turn."""
        if turn.number not in self._diagnoses:
            code = turn.exit_code if turn.exit_code is not None else 1 if turn.failed else None
            self._diagnoses[turn.number] = diagnose(self.home, turn.command, code, turn.text)
        return self._diagnoses[turn.number]


def has_run(turn: Turn) -> bool:
    """Whether this is a call whose result is the tool's own."""
    start = turn.text[:400] if turn.failed else ""
    is_stopped = start and (turn.refused or _BLOCKED.search(start) or _NEVER_RAN.search(start))
    return turn.role == "tool" and not is_stopped


def is_blocked(turn: Turn) -> bool:
    """Whether a hook or a permission rule stopped this call. Our own guards and checks do not count."""
    return turn.failed and bool(_BLOCKED.search(turn.text[:400])) and "afterword" not in turn.text.lower()


def arguments_of(turn: Turn) -> dict[str, Any]:
    """A call's named arguments, where the archive has them whole."""
    try:
        given = json.loads(turn.command)
    except (ValueError, RecursionError):
        return {}
    return given if isinstance(given, dict) else {}
