"""Giving requests that mean the same one key."""

from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from afterword.learn.recurrences.kinds.words import COMPANIONS
from afterword.learn.recurrences.requests import content, is_forbidding, overlap
from afterword.recall.ranking.recaller import Recaller
from afterword.store import incidents
from afterword.store.incidents import Incident

if TYPE_CHECKING:
    from afterword.models.encoder.encoder import Encoder

_MOST_KNOWN = 600
"""A request is compared with so many of the project's, which keeps its cost the same in any history."""
_COMPARED = 3
_SAME_WORDS, _SOME_WORDS, _SAME_MEANING = 0.65, 0.25, 0.9


class Requests:
    """The requests that a project has had most often and most lately."""

    def __init__(self, recaller: Recaller, project: str) -> None:
        self._recaller = recaller
        self._by_word: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for key, request in incidents.subjects(recaller.home, project, "words", _MOST_KNOWN):
            self._add(key, request)

    def key_for(self, incident: Incident) -> str:
        """The key of a known request with nearly the same words or meaning, or else its own."""
        request = incident.subject
        known = {key: text for word in content(request) for key, text in self._by_word[word].items()}
        if incident.key in COMPANIONS:
            self._add(incident.key, request)
        if incident.key in known or incident.key in COMPANIONS:
            return incident.key
        alike = sorted(
            (
                (_likeness(request, text), key, text)
                for key, text in known.items()
                if is_forbidding(text) == is_forbidding(request)
            ),
            reverse=True,
        )
        for share, key, text in alike[:_COMPARED]:
            if share >= _SAME_WORDS or (share >= _SOME_WORDS and self._means_the_same(request, text)):
                return key
        self._add(incident.key, request)
        return incident.key

    def _add(self, key: str, request: str) -> None:
        for word in content(request):
            self._by_word[word][key] = request

    def _means_the_same(self, one: str, other: str) -> bool:
        # To an encoder that was trained on English, all texts in another script look alike.
        encoder = (
            self._recaller.index.encoder()
            if self._recaller.uses_vectors and (one + other).isascii()
            else None
        )
        return encoder is not None and float(_vector(encoder, one) @ _vector(encoder, other)) >= _SAME_MEANING


def _likeness(one: str, other: str) -> float:
    """The share of their words that both have. The same verb and object are the same request.

    So is a ban that has another's words and a word or two more.
    """
    has_same_start = content(one)[:2] == content(other)[:2] and (one + other).isascii()
    fewer, more = sorted((set(content(one)), set(content(other))), key=len)
    is_same_ban = is_forbidding(one) and fewer <= more and len(more) <= len(fewer) + 2
    return max(overlap(one, other), _SAME_WORDS * (has_same_start or is_same_ban))


@lru_cache(maxsize=2048)
def _vector(encoder: "Encoder", text: str) -> Any:
    return encoder.encode([text])[0]
