"""What matched, in words for the recall log and `recall --explain`."""

from collections.abc import Mapping

from afterword.recall.ranking.candidate import Candidate
from afterword.text.plain import one_line
from afterword.text.terms import terms

_MOST_WORDS = 4
_TELLING = 2.5
_CLOSE_PHRASING = 0.3
_PUNCTUATION = ".,;:!?()[]{}<>\"'`*“”"


class Matches:
    """Says for each candidate what it has in common with one prompt."""

    def __init__(self, prompt: str, weights: Mapping[str, float], mended: Mapping[str, str]) -> None:
        self._weights = {term: weight for term, weight in weights.items() if weight > _TELLING}
        words = sorted({word.strip(_PUNCTUATION) for word in prompt.split()}, key=lambda w: (-len(w), w))
        self._words = {term: word for word in words for term in terms(word)} | dict(mended)

    def of(self, candidate: Candidate) -> str:
        """One sentence."""
        if candidate.called_for:
            return candidate.called_for
        if candidate.signals.get("phrasing", 0) >= _CLOSE_PHRASING:
            return f"The prompt is like “{one_line(candidate.phrasing, 80)}”."
        shared = self._weights.keys() & self._words.keys() & candidate.held[candidate.passage]
        rarest = sorted(shared, key=lambda term: (-self._weights[term], term))
        words = [f"“{one_line(word, 30)}”" for word in dict.fromkeys(map(self._words.__getitem__, rarest))]
        return f"It shares {', '.join(words[:_MOST_WORDS])}." if words else "It shares no telling word."
