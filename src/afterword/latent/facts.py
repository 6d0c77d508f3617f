"""The unit of training and evaluation: one chunk, with a question that it answers."""

import re
from dataclasses import dataclass
from typing import Literal

ABSENT = "not in memory"
"""The answer that the model is trained to give when no chunk fits."""

EXCERPTS = 3
"""How many chunks go into a prompt as text, beside the vectors."""

Arm = Literal["pure", "hybrid", "text"]
"""What a prompt holds: the vectors, the vectors and excerpts, or excerpts alone."""

Group = Literal["seen", "unseen", "words", "identifier"]


@dataclass(frozen=True, kw_only=True)
class Fact:
    """Facts that share `subject` and `attribute` are on one topic, so a store holds only one of them."""

    subject: str
    attribute: str
    title: str
    text: str
    question: str
    answer: str
    group: Group
    key: str
    """The text that the question is compared with."""
    before: str = ""
    """The chunk before it in its note."""

    @property
    def excerpt(self) -> str:
        """The chunk as it is written into a prompt."""
        return titled(self.title, self.text)


def titled(title: str, text: str) -> str:
    """A chunk with the title of its note, which says what it is about."""
    return text if title in text else f"{title}: {text}"


def group_of(answer: str) -> Group:
    """Whether an answer from a real note is plain words, or has digits or marks in it."""
    return "words" if re.fullmatch(r"(?:[^\W\d_]| )+", answer) else "identifier"
