"""Signals for captured notes, from the words that a prompt shares with a note's header and text.

In one project every note shares words with every prompt. So a note is measured against the others, and what
its header says counts for more than its text. Pure Python, since a cold hook runs it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import log, sqrt

from afterword.recall.ranking.candidate import Candidate
from afterword.recall.ranking.query import Query
from afterword.recall.ranking.rarity import general_weight
from afterword.recall.ranking.trivial import is_subject, subject_terms
from afterword.store.index.captured import accounts_of, occasions

_CLAUSE_END = re.compile(r"[,;:!?\n]|\.(?:\s|$)| [-+&] |\b(?:and|then|but|so)\b", re.IGNORECASE)
_OPENING = 400  # characters: a long prompt makes its request first
_PEERS = 30
_SLACK = 2.0  # added to a prompt's weight, so that one common word is no perfect match
_GOOD_MATCH = 1.5
_TELLING_VERB = 3.0


@dataclass(frozen=True)
class Header:
    """A captured note's header, as terms."""

    mentions: Mapping[str, int]
    """How many of its lines hold each term."""
    phrasings: Mapping[str, frozenset[str]]
    """The title, and each entry of `asked_as`."""
    occasions: frozenset[str]


def clauses(query: Query) -> list[list[str]]:
    """The terms of each clause at the start of a prompt. In a request, the first is its verb."""
    return [found for text in _CLAUSE_END.split(query.text[:_OPENING]) if (found := subject_terms(text))]


def add_signals(candidates: Sequence[Candidate], query: Query, rarity: Mapping[str, float]) -> None:
    """Measure each captured candidate against a prompt."""
    weights = {term: emphasis * rarity[term] for term, emphasis in query.terms.items() if is_subject(term)}
    scale, parts = sqrt(sum(weights.values()) + _SLACK), clauses(query)
    # The more that follows a first word, the less sure it is that the clause asks for just that action.
    verbs = {
        clause[0]: min(general_weight(clause[0]) / _TELLING_VERB, 1.0) / sqrt(len(clause))
        for clause in sorted(parts, key=len, reverse=True)
    }
    masses = {frozenset(clause): _mass(set(clause), rarity) + _SLACK for clause in parts}
    strengths = []
    for candidate in candidates:
        header = _header_of(candidate)
        held = (weights.keys() & header.mentions.keys()).union(*candidate.held) & weights.keys()
        strengths.append(sum(weights[term] * log(2 + header.mentions.get(term, 0)) for term in held) / scale)
        overlap, candidate.phrasing = _closest_phrasing(header, masses, rarity)
        candidate.signals |= {
            "phrasing": overlap,
            "occasion": max((verbs[verb] for verb in header.occasions & verbs.keys()), default=0.0),
        }
        if candidate.captured and "recurrence" in candidate.captured.extra:
            note = candidate.captured
            sayings = (header.phrasings.get(text, frozenset()) for text in (note.title, *note.asked_as))
            candidate.signals["quoted"] = max(
                _mass(s & held, rarity) / (_mass(s, rarity) or 1.0) for s in sayings
            )
    usual, best = sum(sorted(strengths)[-_PEERS:]) / _PEERS, max([_GOOD_MATCH, *strengths])
    for candidate, strength in zip(candidates, strengths, strict=True):
        candidate.signals |= {"wording": strength - usual, "relative": strength / best}


def _closest_phrasing(
    header: Header, masses: Mapping[frozenset[str], float], rarity: Mapping[str, float]
) -> tuple[float, str]:
    """The largest overlap between one clause of the prompt and one phrasing, and that phrasing."""
    overlaps = (
        (_mass(shared, rarity) / sqrt((_mass(words, rarity) + 1) * mass), text)
        for text, words in header.phrasings.items()
        for clause, mass in masses.items()
        if (shared := words & clause)
    )
    return max(overlaps, default=(0.0, ""))


def _mass(terms: Iterable[str], rarity: Mapping[str, float]) -> float:
    return sum(map(rarity.__getitem__, terms))


def _header_of(candidate: Candidate) -> Header:
    note = candidate.captured
    assert note is not None
    return _header(accounts_of(note), note.asked_as)


@lru_cache(maxsize=2000)
def _header(accounts: tuple[str, ...], asked_as: tuple[str, ...]) -> Header:
    return Header(
        Counter(term for line in (*accounts, *asked_as) for term in set(subject_terms(line))),
        {text: frozenset(subject_terms(text)) for text in (accounts[0], *asked_as)},
        frozenset(occasions(accounts)),
    )
