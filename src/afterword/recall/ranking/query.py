"""A prompt as the ranker reads it."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from afterword.recall.ranking.excerpts import size
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import well_formed
from afterword.text.sentences import sentences
from afterword.text.terms import terms

# Bytes. The encoder's time grows with the length, so it reads less than the keywords do.
_FOR_VECTOR, _FOR_TERMS = 700, 2400
_ENDS = 100_000  # characters at each end of a paste that are looked at
_BORROWED = 0.6
_SHORT_FOLLOW_UP = 60

_PIECE = lazy_pattern(r"\S.{0,199}")
_FAILURE = lazy_pattern(
    r"error|exception|fatal|panic|fail|denied|refused|cannot|can't|unable|not found|no such|timed out", re.I
)
_FOLLOWS = lazy_pattern(
    r"\W*(?:(?:ok|okay|so|now)\W+)?"
    r"(?:(?:and|but|or|also|same|what about|how about|und|et|y|а)\b|那|では|그럼)",
    re.I,
)


@dataclass(frozen=True)
class Query:
    """`terms` gives each term's emphasis: 1 if the prompt has it, less if it was borrowed."""

    text: str
    terms: dict[str, float]
    pairs: frozenset[tuple[str, str]]
    """Terms that stand side by side."""
    is_whole: bool = True
    """Whether `text` has all of the prompt, as that of a long paste has not."""
    sentences: tuple[frozenset[str], ...] = ()
    """The terms of each sentence of `text`."""
    mended: dict[str, str] = field(default_factory=dict)
    """Terms that stand for a misspelt word, each with that word."""

    @classmethod
    def of(cls, prompt: str, previous: str = "") -> "Query":
        """Read a prompt. A follow-up such as "and for staging?" borrows from the previous one."""
        prompt = gist(prompt, _FOR_TERMS)
        own = terms(prompt)
        emphasis = dict.fromkeys(own, 1.0)
        if previous and len(prompt) <= _SHORT_FOLLOW_UP and _FOLLOWS.match(prompt):
            previous = gist(previous, _FOR_VECTOR // 2)
            emphasis = dict.fromkeys(terms(previous), _BORROWED) | emphasis
            prompt = f"{previous}\n{prompt}"
        text = gist(prompt, _FOR_VECTOR)
        parts = tuple(frozenset(terms(sentence)) for sentence in sentences(text))
        return cls(text, emphasis, frozenset(pairwise(own)), size(prompt) <= _FOR_VECTOR, parts)


def gist(text: str, limit: int) -> str:
    """At most `limit` bytes of a text. Of a long paste it keeps the errors, the questions and both ends."""
    text = well_formed(text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}").strip()
    if size(text) <= limit:
        return text
    found = (piece for sentence in sentences(text) for piece in _PIECE.findall(sentence))
    # Log lines that differ only in their numbers say the same thing.
    pieces = list({re.sub(r"\d+", "0", piece): piece for piece in found}.values())
    last = len(pieces) - 1
    from_ends = sorted(range(len(pieces)), key=lambda n: min(n, last - n - 0.5))
    failures = [n for n in from_ends if _FAILURE.search(pieces[n])]
    questions = [n for n in from_ends if pieces[n].endswith(("?", "？"))]
    kept = set()
    for number in dict.fromkeys([*failures[:1], *questions[:1], last, 0, *failures[1:4], *from_ends[:200]]):
        if (cost := size(pieces[number]) + 1) <= limit:
            kept.add(number)
            limit -= cost
    return "\n".join(pieces[number] for number in sorted(kept))
