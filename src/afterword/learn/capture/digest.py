"""The part of a session that the model reads, cut to a fixed size, and whether it is worth a call."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass

from afterword.home import Home
from afterword.hosts.transcripts import Turn
from afterword.store.archive import Archive, Session

_MOST_TURNS = 1_500
_LIMITS = (
    # characters of: a user's message, the agent's, a failure, a command that worked, any other tool
    (6_000, 3_000, 2_000, 1_000, 600),
    (4_000, 1_500, 1_000, 300, 120),
    (2_000, 600, 500, 100, 0),
    (1_200, 300, 300, 0, 0),
)
_SMALL_TALK = """
    a afternoon again ahead alive all and are bye can check continue cool day do doing done evening fine go
    going good goodbye great health hear heartbeat hello hey hi how is it just later looks me morning much
    next nice night no now ok okay on perfect ping please pong proceed ready see so sounds status still sure
    test testing thank thanks that that's the there thx today too up very what's working yeah yep yes you
"""
_WORD = re.compile(r"[^\x00-\u2e7f\W]|[\w']+")
_LONG_STRETCH = 10


@dataclass(frozen=True)
class Digest:
    """A session's new turns as the model sees them."""

    turns: Sequence[Turn]
    text: str
    pointless: str = ""
    """Why a call would be wasted, if it would."""


def of(home: Home, session: Session, after: int) -> Digest:
    """The turns above `after`. Tool output is trimmed first, and what the person said is kept longest."""
    settings = home.config.capture
    fresh = Archive(home).turns(session.key, after, session.turns)
    by_worth = heapq.nlargest(_MOST_TURNS, fresh, key=lambda turn: (-_kind(turn), turn.number))
    if session.headless and not settings.headless and all(turn.origin != "user" for turn in by_worth):
        return Digest(
            (), "", "it was a headless run (`afterword config set capture.headless true` includes those)"
        )
    if not _has_substance(by_worth):
        return Digest((), "", "it holds nothing new to learn from")
    for limits in _LIMITS:
        rendered = [turn.render(limits[_kind(turn)]) for turn in by_worth]
        if sum(map(len, rendered)) + len(rendered) <= settings.prompt_characters:
            break
    room = settings.prompt_characters
    kept: list[tuple[Turn, str]] = []
    for turn, text in zip(by_worth, rendered, strict=True):
        room -= len(text) + 1
        if room < 0 and kept:
            break
        kept.append((turn, text))
    kept.sort(key=lambda pair: pair[0].number)
    return Digest([turn for turn, _ in kept], "\n".join(text for _, text in kept))


def _kind(turn: Turn) -> int:
    if turn.role != "tool":
        return 0 if turn.role == "user" else 1
    return 2 if turn.failed else 3 if turn.action == "shell" else 4


def _has_substance(turns: Sequence[Turn]) -> bool:
    tools = [turn for turn in turns if turn.role == "tool"]
    if len(tools) >= _LONG_STRETCH or any(turn.failed for turn in tools):
        return True
    words = (word for turn in turns if turn.role == "user" for word in _WORD.findall(turn.text.lower()))
    return len(set(words).difference(_SMALL_TALK.split())) >= 2
