"""Where in a session a quote stands."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from afterword.store.archive.evidence.passages import TRUST, Passage
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line

_SHORTEST = 8
"""Bytes. Less than this is found in any transcript, and so proves nothing."""
_LONGEST = 300
_MOST_PLACES = 200
_GAP = lazy_pattern(r"\[?(?:…|\.\.\.)\]?")
_IGNORED = lazy_pattern(r"[\W_]+")


@dataclass
class Quote:
    """Words that a model copied, and the passages that have them."""

    named_turn: int | None
    text: str
    parts: list[str]
    places: list[Passage] = field(default_factory=list)

    @classmethod
    def of(cls, turn: int | None, text: str) -> "Quote":
        """A quote that is said to be from a turn. An ellipsis in it stands for any text."""
        parts = [part for piece in _GAP.split(text[: 10 * _LONGEST]) if (part := _plain(piece))]
        is_telling = any(len(part.encode()) >= _SHORTEST for part in parts)
        return cls(turn, one_line(text, _LONGEST), parts if is_telling else [])

    def place(self, after: int) -> Passage | None:
        """Above turn `after`: a person's own words, else the turn that the model named, else the first."""
        fresh = [place for place in self.places if place.turn.number > after]
        choices = [place for place in fresh if place.voice == "person"] or fresh
        if not choices:
            return None
        best = next((place for place in choices if place.turn.number == self.named_turn), choices[0])
        # As when a saved page is printed.
        is_echo = self.places[0].voice == "outside" and best.voice != "person"
        return best._replace(voice="outside") if is_echo else best


def locate(quotes: Sequence[Quote], session: Iterable[Passage], after: int) -> None:
    """Fill in the places of each quote."""
    for turn, group in groupby(session, key=lambda passage: passage.turn):
        whole = _plain(f"{turn.command}\n{turn.text}")
        here = [quote for quote in quotes if quote.parts and _holds(whole, quote.parts)]
        passages = list(group) if here else []
        for quote in here:
            if (
                not quote.places
                or (turn.number > after and len(quote.places) < _MOST_PLACES)
                or turn.role == "user"
            ):
                quote.places.append(_holder(quote, passages))


def _holder(quote: Quote, passages: list[Passage]) -> Passage:
    """The passage that has all of the quote. One that runs across several is as weak as the weakest."""
    texts = [_plain(passage.text) for passage in passages]
    for passage, text in zip(passages, texts, strict=True):
        if _holds(text, quote.parts):
            return passage
    words = "".join(quote.parts)
    touched = [
        passage
        for passage, text in zip(passages, texts, strict=True)
        if text and (text[:_SHORTEST] in words or text[-_SHORTEST:] in words)
    ] or passages
    if touched[0].voice == "person" and all(passage.voice in ("person", "local") for passage in touched):
        return touched[0]  # a sentence, and the code block that it brings in
    return min(touched, key=lambda passage: TRUST.index(passage.origin))


def _plain(text: str) -> str:
    """Letters and digits only: models change quotation marks, emphasis and line breaks when they quote."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", text).casefold())


def _holds(text: str, parts: list[str]) -> bool:
    position = 0
    for part in parts:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True
