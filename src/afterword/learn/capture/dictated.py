"""What a person types after `/remember`, kept whole and in their words.

The prompt hook saves it at once. Capture meets it again in the transcript, which shows who typed it.
"""

import re
from collections.abc import Iterator

from afterword.home import Home
from afterword.hosts.transcripts.turn import Turn
from afterword.learn.capture.statements import statement_draft
from afterword.store.vault import journal
from afterword.store.vault.note import Draft, Source
from afterword.text.cues import WISH
from afterword.text.patterns import lazy_pattern
from afterword.text.plain import one_line

ACTOR = "command"
LONGEST = 20_000
_POINTS_BACK = lazy_pattern(
    r"(?:(?:all (?:of )?)?(?:this|that|it|these|those|the above)(?:\W+\w+){0,2}"
    r"|(?:what|how) (?:we|you|i) .{0,60})?\W*",
    re.IGNORECASE,
)


def says_it_all(words: str) -> bool:
    """Whether the words can stand as a note, unlike "this" or "what we just did"."""
    return not _POINTS_BACK.fullmatch(words[:200]) or len(words) > 200


def dictated(turn: Turn, session: str, project: str | None) -> Iterator[Draft]:
    """The draft for the words after `/remember`, if they make one."""
    if says_it_all(turn.text) and len(turn.text) <= LONGEST:
        fact = re.sub(r"(?i)\Athat (?=(?:we|i|our|my|the|you) )", "", turn.text)
        source = Source(session, turn.number or None, one_line(turn.text, 300))
        yield statement_draft(fact, source, turn.origin, project, is_wish=bool(WISH.search(fact)))


def was_taken_back(home: Home, draft: Draft, session: str) -> bool:
    """Whether the last that the commands of a session did with this note was undone, or was to retire it."""
    entries = (entry for entry in journal.entries(home, batch=session) if entry.actor == ACTOR)
    last = next((entry for entry in entries if entry.title == draft.title), None)
    return last is not None and (last.undone_by is not None or last.move == "retire")
