"""A note in one line."""

import re

from afterword.recall.moments.fitting import clipped, size
from afterword.store.vault.note import Note
from afterword.text.cues import prose
from afterword.text.patterns import lazy_pattern
from afterword.text.sentences import sentences

LINE_BYTES = 200
_SUMMARY_BYTES = 420
_SENTENCE_BYTES = 28
"""A shorter title is a label, which says nothing by itself."""
_SUBJECT_BYTES = 70
_READ_CHARACTERS = 2_000
_INSTRUCTS = lazy_pattern(
    r"(?i)\b(?:always|never|do not|don['’]?t|must|should|prefers?|wants?|avoid|instead of|rather than)\b"
    r"|(?:^\W*|: )(?:please )?(?:no|only|use|run|keep|write|open|put|add|ask|call|give|make|read|leave|check"
    r"|pass|set|send|start|stop|update|follow|wait|tell|answer|reply|treat|remove|skip)\b(?![-_])"
)
_STATES = lazy_pattern(
    r"(?i)\b(?:is|are|was|were|has|have|can|cannot|will|not|because|needs?|uses?|fails?|lives?|goes|runs|works"
    r"|requires?|means|breaks|takes|stays?|decided|chose)\b|n['’]t\b"
)


def rule_line(note: Note) -> str:
    """The note's lesson, said once and briefly: its `rule`, or else what its title and text come to."""
    title, body = clipped(note.title, LINE_BYTES), clipped(note.body, 2 * LINE_BYTES)
    if note.rule or "recurrence" in note.extra or not body:
        return clipped(note.rule, 2 * LINE_BYTES) or title
    is_cut_from_text = f"{words(body)} ".startswith(f"{words(title)} ") or (
        title.endswith("…") and words(body).startswith(words(title))
    )
    if is_cut_from_text and size(body) <= LINE_BYTES:
        return body
    if is_cut_from_text or size(body) > LINE_BYTES - min(size(title) + 2, 60):
        return _of_long_note(note, title, is_cut_from_text)
    if _share(title, body) >= 0.8:
        return body
    return title if _share(body, title) == 1 else f"{title}: {body}"


def _of_long_note(note: Note, title: str, is_cut_from_text: bool) -> str:
    """The title if it is the lesson. One that only names a subject is followed by the telling sentence."""
    lines = prose(note.body[:_READ_CHARACTERS]).splitlines()
    text = "\n".join(line for line in lines if not line.startswith("#"))
    said = [sentence.lstrip("-*> ") for sentence in sentences(text)] or [note.body]
    instruction = next(filter(_INSTRUCTS.search, said), "") if note.type == "feedback" else ""
    if is_cut_from_text:
        if words(instruction) in words(opening := clipped(note.body, LINE_BYTES)):
            return opening
    elif (_INSTRUCTS.search(title) and " " in title) or (
        size(title) >= _SENTENCE_BYTES and not instruction and _STATES.search(title)
    ):
        return title
    # The author's own summary comes before a sentence of our choosing, unless it is only another label.
    is_summed_up = size(note.description) > _SUBJECT_BYTES or _INSTRUCTS.search(note.description)
    lesson = note.description if is_summed_up else instruction or note.description or " ".join(said)
    lesson = clipped(lesson, LINE_BYTES)
    return (
        lesson if _share(title, lesson) >= 0.8 else f"{clipped(title, _SUBJECT_BYTES).rstrip('.')}: {lesson}"
    )


def _share(text: str, other: str) -> float:
    """How many of a text's words another has, from 0 to 1."""
    wanted = set(words(text).split())
    return len(wanted.intersection(words(other).split())) / len(wanted) if wanted else 1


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
