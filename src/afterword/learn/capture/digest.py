"""The part of a session that the model reads, cut to a fixed size, and whether it is worth a call."""

import heapq
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice, tee, zip_longest

from afterword.home import Home
from afterword.hosts.transcripts import Turn
from afterword.hosts.transcripts.turn import clip
from afterword.recall.moments.sentinel import output
from afterword.store import incidents
from afterword.store.archive import Archive, Session
from afterword.store.archive.own_words import pieces_of
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line


class _Kind(IntEnum):
    """What a turn is to a lesson. The later kinds are cut and left out first."""

    SAID = 0
    PUT_TO_THE_PERSON = 1  # what they answered or refused, with the options that they had
    FAILURE = 2
    CONSEQUENCE = 3  # the first steps after a request or a failure, and the next try
    REMARK = 4
    COMMAND = 5
    OTHER_CALL = 6
    BOOKKEEPING = 7  # to-do lists, narration, and reading and listing files


_MOST_TURNS = 1_500
_LIMITS = (
    # The characters of each kind. None leaves it out.
    (6_000, 3_000, 2_000, 1_000, 2_000, 1_000, 600, 300),
    (4_000, 2_000, 1_200, 400, 600, 200, 150, None),
    (3_000, 1_500, 900, 250, 300, 0, 0, None),
    (2_000, 1_000, 700, 100, 200, 0, None, None),
    (1_200, 600, 500, 0, 120, None, None, None),
)
_TURNS_THAT_FOLLOW = 3
_NARRATION = 160
"""A shorter remark between two calls only announces the next one."""
_NEXT_TRY_WITHIN = 8  # turns
_LISTING = lazy_pattern(r"(?:ls|find|tree|cat|head|tail|sed -n|wc|grep|rg|git (?:diff|log|show|status))\b")
_OPTION = lazy_pattern(r"\W{0,6}(?:option \w|\d{1,2}[.)]|[A-Da-d][.)]) ?", re.IGNORECASE)
_PASTE_LABELS = {"quoted": "(quoted)", "pasted": "(pasted, not the person's words)"}
_SMALL_TALK = """
    a afternoon again ahead alive all and are bye can check continue cool day do doing done evening fine go
    going good goodbye great health hear heartbeat hello hey hi how is it just later looks me morning much
    next nice night no now ok okay on perfect ping please pong proceed ready see so sounds status still sure
    test testing thank thanks that that's the there thx today too up very what's working yeah yep yes you
"""
_WORD = lazy_pattern(r"[^\x00-\u2e7f\W]|[\w']+")
_LONG_STRETCH = 10


@dataclass(frozen=True)
class Digest:
    """A session's new turns as the model sees them."""

    turns: Sequence[Turn]
    text: str
    pointless: str = ""
    """Why a call would be wasted, if it would."""


def of(home: Home, session: Session, after: int) -> Digest:
    """The turns above `after`. What the person said is kept longest, then what it answered, then errors."""
    settings = home.config.capture
    found = [incident for incident, _ in incidents.of_session(home, session.key, after)]
    marked = {number for incident in found for number in (incident.turn, incident.fix_turn)}
    fresh = _with_kinds(Archive(home).turns(session.key, after, session.turns), marked)
    by_worth = heapq.nlargest(_MOST_TURNS, fresh, key=lambda pair: (-pair[0], pair[1].number))
    turns = [turn for _, turn in by_worth]
    if session.headless and not settings.headless and all(turn.origin != "user" for turn in turns):
        return Digest(
            (), "", "it was a headless run (`afterword config set capture.headless true` includes those)"
        )
    if not _has_substance(turns):
        return Digest((), "", "it holds nothing new to learn from")
    for limits in _LIMITS:
        rendered = [
            (turn, _render(home, session, kind, turn, limit))
            for kind, turn in by_worth
            if (limit := limits[kind]) is not None
        ]
        if sum(len(text) + 1 for _, text in rendered) <= settings.prompt_characters:
            break
    room = settings.prompt_characters
    kept: list[tuple[Turn, str]] = []
    for turn, text in rendered:
        room -= len(text) + 1
        if room < 0 and kept:
            break
        kept.append((turn, text))
    kept.sort(key=lambda pair: pair[0].number)
    return Digest([turn for turn, _ in kept], "\n".join(text for _, text in kept))


def error_lines(turn: Turn) -> list[str]:
    """The lines in which a call complains, the most telling first. A command may do so and exit with 0."""
    if not (turn.failed or (turn.action == "shell" and not _LISTING.match(turn.command))):
        return []
    lines = output.plain_lines(turn.text)
    errors = [line for line in lines if output.is_error(line) or output.is_about_code(line)]
    if not (turn.failed or errors):
        return []
    return list(dict.fromkeys(one_line(line, 300) for line in [output.telling_line(lines), *errors] if line))


def _with_kinds(turns: Iterable[Turn], marked: Container[int | None]) -> Iterator[tuple[_Kind, Turn]]:
    """`marked` are the turns in which rules have found an incident or its fix."""
    following = 0
    failed: dict[str, int] = {}
    these, later = tee(turns)
    for turn, next_turn in zip_longest(these, islice(later, 1, None)):
        program = turn.command.partition(" ")[0] if turn.action == "shell" else turn.tool
        is_answered = turn.role == "assistant" and (next_turn is None or next_turn.role == "user")
        if turn.role == "user":
            kind, following = _Kind.SAID, _TURNS_THAT_FOLLOW
        elif is_answered or turn.action == "ask" or turn.refused:
            kind = _Kind.PUT_TO_THE_PERSON
        elif turn.number in marked or error_lines(turn):
            kind, failed[program], following = _Kind.FAILURE, turn.number, 2
        elif program and turn.number - failed.pop(program, -_NEXT_TRY_WITHIN) <= _NEXT_TRY_WITHIN:
            kind = _Kind.CONSEQUENCE
        elif _is_bookkeeping(turn):
            kind = _Kind.BOOKKEEPING
        elif following:
            kind, following = _Kind.CONSEQUENCE, following - 1
        elif turn.role == "assistant":
            kind = _Kind.REMARK if len(turn.text) > _NARRATION else _Kind.BOOKKEEPING
        else:
            kind = _Kind.COMMAND if turn.action == "shell" else _Kind.OTHER_CALL
        yield kind, turn


def _is_bookkeeping(turn: Turn) -> bool:
    is_listing = turn.action == "shell" and _LISTING.match(turn.command) and "&&" not in turn.command
    is_housekeeping = turn.action == "other" and turn.origin != "external"
    return bool(is_listing or is_housekeeping or turn.action in ("plan", "read", "memory"))


def _render(home: Home, session: Session, kind: _Kind, turn: Turn, limit: int) -> str:
    if kind == _Kind.SAID:
        text = "\n".join(_said(home, session, turn, limit))
    elif turn.action == "ask":
        return turn.render(max(limit, 2 * len(turn.command)))
    elif kind == _Kind.FAILURE:
        text = _keeping(error_lines(turn), turn.text, limit)
    elif kind == _Kind.PUT_TO_THE_PERSON:
        options = [one_line(line, 160) for line in turn.text.splitlines() if _OPTION.match(line)]
        text = _keeping(options, turn.text, limit)
    else:
        text = "" if turn.action == "edit" or not limit else turn.text
    return replace(turn, text=text).render(limit)


def _said(home: Home, session: Session, turn: Turn, limit: int) -> Iterator[str]:
    for kind, text in pieces_of(home, turn.text, session.key):
        if kind == "typed":
            yield text.strip()
        elif kind in _PASTE_LABELS:
            yield _PASTE_LABELS[kind]
            yield from (f"| {line}" for line in clip(text.strip(), limit // 3).splitlines())


def _keeping(wanted: Sequence[str], text: str, limit: int) -> str:
    """The start and end of a text, and between them as many of the wanted lines as fit."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 6], text[-(limit // 4) :]
    room, middle = limit - len(head) - len(tail) - 10, []
    for line in wanted:
        if line not in head and line not in tail and len(line) < room:
            middle.append(line)
            room -= len(line) + 1
    head, tail = text[: len(head) + room // 2], text[-(len(tail) + room // 2) :]
    return "\n".join([head, "[…]", *middle, *(["[…]"] if middle else []), tail])


def _has_substance(turns: Sequence[Turn]) -> bool:
    tools = [turn for turn in turns if turn.role == "tool"]
    if len(tools) >= _LONG_STRETCH or any(turn.failed for turn in tools):
        return True
    words = (word for turn in turns if turn.role == "user" for word in _WORD.findall(turn.text.lower()))
    return len(set(words).difference(_SMALL_TALK.split())) >= 2
