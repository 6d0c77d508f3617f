"""A lesson as a draft, with no more in it than its evidence supports."""

import re
from collections.abc import Iterator, Sequence

from afterword.hosts.transcripts import Turn
from afterword.learn.capture.fields import Fields, existing_files
from afterword.learn.capture.reply import Lesson
from afterword.learn.moves.renames import Rename
from afterword.store.archive.evidence import Claim, Traced
from afterword.store.vault.clean import cleaned
from afterword.store.vault.note import STANDING_TYPES, Draft, Note, Source
from afterword.store.vault.triggers import MAX_RULE
from afterword.text.periods import day_of
from afterword.text.sentences import first_sentence
from afterword.text.statements import as_markdown, holds, literals, statements

LONGEST_BODY = 14_000
_MOST_QUOTES = 4
_MOST_LINES = 5
_LONGEST_LINE = 2_000
_TELLS_OF_A_RENAME = re.compile(r"(?i)renam|now (?:called|named)")


def claim_of(lesson: Lesson, target: Note | None) -> Claim:
    """All that the lesson would put in front of a later agent."""
    confirmed = [target.title] if target and lesson.move == "confirm" else []
    return Claim(
        quotes=[(quote.turn, quote.quote) for quote in lesson.evidence[:_MOST_QUOTES]],
        headline=[text[:_LONGEST_LINE] for text in (lesson.title, lesson.rule, *confirmed) if text],
        body=statements(lesson.body[:LONGEST_BODY]),
        extras=[text[:_LONGEST_LINE] for text in _extras(lesson) if text],
        stored="\n".join([target.title, target.description, target.rule, target.body]) if target else "",
        is_wish=lesson.type in (*STANDING_TYPES, "decision"),
    )


def draft_of(lesson: Lesson, traced: Traced, fields: Fields, session: str, project: str | None) -> Draft:
    """The lesson less what `traced` leaves out, and less the fields that the session does not bear out."""

    def kept(*texts: str) -> list[str]:
        return [text for text in texts if 0 < len(text) <= _LONGEST_LINE and text not in traced.left_out]

    sentences = statements(lesson.body)
    left = [sentence for sentence in sentences if sentence not in traced.left_out]
    body = lesson.body if left == sentences else as_markdown(left or kept(lesson.rule, lesson.title)[:1])
    title = "".join(kept(lesson.title, lesson.rule)[:1])
    text = "\n".join([title, *kept(lesson.rule), body])
    cited = _cited_calls(fields.turns, traced)
    return cleaned(
        Draft(
            title=title or first_sentence(body, 120),
            body=body,
            type=lesson.type,
            description="".join(kept(lesson.description)),
            # Without a rule the brief would state the body, which may only tell what happened.
            rule="".join(kept(lesson.rule)) or (title if lesson.rule and len(title) <= MAX_RULE else ""),
            asked_as=tuple(kept(*lesson.asked_as[:_MOST_LINES])),
            project=project if lesson.scope == "project" else None,
            origin=traced.origin,
            day=day_of(traced.turn.time),
            guard=tuple(fields.guards(kept(*lesson.guard[:_MOST_LINES]), f"{text}\n{cited}")),
            triggers=tuple(fields.triggers(lesson.triggers[:_MOST_LINES])),
            checks=tuple(fields.checks(lesson.checks[:_MOST_LINES], text)),
            errors=tuple(fields.errors(lesson.errors[:10])),
            files=tuple(existing_files(lesson.files[:10], traced.turn.cwd)),
            sources=tuple(Source(session, turn, quote) for turn, quote in dict(traced.sources).items()),
        )
    )


def renames_of(lesson: Lesson, draft: Draft, target: Note | None) -> Iterator[Rename]:
    """The renames whose new name stands in the quotes, and whose old one stands there or in the target."""
    quoted = "\n".join(source.quote for source in draft.sources)
    renames = [Rename(each.old.strip("` "), each.new.strip("` ")) for each in lesson.renames[:_MOST_LINES]]
    if target and not renames and lesson.move == "revise" and _TELLS_OF_A_RENAME.search(quoted):
        gone = [name for name in literals(target.body) if not holds(draft.body, name)]
        come = [name for name in literals(draft.body) if not holds(target.body, name)]
        renames = [Rename(gone[0], come[0])] if len(gone) == len(come) == 1 else []
    for rename in renames:
        known = f"{quoted}\n{target.title}\n{target.body}" if target else quoted
        if rename.is_usable and holds(quoted, rename.new) and holds(known, rename.old):
            yield rename


def _extras(lesson: Lesson) -> list[str]:
    lists = (lesson.asked_as, lesson.guard)
    return [lesson.description, lesson.history, *(line for lines in lists for line in lines[:_MOST_LINES])]


def _cited_calls(turns: Sequence[Turn], traced: Traced) -> str:
    """The quotes, and the calls that they come from or answer."""
    near = {number - back for number, _ in traced.sources for back in range(3)}
    calls = [turn.command for turn in turns if turn.number in near]
    return "\n".join([*calls, *(quote for _, quote in traced.sources)])
