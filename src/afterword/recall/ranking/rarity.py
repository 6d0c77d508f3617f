"""How much a term says. A small vault's own counts mean little, so they are blended with shipped ones."""

import json
from collections.abc import Iterable
from functools import cache
from math import log
from pathlib import Path

from afterword.store.index.keywords import Keywords

PRIORS = Path(__file__).with_name("priors.json")
PER = 10_000
"""The priors count the notes, and the prompts, that hold a term among this many."""

_PRIOR_NOTES = 700
_RAREST = 1 / 5000
_COMMON_IN_NOTES, _COMMON_IN_PROMPTS = 0.2, 0.05


class Rarity(dict[str, float]):
    """Each term's inverse document frequency, worked out on first use."""

    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords

    def __missing__(self, term: str) -> float:
        in_notes, in_prompts = (counts.get(term, 0) / PER for counts in _priors())
        # The note that matches must not make its own terms look common.
        others = max(self._keywords.frequency(term) - 1, 0)
        share = (others + _PRIOR_NOTES * in_notes) / (self._keywords.size + _PRIOR_NOTES)
        self[term] = -log(max(share, in_prompts) + _RAREST) + 0.01
        return self[term]

    def boosts(self, terms: Iterable[str], *, history: bool) -> dict[str, float]:
        """For the terms that may match, what turns the keyword index's own IDF into ours."""
        size, held = self._keywords.size, ((term, self._keywords.frequency(term)) for term in terms)
        return {term: self[term] / log(1 + (size - n + 0.5) / (n + 0.5)) for term, n in held if n or history}


def is_common(term: str) -> bool:
    """Whether a term is too usual, in anyone's notes or prompts, to name a subject."""
    in_notes, in_prompts = (counts.get(term, 0) / PER for counts in _priors())
    return in_notes > _COMMON_IN_NOTES or in_prompts > _COMMON_IN_PROMPTS


@cache
def _priors() -> tuple[dict[str, int], dict[str, int]]:
    stored = json.loads(PRIORS.read_bytes())
    notes, prompts = (
        {term: int(count) for count, terms in stored[kind].items() for term in terms.split()}
        for kind in ("notes", "prompts")
    )
    return notes, prompts
