"""The parts of a note below its header: the title line, the body and History."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from afterword.text.patterns import lazy_pattern

_HEADING_OR_FENCE = lazy_pattern(r"^(?: {0,3}(`{3,}|~{3,})|(#{1,2})[ \t]+)([^\n]*)\n?", re.MULTILINE)
_UNDERLINED_TITLE = lazy_pattern(r"\s*+([^\n]{1,300})\n={3,}[ \t]*(?:\n|\Z)")


@dataclass(frozen=True)
class Heading:
    """A first- or second-level heading, and the span of its line."""

    level: int
    text: str
    start: int
    end: int

    @property
    def is_history(self) -> bool:
        """Whether this heading opens the History section."""
        return self.level == 2 and self.text.lower() == "history"


def headings(text: str) -> Iterator[Heading]:
    """The headings outside code blocks."""
    fence = ""
    for match in _HEADING_OR_FENCE.finditer(text):
        marks, hashes, rest = match.groups()
        if hashes and not fence:
            words, _, closing = rest.strip().rpartition(" ")
            title = words.strip() if words and not closing.strip("#") else rest.strip()
            yield Heading(len(hashes), title, match.start(), match.end())
        elif marks and not fence and "`" not in rest:
            fence = marks
        elif marks and fence and marks.startswith(fence) and not rest.strip():
            fence = ""


def closed(body: str) -> str:
    """The text with any open code block closed, so that it cannot swallow the sections after it."""
    for ending in ("", "\n" + "`" * 3, "\n" + "~" * 3, "\n" + "`" * 40, "\n" + "~" * 40):
        if any(heading.start > len(body) for heading in headings(f"{body}{ending}\n# end")):
            return body + ending
    return body


def split_title(text: str) -> tuple[str, str]:
    """The title that the text opens with, or "", and the rest."""
    first = next(headings(text), None)
    if first and first.level == 1 and not text[: first.start].strip():
        return first.text, text[first.end :]
    if underlined := _UNDERLINED_TITLE.match(text):
        return underlined[1].strip(), text[underlined.end() :]
    return "", text


def history_span(text: str) -> tuple[Heading, int] | None:
    """The History heading, and where its section ends."""
    found = headings(text)
    history = next((heading for heading in found if heading.is_history), None)
    if history is None:
        return None
    following = next(found, None)
    return history, following.start if following else len(text)
