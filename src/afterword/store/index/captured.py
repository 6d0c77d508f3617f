"""What the index keeps of captured notes, which recall judges by a gate of their own."""

import re
from collections.abc import Iterable

from afterword.store.index.passages import Passage
from afterword.store.vault.note import Note
from afterword.text.patterns import lazy_pattern
from afterword.text.terms import terms

_MOST_QUESTIONS = 12
_LONGEST_QUESTION = 300
_OCCASION = lazy_pattern(
    r"\b(?:before|when|whenever|after|while) (?:(?:you|we) (\w+)|(\w+ing)\b)", re.IGNORECASE
)


def is_captured(note: Note) -> bool:
    """Whether a note was drawn from sessions, or says how it is asked for, unlike a document."""
    return (
        bool(note.asked_as)
        or "recurrence" in note.extra
        or (note.type == "page" and "covers" in note.extra)
        or any(source.turn is not None for source in note.sources)
    )


def questions(note: Note) -> dict[int, Passage]:
    """A captured note's `asked_as` entries, or else its title, to be embedded one by one.

    Their numbers count down from -1, apart from the passages'. A team's notes have none, since they come
    with their vectors and a member embeds nothing.
    """
    if not is_captured(note) or note.status != "active" or note.place == "team":
        return {}
    texts = (note.asked_as or (note.title,))[:_MOST_QUESTIONS]
    return {-number: Passage(text[:_LONGEST_QUESTION], 0, 0) for number, text in enumerate(texts, 1)}


def occasions(lines: Iterable[str]) -> set[str]:
    """The actions at which a note says that it applies, as terms: "commit" for "before committing"."""
    return {term for line in lines for verbs in _OCCASION.findall(line) for term in terms("".join(verbs))}


def accounts_of(note: Note) -> tuple[str, ...]:
    """The one-line accounts that a note gives of itself, its title first."""
    return (note.title, note.description, note.rule)


def file_name(entry: str) -> str:
    """What an entry of `files` is looked up by: its last part that is no glob."""
    return next((part for part in reversed(entry.casefold().split("/")) if part and "*" not in part), "")
