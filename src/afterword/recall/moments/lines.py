"""A note in one line."""

import re

from afterword.recall.moments.fitting import clipped, size
from afterword.store.vault.note import Note

LINE_BYTES = 200
_SUMMARY_BYTES = 420
_SENTENCE_BYTES = 28
"""A shorter title is a label, which says nothing by itself."""


def rule_line(note: Note) -> str:
    """The note's lesson, said once and briefly: its `rule`, or else its title or its short text."""
    title, body = clipped(note.title, LINE_BYTES), clipped(note.body, 2 * LINE_BYTES)
    if note.rule or "recurrence" in note.extra or not body:
        return clipped(note.rule, 2 * LINE_BYTES) or title
    if words(body).startswith(words(title)):  # the title was cut from the text
        return clipped(body, LINE_BYTES)
    if size(title) < _SENTENCE_BYTES:
        return statement(note, LINE_BYTES)
    if size(body) > LINE_BYTES - 60:
        return title
    if _covers(body, title):
        return body
    return title if _covers(title, body) else f"{title}: {body}"


def _covers(text: str, other: str) -> bool:
    """Whether a text has nearly all the words of another."""
    wanted = set(words(other).split())
    return 5 * len(wanted.intersection(words(text).split())) >= 4 * len(wanted)


def statement(note: Note, limit: int) -> str:
    """As much of what the note says as fits into one line of `limit` bytes."""
    title, body = clipped(note.title, 120), clipped(note.body, 4 * limit)
    if size(body) > limit and note.description:
        gist = clipped(note.description, limit)
        body = gist if limit <= LINE_BYTES or words(gist) in words(body) else f"{gist} {body}"
    is_repeated = words(title) in words(body)
    # The title gives way first: the text is what the person said.
    if body and (is_repeated or size(f"{title}: {body}") > limit):
        return clipped(body, limit)
    return f"{title}: {body}" if body else title


def summary(note: Note) -> str:
    """A list item with the lesson, the start of the text if that says more, and the note's file."""
    lesson, body = clipped(note.rule or note.title, LINE_BYTES), clipped(note.body, _SUMMARY_BYTES)
    text = body if words(lesson) in words(body) else f"{lesson.rstrip('.')}. {body}".strip()
    return f"- {text} ({clipped(str(note.path), 1000)}{'; may be out of date' if note.stale else ''})"


def words(text: str) -> str:
    """The text without case, punctuation or markup, for telling whether two say the same."""
    return " ".join(re.findall(r"\w+", text.casefold()))
