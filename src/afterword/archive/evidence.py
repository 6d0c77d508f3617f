"""Finding a model's quotes in a session, and stamping the origin of what it built on them.

The origin follows from where the words stand. Nothing that the model says about it counts.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from afterword.archive import files
from afterword.home import Home
from afterword.home.text import one_line
from afterword.hosts.transcripts.turn import Origin, Turn

_TRUST: tuple[Origin, ...] = ("external", "agent", "user")
_SHORTEST_QUOTE = 8
"""Bytes. Less than this is found in any transcript, and so proves nothing."""
_LONGEST_QUOTE = 300
_GAP = re.compile(r"\[?(?:…|\.\.\.)\]?")
_IGNORED = re.compile(r"[\W_]+")
_TOKEN = re.compile(r"[^\x00-\u2e7f]|\w+(?:[./:@=-]+\w+)*")
_LITERAL = re.compile(r"[a-z]\w*[./:@=_]+\w{2}|\w-\w+-\w|[a-z]{2}\d|\d[a-z]{3}")
_PHRASE_WORDS = 5


@dataclass(frozen=True)
class Traced:
    """The quotes that were found, each with the number of its turn, and the lowest of their origins."""

    sources: tuple[tuple[int, str], ...]
    origin: Origin


@dataclass(frozen=True)
class _Place:
    turn: int
    origin: Origin


class Evidence:
    """Checks claims against one archived session. Quotes must stand in a turn above `after`."""

    def __init__(self, home: Home, session: str, after: int = 0) -> None:
        self._path = files.path_of(home, session)
        self._after = after

    def trace(self, quotes: Iterable[tuple[int | None, str]], claim: str) -> Traced | None:
        """Where the quotes stand, or None if none does. `claim` is the text that they are to support.

        The agent may be repeating anything external that it has read, so what it writes afterwards is
        external too. So is a claim that borrows wording which entered the session from outside.
        """
        wanted = [(number, quote, parts) for number, quote in quotes if (parts := _parts(quote))]
        places: list[list[_Place]] = [[] for _ in wanted]
        exposed = False
        for turn in files.read_turns(self._path):
            exposed = exposed or turn.origin == "external"
            text = _plain(_words_of(turn)) if turn.action != "memory" else ""
            for (_, _, parts), found in zip(wanted, places, strict=True):
                if _holds(text, parts):
                    is_agents = turn.role == "assistant" or _holds(_plain(turn.command), parts)
                    found.append(_Place(turn.number, "external" if exposed and is_agents else turn.origin))
        cited = [
            (place, one_line(quote, _LONGEST_QUOTE))
            for (named, quote, _), found in zip(wanted, places, strict=True)
            if (place := self._best(found, named))
        ]
        if not cited:
            return None
        sources = tuple(dict.fromkeys((place.turn, quote) for place, quote in cited))
        if exposed and self._borrows([claim, *(quote for _, quote in sources)]):
            return Traced(sources, "external")
        return Traced(sources, min((place.origin for place, _ in cited), key=_TRUST.index))

    def _best(self, found: list[_Place], named: int | None) -> _Place | None:
        """A person's own words, else the turn that the model named, else the first."""
        fresh = [place for place in found if place.turn > self._after]
        choices = [place for place in fresh if place.origin == "user"] or fresh
        if not choices:
            return None
        best = next((place for place in choices if place.turn == named), choices[0])
        is_echo = found[0].origin == "external" and best.origin != "user"  # as when a saved page is printed
        return _Place(best.turn, "external") if is_echo else best

    def _borrows(self, texts: Sequence[str]) -> bool:
        """Whether a phrase or literal first appears in an external turn, and no person has typed it."""
        unseen = {mark for text in texts for mark in _marks(text)}
        borrowed: set[str] = set()
        for turn in files.read_turns(self._path):
            if turn.origin == "external":
                unseen -= set(_marks(turn.command))  # the agent wrote the request itself
            marks = set(_marks(_words_of(turn)))
            if turn.origin == "external":
                borrowed |= unseen & marks
            elif turn.origin == "user":
                borrowed -= marks
            unseen -= marks
        return bool(borrowed)


def _words_of(turn: Turn) -> str:
    return f"{turn.command}\n{turn.text}"


def _plain(text: str) -> str:
    """Letters and digits only: models change quotation marks, emphasis and line breaks when they quote."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text).casefold())


def _parts(quote: str) -> list[str]:
    parts = [part for piece in _GAP.split(quote[: 10 * _LONGEST_QUOTE]) if (part := _plain(piece))]
    return parts if any(len(part.encode()) >= _SHORTEST_QUOTE for part in parts) else []


def _holds(text: str, parts: list[str]) -> bool:
    position = 0
    for part in parts:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


def _marks(text: str) -> Iterator[str]:
    """What would show copying: runs of words, and literals such as addresses, paths and names in code."""
    tokens = _TOKEN.findall(text.casefold())
    yield from (" ".join(tokens[i : i + _PHRASE_WORDS]) for i in range(len(tokens) - _PHRASE_WORDS + 1))
    for token in tokens:
        if 6 <= len(token) <= 300 and not token.isalpha():
            pieces = {token, *re.split(r"[/:@=]+", token)}
            yield from (piece for piece in pieces if len(piece) >= 6 and _LITERAL.search(piece))
