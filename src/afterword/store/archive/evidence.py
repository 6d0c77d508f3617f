"""Finding a model's quotes in a session, and stamping the origin of what it built on them.

The origin follows from where the words stand. Nothing that the model says about it counts.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from afterword.home import Home
from afterword.hosts.transcripts.turn import Origin, Turn
from afterword.store.archive import files
from afterword.text.plain import one_line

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


Claim = tuple[Iterable[tuple[int | None, str]], str]
"""Quotes, each with the turn that it is said to be from, and the text that they are to support."""


@dataclass(frozen=True)
class _Place:
    turn: int
    origin: Origin


@dataclass(frozen=True)
class _Quote:
    named_turn: int | None
    text: str
    parts: list[str]
    places: list[_Place] = field(default_factory=list)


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
        return self.trace_all([(quotes, claim)])[0]

    def trace_all(self, claims: Sequence[Claim]) -> list[Traced | None]:
        """`trace` for several claims, at the cost of one."""
        groups = [
            [_Quote(number, one_line(text, _LONGEST_QUOTE), _parts(text)) for number, text in quotes]
            for quotes, _ in claims
        ]
        exposed = self._locate([quote for group in groups for quote in group if quote.parts])
        traces = [self._cited(group) for group in groups]
        if not (exposed and any(traces)):
            return traces
        marks = [
            {mark for text in (claim, *(q for _, q in found.sources)) for mark in _marks(text)}
            if found
            else set()
            for (_, claim), found in zip(claims, traces, strict=True)
        ]
        borrowed = self._borrowed(set().union(*marks))
        return [
            Traced(found.sources, "external") if found and own & borrowed else found
            for found, own in zip(traces, marks, strict=True)
        ]

    def _locate(self, quotes: Sequence[_Quote]) -> bool:
        """Fill in where each quote stands, and return whether the session has read anything external."""
        exposed = False
        for turn in files.read_turns(self._path) if quotes else ():
            exposed = exposed or turn.origin == "external"
            text = _plain(_words_of(turn)) if turn.action != "memory" else ""
            for quote in quotes:
                if _holds(text, quote.parts):
                    is_agents = turn.role == "assistant" or _holds(_plain(turn.command), quote.parts)
                    quote.places.append(
                        _Place(turn.number, "external" if exposed and is_agents else turn.origin)
                    )
        return exposed

    def _cited(self, quotes: Sequence[_Quote]) -> Traced | None:
        cited = [(place, quote.text) for quote in quotes if (place := self._best(quote))]
        if not cited:
            return None
        sources = tuple(dict.fromkeys((place.turn, text) for place, text in cited))
        return Traced(sources, min((place.origin for place, _ in cited), key=_TRUST.index))

    def _best(self, quote: _Quote) -> _Place | None:
        """A person's own words, else the turn that the model named, else the first."""
        fresh = [place for place in quote.places if place.turn > self._after]
        choices = [place for place in fresh if place.origin == "user"] or fresh
        if not choices:
            return None
        best = next((place for place in choices if place.turn == quote.named_turn), choices[0])
        # As when a saved page is printed.
        is_echo = quote.places[0].origin == "external" and best.origin != "user"
        return _Place(best.turn, "external") if is_echo else best

    def _borrowed(self, marks: set[str]) -> set[str]:
        """The phrases and literals that first appear in an external turn, and that no person has typed."""
        # Most claims share nothing with an external turn, and then the other turns need no reading.
        external = (turn for turn in files.read_turns(self._path) if turn.origin == "external")
        unseen = {mark for turn in external for mark in marks.intersection(_marks(turn.text))}
        borrowed: set[str] = set()
        for turn in files.read_turns(self._path):
            if not (unseen or borrowed):
                break
            if turn.origin == "user":
                borrowed.difference_update(_marks(turn.text))
            if unseen and turn.origin == "external":
                unseen.difference_update(_marks(turn.command))  # the agent wrote the request itself
                borrowed |= unseen.intersection(_marks(turn.text))
                unseen -= borrowed
            elif unseen:
                unseen.difference_update(_marks(_words_of(turn)))
        return borrowed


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
