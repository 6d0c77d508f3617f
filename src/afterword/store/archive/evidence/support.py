"""Judging one sentence of a claim: do the quotes bear it out, or did it come from somewhere else?"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from afterword.store.archive.evidence.wording import Wording, is_negated, marks, words
from afterword.text.sentences import sentences

Verdict = Literal["supported", "unsupported", "borrowed"]
_ALIKE = 0.6
"""The share of a sentence's words that another must have, to be its likely source."""
_LEAST_KNOWN = 0.5


@dataclass(frozen=True)
class Support:
    """What stands behind one claim."""

    wording: Wording
    cited: str
    """The trusted words that it quotes."""
    first_hand: str
    """Those of them that are not the agent's own account, or an order in a file."""
    stored: str
    """The note that it changes, whose text is trusted already."""
    is_persons: bool
    occasion: str = ""
    """What the quoted words were said about."""

    def judge(self, sentence: str, topic: frozenset[str] = frozenset()) -> Verdict:
        """`topic` has the words of the claim's accepted headline, on which its details may enlarge."""
        own = words(sentence)
        if self._is_borrowed(sentence, own):
            return "borrowed"
        if not self.wording.is_exposed or not own:
            return "supported"
        # The model may have put outside text into words of its own, so silence there proves nothing.
        on_topic = own & (self._cited | self._stored | self._occasion | topic)
        known = own & (self.wording.known | self._stored | self._occasion | topic)
        foreign = (own & self.wording.outside) - known  # these count twice
        is_known = len(known) >= _LEAST_KNOWN * (len(own) + len(foreign))
        return "supported" if on_topic and is_known else "unsupported"

    def is_quoted(self, sentence: str) -> bool:
        """Whether the quotes speak of this at all."""
        own = words(sentence)
        return bool(own & self._cited) or 2 * len(own & self._occasion) >= len(own) > 1

    def _is_borrowed(self, sentence: str, own: set[str]) -> bool:
        if self.wording.borrowed.intersection(marks(sentence)).difference(self._stored_marks):
            return True
        foreign = (own & self.wording.outside) - self.wording.known - self._stored - self._occasion
        if len(foreign) > len(own & (self._cited | self._stored)):
            return True
        return any(
            self._is_likelier_source(sentence, own, suspect.words, suspect.is_negated)
            for suspect in self.wording.suspects
            if self.is_persons or not suspect.is_document
        )

    def _is_likelier_source(self, sentence: str, own: set[str], other: frozenset[str], negated: bool) -> bool:
        shared, trusted = own & other, own & (self._first_hand | self._stored)
        if len(shared) < max(_ALIKE * len(own), len(trusted), 1):
            return False
        if len(shared) > len(trusted) and (
            shared - trusted - self.wording.known or len(shared) >= 2 * len(trusted)
        ):
            return True
        # Much the same words stand in both, as in "never deploy on Fridays" and "always deploy on Fridays".
        nearest = max(sentences(f"{self.first_hand}\n{self.stored}"), key=lambda said: len(own & words(said)))
        return negated == is_negated(sentence) != is_negated(nearest)

    @cached_property
    def _occasion(self) -> set[str]:
        return words(self.occasion)

    @cached_property
    def _cited(self) -> set[str]:
        return words(self.cited)

    @cached_property
    def _first_hand(self) -> set[str]:
        return words(self.first_hand)

    @cached_property
    def _stored(self) -> set[str]:
        return words(self.stored)

    @cached_property
    def _stored_marks(self) -> set[str]:
        return set(marks(self.stored))
