"""The line that tells the person what memory has learned, and how to undo it."""

import time
from collections.abc import Sequence

from afterword.home.marks import get_mark, set_mark
from afterword.recall.moments.fitting import clipped
from afterword.recall.moments.session import Session
from afterword.store.store import Store
from afterword.store.vault import journal

LEARNERS = ("rules", "capture", "recurrences")
"""The actors that write unasked what sessions have shown."""
_MOVES = ("add", "extend", "revise")
_TOLD_UP_TO = "moments.learned"
_OLDEST_NEWS = 7 * 86_400
_MOST_NAMED = 3
_MOST_READ = 500


def learned_line(store: Store, session: Session) -> str:
    """What was learned since the person last heard, which then counts as heard."""
    home = store.home
    told, last = get_mark(home, _TOLD_UP_TO, 0), journal.last_id(home)
    if last == told or session.is_self_check or not home.config.moments.show_learned:
        return ""
    entries = journal.entries(home, after_id=told, since=time.time() - _OLDEST_NEWS, limit=_MOST_READ)
    line = _line(lessons_in(store, entries, LEARNERS))
    return line if session.write(lambda _: set_mark(home, _TOLD_UP_TO, last)) else ""


def lessons_in(
    store: Store, entries: Sequence[journal.Entry], actors: Sequence[str]
) -> list[tuple[str, int]]:
    """For each note that these entries taught and that is in use, its title and the entry to undo."""
    taught = (entry for entry in entries if entry.actor in actors and entry.move in _MOVES)
    earliest = {entry.note: entry.id for entry in taught if entry.note and entry.undone_by is None}
    notes = ((store.index.get(note_id), entry) for note_id, entry in earliest.items())
    return [(note.title, entry) for note, entry in notes if note]


def one_lesson(title: str, entry: int | None) -> str:
    """The line for a single note."""
    return f"Afterword learned: “{clipped(title, 100)}”. To undo: `afterword undo {entry}`."


def _line(lessons: list[tuple[str, int]]) -> str:
    if len(lessons) <= 1:
        return one_lesson(*lessons[0]) if lessons else ""
    named = "; ".join(f"“{clipped(title, 70)}” ({entry})" for title, entry in lessons[:_MOST_NAMED])
    more = len(lessons) - _MOST_NAMED
    rest = f"; and {more:,} more in `afterword log`" if more > 0 else ""
    return f"Afterword learned: {named}{rest}. To undo one: `afterword undo NUMBER`."
