"""The unit of training and evaluation: one chunk, with a question that it answers."""

from dataclasses import dataclass
from typing import Literal

ABSENT = "not in memory"
"""The answer that the model is trained to give when no chunk fits."""

EXCERPTS = 3
"""How many chunks go into a prompt as text, beside the vectors."""

Group = Literal["seen", "unseen", "identifier", "cloze", "field", "restate"]


@dataclass(frozen=True, kw_only=True)
class Fact:
    """Facts that share `subject` and `attribute` are twins: one question, different answers."""

    subject: str
    attribute: str
    title: str
    text: str
    question: str
    answer: str
    group: Group
    key: str
    """The text that the question is compared with."""

    @property
    def excerpt(self) -> str:
        """The chunk as it is written into a prompt."""
        return titled(self.title, self.text)


def titled(title: str, text: str) -> str:
    """A chunk with the title of its note, which says what it is about."""
    return text if title in text else f"{title}: {text}"
