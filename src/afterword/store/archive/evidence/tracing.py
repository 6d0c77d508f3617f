"""A claim's origin, from its quotes and from what they bear out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from afterword.home import Home
from afterword.hosts.transcripts.turn import Origin, Turn
from afterword.store.archive.evidence.passages import TRUST, Passage, passages
from afterword.store.archive.evidence.quotes import Quote, locate
from afterword.store.archive.evidence.support import Support
from afterword.store.archive.evidence.wording import Wording, marks, words
from afterword.text.statements import statements

_LONGEST_REMARK = 1_500
"""All of a shorter message supports what is quoted from it. A longer one may hold a paste without marks."""
_Cited = list[tuple[Passage, str]]


@dataclass(frozen=True)
class Claim:
    """What a model wrote, in sentences, with its quotes and the turn that each is said to be from."""

    quotes: Sequence[tuple[int | None, str]]
    headline: Sequence[str]
    """Its title and the like, which say what the rest may enlarge on."""
    body: Sequence[str] = ()
    extras: Sequence[str] = ()
    """Lines that it can do without, such as guards."""
    stored: str = ""
    """The text of the note that it changes."""
    is_wish: bool = False
    """It says what the person wants, so their words alone decide its origin if it quotes them."""

    @property
    def sentences(self) -> list[str]:
        """All that is to be judged."""
        return [*self.headline, *self.body, *self.extras]


@dataclass(frozen=True)
class Traced:
    """The quotes that a claim rests on, each with the number of its turn, and its origin."""

    sources: tuple[tuple[int, str], ...]
    origin: Origin
    turn: Turn
    """The latest of those turns, which dates and places the claim."""
    left_out: frozenset[str] = frozenset()
    """The sentences that must go for the claim to have that origin."""


class Evidence:
    """Checks claims against one archived session. Quotes must stand in a turn above `after`."""

    def __init__(self, home: Home, session: str, after: int = 0) -> None:
        self._home = home
        self._session = session
        self._after = after

    def trace(self, quotes: Iterable[tuple[int | None, str]], text: str, stored: str = "") -> Traced | None:
        """`trace_all` for one text that stands or falls as a whole."""
        [traced] = self.trace_all([Claim(list(quotes), statements(text), stored=stored)])
        return (
            replace(traced, origin="external", left_out=frozenset()) if traced and traced.left_out else traced
        )

    def trace_all(self, claims: Sequence[Claim]) -> list[Traced | None]:
        """Where each claim's quotes stand, or None if none does, and what they support.

        A quote vouches only for what it speaks of. Having read a page taints nothing by itself.
        """
        groups = [[Quote.of(*quote) for quote in claim.quotes] for claim in claims]
        if quotes := [quote for group in groups for quote in group]:
            locate(quotes, passages(self._home, self._session), self._after)
        cited = [[(place, q.text) for q in group if (place := q.place(self._after))] for group in groups]
        texts = [
            text for claim, found in zip(claims, cited, strict=True) if found for text in claim.sentences
        ]
        wording = Wording(set().union(*map(words, texts)), set().union(*map(marks, texts)))
        if texts:
            wording.read(passages(self._home, self._session))
        return [_judged(c, found, wording) if found else None for c, found in zip(claims, cited, strict=True)]


def _judged(claim: Claim, cited: _Cited, wording: Wording) -> Traced:
    trusted = [(place, quote) for place, quote in cited if place.origin != "external"]
    said = [(place, quote) for place, quote in trusted if place.voice == "person"]
    for basis in filter(None, [said if claim.is_wish and said != trusted else [], trusted]):
        traced = _resting_on(basis, claim, wording, admits_more=len(basis) < len(cited))
        if traced:
            return traced
    if trusted == cited and not wording.is_exposed and not _borrows(claim, _support(cited, claim, wording)):
        # Nothing shows where it is from, and no stranger has spoken.
        return replace(_traced(cited), origin="agent") if wording.has_output else _traced(cited)
    return replace(_traced(cited), origin="external")


def _resting_on(basis: _Cited, claim: Claim, wording: Wording, *, admits_more: bool) -> Traced | None:
    """The claim as far as these quotes bear it out, or None if they do not bear out its gist."""
    support = _support(basis, claim, wording)
    verdicts = {sentence: support.judge(sentence) for sentence in claim.headline}
    headline = [sentence for sentence in claim.headline if verdicts[sentence] == "supported"]
    topic = frozenset().union(*map(words, headline))
    verdicts |= {sentence: support.judge(sentence, topic) for sentence in (*claim.body, *claim.extras)}
    body = [sentence for sentence in claim.body if verdicts[sentence] == "supported"]
    has_gist = any(map(support.is_quoted, headline)) or (
        not (admits_more or "borrowed" in verdicts.values())
        and 2 * len(body) >= len(claim.body)
        and any(map(support.is_quoted, body))
    )
    left_out = frozenset(sentence for sentence, verdict in verdicts.items() if verdict != "supported")
    return replace(_traced(basis), left_out=left_out) if has_gist else None


def _borrows(claim: Claim, support: Support) -> bool:
    return any(support.judge(sentence) == "borrowed" for sentence in claim.sentences)


def _support(basis: _Cited, claim: Claim, wording: Wording) -> Support:
    first_hand, hearsay = [], []
    for place, quote in basis:
        if place.turn.role == "assistant" or place.voice == "document":
            hearsay.append(quote)
        else:
            is_whole = place.voice == "person" and len(place.text) <= _LONGEST_REMARK
            first_hand += [place.text if is_whole else quote, place.turn.command[:300] * place.turn.failed]
    return Support(
        wording,
        cited="\n".join(first_hand + hearsay),
        first_hand="\n".join(first_hand),
        stored=claim.stored,
        is_persons=any(place.voice == "person" for place, _ in basis),
        occasion="\n".join(place.occasion for place, _ in basis),
    )


def _traced(cited: _Cited) -> Traced:
    places = [place for place, _ in cited]
    return Traced(
        sources=tuple(dict.fromkeys((place.turn.number, quote) for place, quote in cited)),
        origin=min((place.origin for place in places), key=TRUST.index),
        turn=max((place.turn for place in places), key=lambda turn: turn.number),
    )
