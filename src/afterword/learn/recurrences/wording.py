"""A lesson as rules word it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

LONGEST_TITLE = 140


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The text and header fields of a note. The title is the whole lesson."""

    title: str
    details: tuple[str, ...] = ()
    """Paragraphs that follow it."""
    asked_as: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    by_model: bool = False


def code(text: str) -> str:
    """The text as a Markdown code span."""
    line = " ".join(text.split())
    return f"`` {line} ``" if "`" in line else f"`{line}`"


def worded(*titles: str, details: Iterable[str] = (), triggers: Iterable[str] = ()) -> Wording | None:
    """A wording with the first title that is short enough, if any is: a title is never cut off."""
    title = next((title for title in titles if 0 < len(title) <= LONGEST_TITLE), "")
    return Wording(title=title, details=tuple(details), triggers=tuple(triggers)) if title else None


def commonest(texts: Iterable[str]) -> tuple[str, int]:
    """The text that stands most often, the first of equals, and how often. Empty ones do not count."""
    return (Counter(filter(None, texts)).most_common(1) or [("", 0)])[0]


def as_said(sentences: Iterable[str]) -> str:
    """A paragraph with the first few ways in which the person put something."""
    ways = [f"“{sentence}”" for sentence in dict.fromkeys(sentences)]
    return f"The user has said this in several sessions: {', '.join(ways[:3])}."
