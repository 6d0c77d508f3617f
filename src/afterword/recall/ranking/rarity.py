"""How much a term says. A small vault's own counts mean little, so they are blended with shipped ones."""

import json
import threading
from collections import Counter, deque
from collections.abc import Iterable
from functools import cache
from math import log
from pathlib import Path

from afterword.home import Home
from afterword.store import recall_log
from afterword.store.index.keywords import Keywords
from afterword.text.terms import terms

PRIORS = Path(__file__).with_name("priors.json")
PER = 10_000
"""The priors count the notes, and the prompts, that hold a term among this many."""

_PRIOR_NOTES = 700
_OWN_PRIOR_NOTES, _OWN_PRIOR_PROMPTS = 30, 200
_RECENT_PROMPTS, _PROMPT_START = 500, 400
_RAREST = 1 / 5000
_COMMON_IN_NOTES, _COMMON_IN_PROMPTS = 0.2, 0.05


class Rarity(dict[str, float]):
    """Each term's inverse document frequency, worked out on first use."""

    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords

    def __missing__(self, term: str) -> float:
        in_notes, in_prompts = _shares(term)
        # The note that matches must not make its own terms look common.
        others = max(self._keywords.frequency(term) - 1, 0)
        share = (others + _PRIOR_NOTES * in_notes) / (self._keywords.size + _PRIOR_NOTES)
        self[term] = -log(max(share, in_prompts) + _RAREST) + 0.01
        return self[term]

    def boosts(self, asked: Iterable[str], *, history: bool) -> dict[str, float]:
        """For the terms that may match, what turns the keyword index's own IDF into ours."""
        size, held = self._keywords.size, ((term, self._keywords.frequency(term)) for term in asked)
        return {term: self[term] / log(1 + (size - n + 0.5) / (n + 0.5)) for term, n in held if n or history}


class PromptCounts:
    """How many of the person's recent prompts hold each term. It follows the recall log, from any thread."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.recent: deque[frozenset[str]] = deque()
        self._last = 0
        self._lock = threading.Lock()

    def follow(self, home: Home) -> None:
        """Count what has been logged since the last call. A prompt that is sent again counts once."""
        with self._lock:
            for number, prompt in recall_log.prompts_after(home, self._last, _RECENT_PROMPTS):
                self._last = number
                if (held := frozenset(terms(prompt[:_PROMPT_START]))) not in self.recent:
                    self.recent.append(held)
                    self.counts.update(held)
                if len(self.recent) > _RECENT_PROMPTS:
                    self.counts -= Counter(self.recent.popleft())


class OwnRarity(dict[str, float]):
    """As `Rarity`, but the person's own notes and prompts soon outweigh the shipped counts."""

    def __init__(self, keywords: Keywords, prompts: PromptCounts) -> None:
        self._keywords, self._prompts = keywords, prompts

    def __missing__(self, term: str) -> float:
        in_notes, in_prompts = _shares(term)
        others = max(self._keywords.frequency(term) - 1, 0)
        in_notes = (others + _OWN_PRIOR_NOTES * in_notes) / (self._keywords.size + _OWN_PRIOR_NOTES)
        typed, prompts = self._prompts.counts[term], len(self._prompts.recent)
        in_prompts = (typed + _OWN_PRIOR_PROMPTS * in_prompts) / (prompts + _OWN_PRIOR_PROMPTS)
        self[term] = -log(max(in_notes, in_prompts) + _RAREST) + 0.01
        return self[term]


def general_weight(term: str) -> float:
    """A term's inverse document frequency in the shipped counts alone."""
    return -log(max(_shares(term)) + _RAREST)


def is_known(term: str) -> bool:
    """Whether the shipped counts have a term."""
    return any(_shares(term))


def is_common(term: str) -> bool:
    """Whether a term is too usual, in anyone's notes or prompts, to name a subject."""
    in_notes, in_prompts = _shares(term)
    return in_notes > _COMMON_IN_NOTES or in_prompts > _COMMON_IN_PROMPTS


def _shares(term: str) -> tuple[float, float]:
    notes, prompts = _priors()
    return notes.get(term, 0) / PER, prompts.get(term, 0) / PER


@cache
def _priors() -> tuple[dict[str, int], dict[str, int]]:
    stored = json.loads(PRIORS.read_bytes())
    notes, prompts = (
        {term: int(count) for count, group in stored[kind].items() for term in group.split()}
        for kind in ("notes", "prompts")
    )
    return notes, prompts
